"""Hudi goes on reading and writing a table that has a Delta log in its root."""

import pytest
from deltalake import DeltaTable

from harness import rows, selection, spark, staging, tables
from harness.readers.base import Query
from harness.readers.deltars import DeltaRsReader
from harness.readers.spark import SparkHudiReader
from harness.rows import Content
from harness.writers.hudi import SparkHudi

RUNS = [f"hudi/{case}+to-delta" for case in ("collections_v6", "writes_v6", "writes_v8", "writes_v9")]


@pytest.mark.parametrize(("case", "run"), selection.named_runs([], RUNS))
def test_hudi_ignores_the_delta_log(case, run, table, migration):
    with tables.workspace(case):
        staging.migrate(case, run, table, migration)
        # A checkpoint is a Parquet file, which Hudi might take for data.
        DeltaTable(case.location).create_checkpoint()
        log = {file: file.read_bytes() for file in case.location.glob("_delta_log/*.*")}
        assert any(file.suffix == ".parquet" for file in log)

        hudi = SparkHudiReader(str(case.location))
        for version in table.versions():
            assert not rows.difference(version.content, hudi.read(Query(version.id)))

        # To start its metadata table, Hudi lists every folder.
        writer = SparkHudi(case.location, lambda: None)
        writer.open({"hoodie.metadata.enable": "true"})
        head = table.versions()[-1].content
        columns = ", ".join("900" if f["name"] == "id" else f["name"] for f in head.schema["fields"])
        first = min(head.rows, key=lambda row: row["id"])
        writer.sql(f"INSERT INTO $t SELECT {columns} FROM $t WHERE id = {first['id']}")
        writer.call("run_clean")
        writer.sql("DROP TABLE $t")
        assert (case.location / ".hoodie/metadata").exists()
        assert {file: file.read_bytes() for file in log} == log

        migration.sync()
        assert not migration.blockers + migration.verdicts
        want = Content(head.schema, [*head.rows, first | {"id": 900}])
        for reader in (hudi, DeltaRsReader(migration.location)):
            assert not rows.difference(want, reader.read(Query()))


@pytest.mark.parametrize(("case", "run"), selection.named_runs([], ["hudi/writes_v9+to-delta"]))
def test_a_write_through_the_target_leaves_hudi_readable(case, run, table, migration):
    with tables.workspace(case):
        staging.migrate(case, run, table, migration)
        spark.session().sql(f"INSERT INTO delta.`{case.location}` SELECT * FROM delta.`{case.location}`")
        assert list(case.location.rglob("part-*.parquet"))
        assert not rows.difference(table.versions()[-1].content, SparkHudiReader(str(case.location)).read(Query()))
