"""Each direction in a bucket, synced again after new commits, and read by real engines."""

import pytest

import cases  # noqa: F401  (registers them)
from cloud import lake, servers
from harness import compare, tables, times
from harness.case import CASES
from harness.readers.spark import SparkDeltaReader, SparkIcebergReader
from harness.xlate import Migration

# The first of each list is also read by Spark.
TO_ICEBERG = {
    "delta": ["mapping_name", "plain", "mapping_upgrade", "restore", "widening"],
    "hudi": ["writes_v9", "archived_v6"],
}
TO_DELTA = ["iceberg/position_deletes", "iceberg/plain", "iceberg/transforms", "hudi/writes_v9"]


def migrate(xlate, name, to, s3, tmp_path, flags):
    case = CASES[name]
    table, folder = tables.written(case), f"{servers.BUCKET}/{lake.table_name(f'{name} to {to}')}"
    if case.format == "delta":
        flags = [*flags, "--commit-time", "commit-info"]  # an upload loses the files' times
    migration = Migration(xlate, f"{case.format}:s3a://{folder}", to, tmp_path / "plans", flags)
    syncs = 0
    for _ in lake.stages(table, servers.s3_files(s3), folder):
        before = len(migration.versions)
        migration.sync()
        syncs += len(migration.versions) > before
    assert syncs > 1, "the case must gain commits after its first sync"
    assert not migration.codes("blocker")
    assert not migration.verdicts
    migration.assert_current()
    pairs = compare.align(table.versions(), migration.versions)
    assert not compare.left_out(table.versions(), pairs)
    return migration, pairs


@pytest.mark.parametrize("name", [f"{source}/{case}" for source, names in TO_ICEBERG.items() for case in names])
def test_to_iceberg_through_rest(name, xlate, s3, catalog_named, readers, tmp_path, request):
    catalog, table = catalog_named("rest"), f"db.{lake.table_name(name)}"
    migration, pairs = migrate(xlate, name, "iceberg", s3, tmp_path, ["--target", f"catalog://rest/{table}"])

    logged = [(str(entry.snapshot_id), entry.timestamp_ms) for entry in catalog.load_table(table).history()]
    assert logged == [(version["target"], times.millis(version["source_time"])) for version in migration.versions]
    assert not compare.differences(lake.CatalogReader(catalog, table), pairs)
    source, case = name.split("/")
    if case == TO_ICEBERG[source][0] and "spark" in (readers or ["spark"]):
        request.getfixturevalue("spark_on_s3")
        assert not compare.differences(SparkIcebergReader(f"rest.{table}"), pairs)


@pytest.mark.usefixtures("s3_environment")
@pytest.mark.parametrize("name", TO_DELTA)
def test_to_delta(name, xlate, s3, readers, tmp_path, request):
    migration, pairs = migrate(xlate, name, "delta", s3, tmp_path, [])

    assert not compare.differences(lake.BucketDeltaRsReader(migration.location), pairs)
    if name == TO_DELTA[0] and "spark" in (readers or ["spark"]):
        request.getfixturevalue("spark_on_s3")
        assert not compare.differences(SparkDeltaReader(migration.location), pairs)
