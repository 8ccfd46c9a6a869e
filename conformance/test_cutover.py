"""After a cutover, Spark writes to the target and cleans it up, with the right rows after each step."""

import time

import pytest
from deltalake import DeltaTable

from harness import rows, selection, spark, staging, tables
from harness.paths import WAREHOUSE
from harness.readers.base import Query
from harness.readers.spark import SparkDeltaReader, SparkIcebergReader
from harness.rows import Content


def cut_over(migration, *flags):
    plan = migration.plans / "cutover.json"
    migration.xlate.run("plan", migration.source, "--to", migration.to, "--cutover", *flags, "--out", plan)
    migration.xlate.accept_all(plan)
    migration.xlate.run("apply", plan)
    migration.xlate.run("verify", "--plan", plan)


class Target:
    """A target that Spark changes, and the rows that it should then hold."""

    def __init__(self, case, run, head):
        self.case, self.want = case, head
        self.iceberg = run.to == "iceberg"
        if self.iceberg:
            location = case.location / "_iceberg"
            self.reader = SparkIcebergReader(str(location))
            self.name = "lake." + ".".join(f"`{part}`" for part in location.relative_to(WAREHOUSE).parts)
        else:
            self.reader = SparkDeltaReader(str(case.location))
            self.name = f"delta.`{case.location}`"

    def check(self, step):
        assert not (found := rows.difference(self.want, self.reader.read(Query()))), f"after {step}: {found}"

    def sql(self, statement, expected=None, schema=None):
        spark.session().sql(statement.replace("$t", self.name)).collect()
        self.want = Content(schema or self.want.schema, self.want.rows if expected is None else expected)
        self.check(statement)

    def data_files(self):
        return {file for file in self.case.root.rglob("*.parquet") if "_delta_log" not in file.parts}

    def expire(self):
        self.reader.java_table().expireSnapshots().expireOlderThan(int(time.time() * 1000)).commit()
        self.check("expireSnapshots()")

    def write(self):
        first, last = min(row["id"] for row in self.want.rows), max(row["id"] for row in self.want.rows)
        columns = ", ".join("900" if f["name"] == "id" else f"`{f['name']}`" for f in self.want.schema["fields"])
        copies = [row | {"id": 900} for row in self.want.rows if row["id"] == first]
        self.sql(f"INSERT INTO $t SELECT {columns} FROM $t WHERE id = {first}", self.want.rows + copies)
        self.sql(f"DELETE FROM $t WHERE id = {last}", [row for row in self.want.rows if row["id"] != last])
        added = {"name": "added", "type": "string", "nullable": True, "metadata": {}}
        schema = self.want.schema | {"fields": [*self.want.schema["fields"], added]}
        self.sql("ALTER TABLE $t ADD COLUMN added STRING", [row | {"added": None} for row in self.want.rows], schema)

    def compact_and_clean(self):
        before = self.data_files()
        if self.iceberg:
            self.sql("CALL lake.system.rewrite_data_files(table => '$t', options => map('rewrite-all', 'true'))")
            self.expire()
        else:
            self.sql("OPTIMIZE $t")
            time.sleep(1.5)  # past the retention that the cutover set
            self.sql("VACUUM $t")
        assert before - self.data_files(), "the clean-up deleted nothing, so this shows nothing"


@pytest.mark.parametrize(
    ("case", "run"),
    selection.named_runs(
        ["delta/restore"],
        [
            "delta/plain",
            "iceberg/plain",
            "hudi/restored_v6",
            "hudi/restored_v6+to-delta",
            "hudi/writes_v9+to-delta",
            "paimon/upserts",
            "paimon/upserts+to-delta",
        ],
    ),
)
def test_life_after_cutover(case, run, table, migration):
    with tables.workspace(case):
        staging.migrate(case, run, table, migration)
        time.sleep(1.5)  # so that a table written just now is past the retention
        cut_over(migration, "--retain", "1s")
        target = Target(case, run, table.versions()[-1].content)
        if target.iceberg:
            target.expire()
        target.write()
        target.compact_and_clean()


@pytest.mark.parametrize(("case", "run"), selection.named_runs([], ["delta/restore"]))
def test_expiry_is_refused_while_it_would_delete_a_restored_file(case, run, table, migration):
    with tables.workspace(case):
        staging.migrate(case, run, table, migration)
        cut_over(migration, "--retain", "forever")
        target = Target(case, run, table.versions()[-1].content)
        with pytest.raises(Exception, match="GC is disabled"):
            target.expire()

        # The danger is real: with collection forced on, Java deletes files that the head needs.
        target.reader.java_table().updateProperties().set("gc.enabled", "true").commit()
        with pytest.raises(Exception, match=r"does not exist|NotFound"):
            target.expire()


@pytest.mark.parametrize(("case", "run"), selection.named_runs([], ["iceberg/plain"]))
def test_cutover_can_admit_delta_rs(case, run, table, migration):
    with tables.workspace(case):
        staging.migrate(case, run, table, migration)
        cut_over(migration, "--retain", "forever", "--open-to-writers")
        target = Target(case, run, table.versions()[-1].content)
        DeltaTable(case.location).delete("id = 1")
        target.want = Content(target.want.schema, [row for row in target.want.rows if row["id"] != 1])
        target.check("a delete by delta-rs")
