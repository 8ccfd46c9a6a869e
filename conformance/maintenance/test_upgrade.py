"""Targets that the last release wrote: verify reports each fault, the next plan mends it, and the harm is gone."""

import os
from pathlib import Path

import pytest

from harness.readers.base import Query
from harness.xlate import DIFFERENT, Xlate
from maintenance import commands, dropped, outcome, setups
from maintenance.outcome import Verdict
from maintenance.pair import Pair, default_target
from maintenance.record import Loss, Record
from maintenance.setups import Scene
from maintenance.tables import Delta

pytestmark = [
    pytest.mark.skipif(not os.environ.get("XLATE_RELEASED"), reason="XLATE_RELEASED names no binary"),
    pytest.mark.parametrize("released_cutover", [False, True], ids=["synced", "cut_over"]),
]


@pytest.fixture
def released():
    return Xlate(Path(os.environ["XLATE_RELEASED"]).resolve())


def upgrade(pair, xlate, released_cutover, *cutover_flags):
    """Has the release write the target, and the binary under test mend it."""
    pair.sync()
    if released_cutover:
        pair.cut_over(*cutover_flags)
    record = Record.of(pair.target)
    pair.xlate = xlate
    pair.verify(exits=DIFFERENT)
    pair.sync()
    pair.verify()
    damage = record.damage(pair.target)
    assert damage.loss is Loss.NOTHING, f"the mend changed rows: {damage.detail}"


def ids(rows):
    return sorted(row["id"] for row in rows)


def assert_engines_read(table, want, by_trino=True):
    assert ids(table.sql("SELECT id FROM $t")) == want
    if isinstance(table, Delta):
        assert ids(table.reader().read(Query()).rows) == want
    if by_trino:
        assert sorted(row[0] for row in table.lake.trino(f"SELECT id FROM {table.trino_name()}")) == want


def assert_harmless(command, scene):
    result = outcome.run(command, scene)
    assert result.verdict in (Verdict.SAFE, Verdict.REFUSED), f"{command.id}: {result.detail}"


def test_path_spelling(released_cutover, stage, released, xlate):
    setup = setups.ICEBERG_PATH
    pair = stage.untranslated(setup, released)
    want = ids(pair.source.sql("SELECT id FROM $t"))
    upgrade(pair, xlate, released_cutover, *setup.cutover_flags)
    if not released_cutover:
        pair.cut_over(*setup.cutover_flags)
    scene = Scene(pair)
    vacuums = [commands.SPARK_VACUUM, commands.DELTA_RS_VACUUM, commands.DELTA_RS_FULL_VACUUM, commands.TRINO_VACUUM]
    for command in vacuums:
        assert_harmless(command, scene)
        assert_engines_read(pair.target, want)

    # An engine that kept both spellings of a file would bring its deleted rows back.
    scene.restore()
    pair.target.sql("DELETE FROM $t WHERE id IN (1, 10)")
    assert_engines_read(pair.target, [number for number in want if number not in (1, 10)])


def test_catalog_location(released_cutover, stage, released, xlate):
    pair = stage.untranslated(setups.DELTA_CATALOG, released)
    want = ids(pair.source.sql("SELECT id FROM $t"))
    log = set(pair.source.folder.glob("_delta_log/*"))
    source = Record.of(pair.source)
    upgrade(pair, xlate, released_cutover)
    assert_engines_read(pair.target, want)
    commands.TRINO_DROP.run(pair.target)
    assert log == set(pair.source.folder.glob("_delta_log/*"))
    # After a cutover the data files are the target's, and go with it.
    if not released_cutover:
        damage = source.damage(pair.source)
        assert damage.loss is Loss.NOTHING, damage.detail
        assert_engines_read(pair.source, want)


def test_position_deletes_among_the_metadata(released_cutover, stage, released, xlate):
    """Trino takes a file in the metadata folder for an orphan unless it is metadata."""
    pair = stage.untranslated(setups.DELTA_CATALOG, released)
    upgrade(pair, xlate, released_cutover)
    if not released_cutover:
        pair.cut_over()
    result = outcome.run(commands.TRINO_ORPHANS, Scene(pair))
    assert result.verdict is not Verdict.FAIL, result.detail


def test_shared_puffin_file(released_cutover, stage, released, xlate):
    pair = stage.untranslated(setups.DELTA_V3, released)
    want = ids(pair.source.sql("SELECT id FROM $t"))
    upgrade(pair, xlate, released_cutover)
    if not released_cutover:
        pair.cut_over()
    assert_harmless(commands.JAVA_EXPIRE, Scene(pair))
    # Trino 476 does not read Iceberg's deletion vectors.
    assert_engines_read(pair.target, want, by_trino=False)


def test_dropped_column(released_cutover, lake, folder, released, xlate):
    source = dropped.iceberg(lake, folder)
    pair = Pair(released, source, default_target(source), ("--column-mapping", "id"))
    upgrade(pair, xlate, released_cutover)
    if not released_cutover:
        pair.cut_over()
    assert dropped.add_column(pair.target, "note") == dict.fromkeys(dropped.IDS)
    assert_engines_read(pair.target, dropped.IDS)
