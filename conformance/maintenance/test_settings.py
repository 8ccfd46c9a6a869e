"""A cutover's settings keep Spark's answers right, and its plan lists each of them."""

import json

import pytest
from deltalake import DeltaTable

from maintenance import setups
from maintenance.pair import Pair, default_target
from maintenance.tables import Delta, Iceberg

# Delta's log cuts timestamps to milliseconds, and xlate widens those bounds and the ones of long decimals.
COLUMNS = "id BIGINT, at TIMESTAMP, wall TIMESTAMP_NTZ, amount DECIMAL(38, 10), price DECIMAL(9, 2)"
EXTREMES = [f"SELECT min({name}), max({name}) FROM $t" for name in ("at", "wall", "amount", "price")]


def row(number):
    time = f"2024-03-0{number} 10:00:00.12345{number}"
    amount = f"{number}234567890123456789012.0123456789"
    return f"({number}, TIMESTAMP '{time}', TIMESTAMP_NTZ '{time}', {amount}, {number}.25)"


def extremes(table):
    return [tuple(table.sql(query)[0]) for query in EXTREMES]


def extremes_of_rows(table):
    columns = zip(*table.sql("SELECT at, wall, amount, price FROM $t"), strict=True)
    return [(min(values), max(values)) for values in columns]


@pytest.mark.parametrize("entry", [None, "db.extremes"], ids=["path", "catalog"])
def test_min_and_max_after_a_cutover(entry, lake, xlate, folder):
    source = Delta(lake, folder)
    source.sql(f"CREATE TABLE $t ({COLUMNS}) USING delta")
    source.sql(f"INSERT INTO $t VALUES {row(2)}, {row(3)}")
    source.sql(f"INSERT INTO $t VALUES {row(4)}, {row(5)}")
    pair = Pair(xlate, source, default_target(source, entry))
    pair.sync()
    pair.cut_over()
    assert extremes(pair.target) == extremes_of_rows(source)

    # The old files still hold both extremes.
    pair.target.sql(f"INSERT INTO $t VALUES {row(3)}")
    assert extremes(pair.target) == extremes_of_rows(source)


def properties(table):
    if isinstance(table, Iceberg):
        return json.loads(table.metadata_file().read_text())["properties"]
    return DeltaTable(table.folder).metadata().configuration


@pytest.mark.parametrize("setup", setups.SETUPS, ids=lambda setup: setup.name)
def test_the_plan_lists_every_property(setup, stage, xlate):
    pair = stage.untranslated(setup, xlate)
    pair.sync()
    before = properties(pair.target)
    plan = json.dumps(pair.cut_over(*setup.cutover_flags))
    after = properties(pair.target)
    changed = {key: after.get(key) for key in before | after if before.get(key) != after.get(key)}
    assert changed, "the cutover set nothing, so this shows nothing"
    assert not {key: value for key, value in changed.items() if key not in plan}
