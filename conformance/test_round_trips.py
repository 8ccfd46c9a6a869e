"""A table translated there and back has the rows and times that it began with, at every version."""

import pytest

from harness import compare, selection, staging, tables, targets
from harness.xlate import Migration

ROUND_TRIPS = selection.named_runs(
    default=["delta/orders", "iceberg/deletion_vectors"],
    others=["delta/restore", "delta/mapping_name", "iceberg/swapped", "iceberg/flink_upserts", "iceberg/rolled_back"],
)


@pytest.mark.parametrize(("case", "run"), ROUND_TRIPS)
def test_round_trip(case, run, table, migration, readers, xlate, tmp_path):
    with tables.workspace(case):
        staging.migrate(case, run, table, migration)
        middle = f"{migration.to}:{migration.location}"
        back = Migration(xlate, middle, case.format, tmp_path / "back", ["--target", str(case.root / "_back")])
        back.sync()
        assert not back.codes("blocker"), back.findings

        final = {version["source"]: version for version in back.versions}
        through = [final[v["target"]] | {"source": v["source"]} for v in migration.versions if v["target"] in final]
        source = table.versions()
        pairs = compare.align(source, through)
        assert not compare.left_out(source, pairs)
        problems = compare.time_differences(source, pairs) + targets.problems(f"{case.name}+back", back, pairs, readers)
        targets.report(problems, back)
