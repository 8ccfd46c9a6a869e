"""Delta's VACUUM deletes nothing that the Iceberg table in the same folder needs."""

import os
import time

import pytest
from deltalake import DeltaTable

from harness import compare, selection, spark, staging, tables, targets
from harness.readers.pyiceberg import PyIcebergReader

ENGINES = ["spark", "delta-rs"]


def vacuum(engine, location, hours=None):
    if engine == "spark":
        spark.session().sql(
            f"VACUUM delta.`{location}`" + ("" if hours is None else f" RETAIN {hours} HOURS")
        ).collect()
    else:
        DeltaTable(location).vacuum(hours, dry_run=False, enforce_retention_duration=hours is None, full=True)


def age(files):
    """Makes files a year old, so that only the table's own retention protects them."""
    for file in files:
        os.utime(file, (time.time() - 365 * 86400,) * 2)


def files_under(folder):
    return {file for file in folder.rglob("*") if file.is_file()}


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(("case", "run"), selection.named_runs(["delta/plain"], ["delta/restore"]))
def test_vacuum_of_the_source(case, run, table, migration, engine):
    with tables.workspace(case):
        source = staging.migrate(case, run, table, migration)
        written = files_under(case.root) - source
        age(written)
        vacuum(engine, case.location, hours=0)
        assert source - files_under(case.root), "VACUUM deleted nothing, so this shows nothing"
        assert written <= files_under(case.root)
        head = compare.align(table.versions(), migration.versions)[-1:]
        targets.report(compare.differences(PyIcebergReader(migration.location), head), migration)


@pytest.mark.parametrize("engine", ENGINES)
@pytest.mark.parametrize(("case", "run"), selection.named_runs(["iceberg/plain"], ["iceberg/deletion_vectors"]))
def test_vacuum_of_the_target(case, run, table, migration, engine):
    with tables.workspace(case):
        staging.migrate(case, run, table, migration)
        before = files_under(case.root)
        age(before - files_under(case.location / "_delta_log"))
        vacuum(engine, case.location)
        assert before <= files_under(case.root)
