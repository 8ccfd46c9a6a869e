"""Tables that were copied away from where they were written."""

import json
import os

import pytest

from harness import archive, compare, selection, targets
from harness.xlate import Migration


@pytest.mark.parametrize(("case", "run"), selection.named_runs([], ["iceberg/position_deletes", "iceberg/py_history"]))
def test_moved_iceberg_table(case, run, table, xlate, readers, tmp_path):
    folder = tmp_path / "a copy"
    archive.unpack(table.stages[-1], folder)
    migration = Migration(xlate, str(folder), "delta", tmp_path / "plans")
    migration.sync()
    assert "table-moved" in migration.codes("decision")
    pairs = compare.align(table.versions(), migration.versions)
    assert not compare.left_out(table.versions(), pairs)
    targets.report(targets.problems(f"{case.name}+moved", migration, pairs, readers), migration)


@pytest.mark.parametrize(("case", "run"), selection.named_runs([], ["delta/restore"]))
def test_delta_table_that_lost_its_file_times(case, run, table, xlate, readers, tmp_path):
    folder = tmp_path / "a copy"
    for file in archive.unpack(table.stages[-1], folder):
        os.utime(file)
    migration = Migration(xlate, str(folder), "iceberg", tmp_path / "plans", ["--commit-time", "commit-info"])
    migration.sync()
    pairs = compare.align(table.versions(), migration.versions)
    commits = [json.loads(file.read_text().splitlines()[0]) for file in sorted(folder.glob("_delta_log/*.json"))]
    assert [pair.millis for pair in pairs] == [commit["commitInfo"]["timestamp"] for commit in commits]
    targets.report(targets.problems(f"{case.name}+copied", migration, pairs, readers), migration)
