"""After many syncs, old metadata files and checkpoints are gone, and engines still read every version."""

from pathlib import Path

import pyarrow as pa
import pytest
from deltalake import DeltaTable, write_deltalake
from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.table import StaticTable

from harness.xlate import Xlate

pytestmark = pytest.mark.default


def row(number: int) -> pa.Table:
    return pa.table({"id": pa.array([number], pa.int64())})


def ids(table: pa.Table) -> list[int]:
    return sorted(table["id"].to_pylist())


def sync(xlate: Xlate, source: str, to: str, plan: Path) -> None:
    xlate.run("plan", source, "--to", to, "--accept", "head-inferred", "--out", plan)
    xlate.run("apply", plan)


def revert(xlate: Xlate, plan: Path) -> None:
    undo = plan.with_suffix(".undo")
    xlate.run("plan", "--revert", plan, "--out", undo)
    xlate.accept_all(undo)
    xlate.run("apply", undo)


def test_pyiceberg_reads_a_target_whose_old_metadata_files_are_gone(xlate: Xlate, tmp_path: Path) -> None:
    source, syncs = tmp_path / "table", 12
    target = source / "_iceberg"
    for number in range(syncs):
        write_deltalake(source, row(number), mode="append")
        sync(xlate, f"delta:{source}", "iceberg", tmp_path / f"{number}.json")
        if number == 2:
            held = StaticTable.from_metadata(str(target))
    kept = {int(file.name[1:].split(".")[0]): file for file in target.glob("metadata/v*.metadata.json")}
    assert sorted(kept) == [1, 7, 8, 9, 10, 11, 12]
    for number, file in kept.items():
        assert ids(StaticTable.from_metadata(str(file)).scan().to_arrow()) == list(range(number))
    assert ids(held.scan().to_arrow()) == [0, 1, 2]
    table = StaticTable.from_metadata(str(target))
    versions = [ids(table.scan(snapshot_id=snapshot.snapshot_id).to_arrow()) for snapshot in table.snapshots()]
    assert versions == [list(range(number + 1)) for number in range(syncs)]
    for number in range(syncs - 1, syncs - 6, -1):
        revert(xlate, tmp_path / f"{number}.json")
        assert ids(StaticTable.from_metadata(str(target)).scan().to_arrow()) == list(range(number))


def test_delta_rs_reads_a_target_whose_old_checkpoints_are_gone(xlate: Xlate, tmp_path: Path) -> None:
    catalog = SqlCatalog("c", uri=f"sqlite:///{tmp_path}/catalog.db", warehouse=f"file://{tmp_path}")
    catalog.create_namespace("db")
    source = catalog.create_table("db.table", row(0).schema)
    root = Path(source.location().removeprefix("file://"))
    for number in range(51):
        source.append(row(number))
        if number % 10 == 0:
            sync(xlate, f"iceberg:{root}", "delta", tmp_path / f"{number}.json")
        if number == 0:
            held = DeltaTable(root)
    checkpoints = sorted(int(file.name[:20]) for file in root.glob("_delta_log/*.checkpoint.parquet"))
    assert len(checkpoints) < 6, checkpoints
    assert checkpoints[-3:] == [30, 40, 50]
    held.update_incremental()
    assert ids(held.to_pyarrow_table(engine="datafusion")) == list(range(51))
    for version in (0, 9, 10, 11, 20, 29, 30, 50):
        assert ids(DeltaTable(root, version=version).to_pyarrow_table(engine="datafusion")) == list(range(version + 1))
    for number in (50, 40, 30, 20):
        revert(xlate, tmp_path / f"{number}.json")
        assert ids(DeltaTable(root).to_pyarrow_table(engine="datafusion")) == list(range(number - 9))
