"""Engines read the metadata that only a large table has."""

import shutil
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet
from deltalake import DeltaTable
from pyspark.sql import functions

from harness import spark
from harness.readers.base import Query
from harness.readers.deltars import DeltaRsReader
from harness.readers.pyiceberg import PyIcebergReader
from harness.readers.spark import SparkIcebergReader
from harness.xlate import Migration
from test_generated import ROWS_PER_FILE, generate


def listed_files(table: Path) -> list[dict]:
    """What delta-rs knows of each live file, less the one thing that a checkpoint does not keep."""
    actions = pa.table(DeltaTable(table).get_add_actions(flatten=True)).drop_columns("modification_time")
    return actions.sort_by("path").to_pylist()


def test_checkpoint_of_many_pages(xlate, tmp_path):
    table = tmp_path / "table"
    summary = generate(table, "iceberg", commits=20, files=1000)
    Migration(xlate, f"iceberg:{table}", "delta", tmp_path / "plans").sync()
    log = table / "_delta_log"
    checkpoint = max(log.glob("*.checkpoint.parquet"))
    assert pyarrow.parquet.read_table(checkpoint, page_checksum_verification=True).num_rows == summary["LiveFiles"] + 2
    assert pyarrow.parquet.read_metadata(checkpoint).num_row_groups > 2

    replayed = tmp_path / "replayed"
    shutil.copytree(log, replayed / "_delta_log", ignore=shutil.ignore_patterns("*checkpoint*"))
    for older in log.glob("0*"):
        if not older.name.startswith(checkpoint.name[:20]):
            older.unlink()
    files = listed_files(table)
    assert files == listed_files(replayed)
    assert len(files) == summary["LiveFiles"]
    assert all(file["min.id"] is not None for file in files)

    rows = DeltaRsReader(str(table)).read(Query(without=other_columns(table))).rows
    assert (len(rows), sum(int(row["id"]) for row in rows)) == (summary["LiveRows"], summary["IDSum"])
    frame = spark.session("lake").read.format("delta").load(str(table))
    assert tuple(frame.agg(functions.count("id"), functions.sum("id")).first()) == (len(rows), summary["IDSum"])
    wanted = int(rows[0]["id"])
    filtered = frame.where(functions.col("id") == wanted)
    assert filtered.count() == sum(int(row["id"]) == wanted for row in rows)
    assert len(filtered.inputFiles()) < len(files) / 100


def other_columns(table: Path) -> frozenset[str]:
    return frozenset(field.name for field in DeltaTable(table).schema().fields if field.name != "id")


def test_manifest_lists_of_two_blocks(xlate, tmp_path):
    """A long list is an earlier one's compressed block, then up to seven rows that are not compressed."""
    table, commits = tmp_path / "table", 45
    generate(table, "delta", commits=commits, files=1, churn=False)
    migration = Migration(xlate, f"delta:{table}", "iceberg", tmp_path / "plans")
    migration.sync()
    for reader in PyIcebergReader(migration.location), SparkIcebergReader(migration.location):
        for number, version in list(enumerate(migration.versions, 1))[-9:]:
            assert len(reader.read(Query(version=version["target"])).rows) == number * ROWS_PER_FILE, reader.name
