"""After a cutover, Spark can add a column to the target, and the column is null in every row."""

import json
from pathlib import Path

import pyarrow as pa
import pytest

from maintenance import ageing, dropped
from maintenance.lake import NAMESPACE
from maintenance.pair import Pair, default_target
from maintenance.tables import Iceberg

MAPPINGS = ["none", "name", "id"]
REQUIRED = pa.struct([pa.field("x", pa.int32(), nullable=False)])
NESTED = {
    "struct_in_list": (pa.list_(REQUIRED), [{"x": 1}]),
    "struct_in_map": (pa.map_(pa.string(), REQUIRED), [("k", {"x": 1})]),
    "struct_in_list_in_struct": (pa.struct([("inner", pa.list_(REQUIRED))]), {"inner": [{"x": 1}]}),
    "element": (pa.list_(pa.field("element", pa.int32(), nullable=False)), [1]),
    "value": (pa.map_(pa.string(), pa.field("value", pa.int32(), nullable=False)), [("k", 1)]),
}


def cut_over(xlate, source, *flags):
    pair = Pair(xlate, source, default_target(source), flags)
    pair.sync()
    pair.cut_over()
    return pair.target


def create(lake, folder, schema):
    entry = f"{NAMESPACE}.{folder.parent.name}"
    return lake.catalog.create_table(entry, schema, folder.as_uri()), Iceberg(lake, folder, entry=entry)


@pytest.mark.parametrize("name", ["note", "ssn"])
@pytest.mark.parametrize("history", ["kept", "expired"])
@pytest.mark.parametrize("mapping", MAPPINGS)
def test_a_column_that_iceberg_dropped(mapping, history, name, lake, xlate, folder):
    source = dropped.iceberg(lake, folder, expired=history == "expired")
    target = cut_over(xlate, source, "--column-mapping", mapping)
    assert dropped.add_column(target, name) == dict.fromkeys(dropped.IDS)


@pytest.mark.parametrize(
    ("mapping", "name"), [("none", "note"), ("name", "note"), ("name", "ssn"), ("id", "note"), ("id", "ssn")]
)
def test_a_column_that_delta_dropped(mapping, name, lake, xlate, folder):
    target = cut_over(xlate, dropped.delta(lake, folder, mapping), "--last", "1")
    assert dropped.add_column(target, name) == dict.fromkeys(dropped.IDS)


def test_a_name_that_files_without_ids_still_hold(lake, xlate, folder):
    """Iceberg maps such files' columns by name, and gives the name to a new column. Only a decision can warn of it."""
    source = dropped.delta(lake, folder, "none")
    pair = Pair(xlate, source, default_target(source), ("--last", "1"))
    pair.sync()
    pair.cut_over()
    values = dropped.add_column(pair.target, "ssn")
    warned = any("ADD COLUMN" in decision["message"] and "ssn" in decision["message"] for decision in pair.decisions)
    assert warned == any(values.values()), f"the new column holds {values}"


@pytest.mark.parametrize("mapping", MAPPINGS)
def test_a_field_id_of_zero(mapping, lake, xlate, folder):
    data = pa.table({"id": [1, 2], "city": ["Oslo", "Lima"]})
    table, source = create(lake, folder, data.schema)
    # Catalogs number a new table's fields from 1. Paimon's Iceberg metadata starts at 0.
    file = Path(table.metadata_location.removeprefix("file://"))
    metadata = json.loads(file.read_text())
    for field in metadata["schemas"][0]["fields"]:
        field["id"] -= 1
    metadata["last-column-id"] -= 1
    ageing.replace_text(file, json.dumps(metadata))
    table = lake.catalog.load_table(source.entry)
    table.append(data)
    assert table.schema().find_field("id").field_id == 0

    target = cut_over(xlate, source, "--column-mapping", mapping)
    assert dropped.add_column(target, "note") == {1: None, 2: None}
    assert [row.asDict() for row in target.sql("SELECT id, city FROM $t ORDER BY id")] == data.to_pylist()


@pytest.mark.parametrize("shape", NESTED)
def test_not_null_inside_a_collection(shape, lake, xlate, folder):
    kind, value = NESTED[shape]
    schema = pa.schema([("id", pa.int64()), ("nested", kind)])
    table, source = create(lake, folder, schema)
    table.append(pa.table([[1], [value]], schema=schema))
    want = source.sql("SELECT nested FROM $t")

    target = cut_over(xlate, source)
    assert dropped.add_column(target, "note") == {1: None}
    assert target.sql("SELECT nested FROM $t") == want
