"""What Paimon's maintenance does to a target in its folder, and what the target's engines do to Paimon's files."""

from datetime import UTC, datetime, timedelta

import pytest

from harness import compare, rows, selection, spark, staging, tables, targets
from harness.paths import WAREHOUSE
from harness.readers.base import Failure, Query
from harness.readers.deltars import DeltaRsReader
from harness.readers.pyiceberg import PyIcebergReader
from harness.readers.spark import SparkPaimonReader
from harness.writers.paimon import SparkPaimon
from test_vacuum import ENGINES, age, files_under, vacuum

READERS = {"iceberg": PyIcebergReader, "delta": DeltaRsReader}
TO_DELTA = ["paimon/upserts+to-delta", "paimon/casts+to-delta+repair"]
TO_ICEBERG = ["paimon/upserts", "paimon/casts+repair"]


@pytest.mark.parametrize(("case", "run"), selection.named_runs([], TO_ICEBERG + TO_DELTA))
def test_paimons_maintenance(case, run, table, migration):
    with tables.workspace(case):
        source = staging.migrate(case, run, table, migration)
        written = files_under(case.root) - source
        paimon = SparkPaimon(case.location, lambda: None)
        target = READERS[run.to]

        orphan = next(case.location.glob("**/bucket-0")) / "data-orphan.parquet"
        orphan.touch()
        age(files_under(case.root))
        yesterday = datetime.now(UTC) - timedelta(days=1)
        paimon.call("remove_orphan_files", f"older_than => '{yesterday:%Y-%m-%d %H:%M:%S}'")
        assert not orphan.exists(), "the clean-up deleted nothing, so this shows nothing"
        assert written <= files_under(case.root)
        pairs = compare.align(table.versions(), migration.versions)
        targets.report(compare.differences(target(migration.location), pairs), migration)

        # An ordinary commit expires what is past the retention, here the files of the target's head.
        paimon.set({"snapshot.num-retained.min": "1", "snapshot.num-retained.max": "1"})
        paimon.sql("INSERT OVERWRITE $t SELECT * FROM $t WHERE id = 1")
        assert written <= files_under(case.root)
        assert isinstance(target(migration.location).attempt(Query()), Failure), "an error, and not fewer rows"
        migration.sync()
        assert "history-gap" in migration.codes("decision")
        assert not migration.blockers + migration.verdicts
        head = SparkPaimonReader(str(case.location)).read(Query())
        assert head.rows
        assert not rows.difference(head, target(migration.location).read(Query()))

        paimon.sql("DROP TABLE $t")
        assert not case.location.exists(), "the drop takes the target with it"


@pytest.mark.parametrize(("case", "run"), selection.named_runs([], TO_DELTA[:1]))
def test_deltas_maintenance(case, run, table, migration):
    with tables.workspace(case):
        source = staging.migrate(case, run, table, migration)
        age(source)
        for engine in ENGINES:
            vacuum(engine, case.location)
        spark.session().sql(f"OPTIMIZE delta.`{case.location}`").collect()
        assert list(case.location.rglob("part-*.parquet")), "OPTIMIZE wrote nothing, so this shows nothing"
        assert source <= files_under(case.root)
        assert not rows.difference(table.versions()[-1].content, SparkPaimonReader(str(case.location)).read(Query()))

        # Only with the engine's own check turned off.
        vacuum("delta-rs", case.location, hours=0)
        assert not list(case.location.glob("snapshot/*"))


@pytest.mark.parametrize(("case", "run"), selection.named_runs([], TO_ICEBERG[:1]))
def test_icebergs_maintenance(case, run, table, migration):
    with tables.workspace(case):
        source = staging.migrate(case, run, table, migration)
        age(source)
        name = "lake." + ".".join(f"`{part}`" for part in (case.location / "_iceberg").relative_to(WAREHOUSE).parts)
        for statement in (
            f"CALL lake.system.expire_snapshots(table => '{name}', older_than => TIMESTAMP'2200-01-01 00:00:00')",
            f"CALL lake.system.remove_orphan_files(table => '{name}')",
            f"DROP TABLE {name} PURGE",
        ):
            with pytest.raises(Exception, match="GC is disabled"):
                spark.session().sql(statement).collect()
        rewrite = f"CALL lake.system.rewrite_data_files(table => '{name}', options => map('rewrite-all', 'true'))"
        assert spark.session().sql(rewrite).collect()[0]["added_data_files_count"]
        spark.session().sql(f"DROP TABLE {name}")
        assert files_under(case.root) == source
