"""Cut over, write with Spark, go back: Spark reads every version from the original, writes to it and cleans it up."""

import time
from collections.abc import Callable
from dataclasses import dataclass, field

import pytest

from harness import rows, spark, tables
from harness.case import USUAL_TARGETS, Case
from harness.paths import WAREHOUSE
from harness.readers.base import Commit, Equals, Failure, Query
from harness.readers.spark import SparkDeltaReader, SparkIcebergReader
from harness.rows import Content
from harness.writers.delta import SparkDelta
from harness.writers.iceberg import SparkIceberg
from harness.xlate import Migration

COMPACT = "compact"


class Table:
    def __init__(self, format, location):
        self.iceberg = format == "iceberg"
        self.location = location
        self.ref = f"{format}:{location}"
        self.reader = (SparkIcebergReader if self.iceberg else SparkDeltaReader)(str(location))
        self.name = f"delta.`{location}`"
        if self.iceberg:
            self.name = "lake." + ".".join(f"`{part}`" for part in location.relative_to(WAREHOUSE).parts)

    def sql(self, *statements):
        rewrite = "CALL lake.system.rewrite_data_files(table => '$t', options => map('rewrite-all', 'true'))"
        compact = rewrite if self.iceberg else "OPTIMIZE $t"
        texts = [(compact if text == COMPACT else text).replace("$t", self.name) for text in statements]
        return [spark.session().sql(text).collect() for text in texts][-1]

    def versions(self, wanted=None) -> list[tuple[Commit, Content]]:
        commits = [commit for commit in self.reader.history() if wanted is None or commit.id in wanted]
        reads = self.reader.read_all([Query(None if commit.at_head else commit.id) for commit in commits])
        assert not [read for read in reads if isinstance(read, Failure)]
        return list(zip(commits, reads, strict=True))

    def head(self):
        return self.reader.read(Query())

    def properties(self):
        return dict(self.sql("SHOW TBLPROPERTIES $t"))

    def identity(self):
        return str(self.reader.java_table().uuid()) if self.iceberg else self.sql("DESCRIBE DETAIL $t")[0].id

    def clean_up(self):
        """Deletes all that the head does not need, as far as the engine's own commands do."""
        if not self.iceberg:
            self.sql("VACUUM $t RETAIN 0 HOURS")
            return
        now = int(time.time() * 1000)
        table = self.reader.java_table()
        table.expireSnapshots().expireOlderThan(now).commit()
        actions = spark.session().sparkContext._jvm.org.apache.iceberg.spark.actions.SparkActions
        actions.get().deleteOrphanFiles(table).olderThan(now).execute()


@dataclass(frozen=True)
class Scenario:
    format: str
    before: list[str]
    """What Spark does to the original. The last statement leaves rows with the ids 1 and 4."""
    since: list[str]
    """What it does to the translation after the cutover."""
    insert: str
    """Adds a row to the original after the way back."""
    flags: str = ""
    decisions: str = ""
    """Those that must be among the plan's, beside way-back."""
    probes: list[Equals] = field(default_factory=list)
    remember: Callable[[Table], object] = lambda _: None
    """Something of the original's that the way back must leave as it is."""
    check: Callable[[Table], None] = lambda _: None


def rules_hold(table):
    with pytest.raises(Exception, match="CHECK constraint"):
        table.sql("INSERT INTO $t (id, amount, twice) VALUES (-1, 1, -2)")
    with pytest.raises(Exception, match="CHECK constraint"):
        table.sql("INSERT INTO $t (id, amount, twice) VALUES (50, 1, 3)")
    counts = table.sql("SELECT count(*), count(DISTINCT n), count(DISTINCT _metadata.row_id) FROM $t")[0]
    assert len(set(counts)) == 1, f"rows, identity values and row ids: {counts}"
    # A streaming writer's transaction is remembered, so its batch is not written twice.
    before = table.head()
    write_batch(table)
    assert not rows.difference(before, table.head())


def write_batch(table):
    batch = spark.session().sql("SELECT 30 id, 30 amount").write.format("delta").mode("append")
    batch.option("txnAppId", "stream").option("txnVersion", 7).save(str(table.location))


def row_ids(table):
    column = "_row_id" if table.iceberg else "_metadata.row_id"
    return table.sql(f"SELECT {column} FROM $t WHERE id = 4")


def iceberg_definition(table):
    java = table.reader.java_table()
    refs = table.sql("SELECT name, snapshot_id FROM $t.refs WHERE name <> 'main' ORDER BY name")
    return refs, java.spec().specId(), java.sortOrder().orderId(), sorted(java.schema().identifierFieldNames())


MERGE_ON_READ = "'write.delete.mode' = 'merge-on-read', 'write.update.mode' = 'merge-on-read'"
ROWS = "(1, 1, 'a'), (2, 2, 'a'), (3, 3, 'b'), (4, 4, 'b'), (5, 5, 'b')"
WRITES = [
    "INSERT INTO $t VALUES (6, 6, 'a'), (7, 7, 'c'), (8, 8, 'c')",
    "DELETE FROM $t WHERE id IN (2, 7)",
    "ALTER TABLE $t ADD COLUMN note STRING",
    "UPDATE $t SET note = 'changed' WHERE id = 3",
    COMPACT,
    "INSERT INTO $t VALUES (9, 9, 'c', 'last')",
]
PROBES = [Equals(("part",), "string", "c"), Equals(("id",), "int", 6)]

SCENARIOS = {
    "delta": Scenario(
        "delta",
        [
            "CREATE TABLE $t (id INT, amount INT, part STRING) USING delta PARTITIONED BY (part)",
            f"INSERT INTO $t VALUES {ROWS}",
        ],
        [f"ALTER TABLE $t SET TBLPROPERTIES ({MERGE_ON_READ})", *WRITES],
        "INSERT INTO $t VALUES (100, 100, 'a', 'back')",
        decisions="protocol-upgrade property-changed",
        probes=PROBES,
    ),
    "iceberg": Scenario(
        "iceberg",
        [
            "CREATE TABLE $t (id INT, amount INT, part STRING) USING iceberg PARTITIONED BY (part) "
            f"TBLPROPERTIES ({MERGE_ON_READ})",
            f"INSERT INTO $t VALUES {ROWS}",
            "DELETE FROM $t WHERE id = 5",
        ],
        WRITES,
        "INSERT INTO $t VALUES (100, 100, 'a', 'back')",
        probes=PROBES,
    ),
    "delta-renamed": Scenario(
        "delta",
        [
            "CREATE TABLE $t (id INT, amount SMALLINT, part STRING, old STRING, price FLOAT) USING delta "
            "PARTITIONED BY (part)",
            "INSERT INTO $t VALUES (1, 1, 'a', 'x', 0.1), (4, 4, 'b', 'y', 0.7)",
        ],
        [
            "INSERT INTO $t VALUES (6, 100000, 'c', 'z', 0.3)",
            "ALTER TABLE $t RENAME COLUMN amount TO total",
            "ALTER TABLE $t ALTER COLUMN total TYPE BIGINT",
            "ALTER TABLE $t ALTER COLUMN price TYPE DOUBLE",
            "ALTER TABLE $t DROP COLUMN old",
            "ALTER TABLE $t ADD COLUMN tags ARRAY<STRING>",
            "INSERT INTO $t VALUES (7, 5000000000, 'c', 0.5, array('t'))",
        ],
        "INSERT INTO $t VALUES (100, 100, 'a', 1.5, array('back'))",
        flags="--repair",
        decisions="files-rewritten protocol-upgrade property-changed",
        probes=[*PROBES, Equals(("total",), "bigint", 4), Equals(("price",), "double", 0.10000000149011612)],
    ),
    "delta-mapped": Scenario(
        "delta",
        [
            "CREATE TABLE $t (id INT, amount INT, part STRING) USING delta PARTITIONED BY (part) TBLPROPERTIES ("
            "'delta.columnMapping.mode' = 'name', 'delta.enableDeletionVectors' = 'true', "
            "'delta.enableInCommitTimestamps' = 'true', 'delta.checkpointInterval' = '2')",
            f"INSERT INTO $t VALUES {ROWS}",
            "DELETE FROM $t WHERE id = 5",
        ],
        [
            f"ALTER TABLE $t SET TBLPROPERTIES ({MERGE_ON_READ})",
            *WRITES,
            "ALTER TABLE $t RENAME COLUMN amount TO total",
        ],
        "INSERT INTO $t VALUES (100, 100, 'a', 'back')",
        flags="--repair",
        decisions="files-rewritten",
        probes=PROBES,
    ),
    "delta-rules": Scenario(
        "delta",
        [
            "INSERT INTO $t (id, amount) VALUES (1, 1), (2, 2), (3, 3), (4, 4)",
            "ALTER TABLE $t ADD CONSTRAINT positive CHECK (id > 0)",
            "ALTER TABLE $t CLUSTER BY (amount)",
        ],
        [
            f"ALTER TABLE $t SET TBLPROPERTIES ({MERGE_ON_READ})",
            "INSERT INTO $t VALUES (6, 6, 12, 60), (7, 7, 14, 70), (8, 8, 16, 75)",
            "DELETE FROM $t WHERE id IN (2, 7)",
        ],
        "INSERT INTO $t (id, amount) VALUES (100, 100), (101, 101), (102, 102)",
        decisions="rule-unchecked",
        remember=lambda table: (row_ids(table), table.sql("DESCRIBE DETAIL $t")[0].clusteringColumns),
        check=rules_hold,
    ),
    "iceberg-v3": Scenario(
        "iceberg",
        [
            "CREATE TABLE $t (id INT NOT NULL, amount INT, part STRING) USING iceberg PARTITIONED BY (bucket(2, id)) "
            f"TBLPROPERTIES ('format-version' = '3', {MERGE_ON_READ})",
            f"INSERT INTO $t VALUES {ROWS}",
            "ALTER TABLE $t CREATE TAG audited",
            "ALTER TABLE $t CREATE BRANCH trial",
            "ALTER TABLE $t WRITE ORDERED BY amount",
            "ALTER TABLE $t SET IDENTIFIER FIELDS id",
            "DELETE FROM $t WHERE id = 5",
        ],
        [text for text in WRITES if text != COMPACT],
        "INSERT INTO $t VALUES (100, 100, 'a', 'back')",
        probes=PROBES,
        remember=lambda table: (row_ids(table), iceberg_definition(table)),
    ),
    "iceberg-renamed": Scenario(
        "iceberg",
        [
            "CREATE TABLE $t (id INT, amount INT, part STRING, at TIMESTAMP, price DECIMAL(9, 2)) USING iceberg "
            "PARTITIONED BY (part, days(at))",
            "INSERT INTO $t VALUES (1, 1, 'a', timestamp'2024-01-01 01:02:03.456789', 1.5), (4, 4, 'b', NULL, NULL)",
        ],
        [
            "INSERT INTO $t VALUES (6, 6, 'c', timestamp'2024-02-01 00:00:00.000001', 2.25)",
            "ALTER TABLE $t SET TBLPROPERTIES ('delta.columnMapping.mode' = 'name', "
            "'delta.enableTypeWidening' = 'true')",
            "ALTER TABLE $t RENAME COLUMN amount TO total",
            "ALTER TABLE $t ALTER COLUMN total TYPE BIGINT",
            "ALTER TABLE $t DROP COLUMN price",
            "ALTER TABLE $t ADD COLUMN tags ARRAY<STRING>",
            "INSERT INTO $t VALUES (7, 5000000000, 'c', NULL, array('t'))",
        ],
        "INSERT INTO $t VALUES (100, 100, 'a', NULL, array('back'))",
        flags="--repair",
        decisions="files-rewritten",
        probes=[*PROBES, Equals(("total",), "bigint", 4)],
        remember=iceberg_definition,
    ),
}


def create_with_rules(table):
    """SQL has no generated or identity columns in this Spark, so Delta's own builder makes them."""
    jvm = spark.session().sparkContext._jvm
    delta = jvm.io.delta.tables.DeltaTable
    session = spark.session()._jsparkSession
    builder = delta.create(session).location(str(table.location)).addColumn("id", "INT").addColumn("amount", "INT")
    builder.addColumn(delta.columnBuilder(session, "twice").dataType("INT").generatedAlwaysAs("id * 2").build())
    builder.addColumn(delta.columnBuilder(session, "n").dataType("BIGINT").generatedAlwaysAsIdentity(10, 10).build())
    for key, value in {"enableRowTracking": "true", "checkpointPolicy": "v2", "checkpointInterval": "3"}.items():
        builder.property(f"delta.{key}", value)
    builder.execute()
    write_batch(table)


def apply_accepting(xlate, plan):
    codes = xlate.accept_all(plan)
    applied = xlate.json("apply", plan)
    assert xlate.json("verify", "--plan", plan, "--depth", "rows")["verdict"] == "identical"
    spark.forget_tables()
    return applied, codes


def cut_over(xlate, original, plans, flags):
    to = USUAL_TARGETS[original.reader.format]
    migration = Migration(xlate, original.ref, to, plans, flags)
    migration.sync()
    assert migration.location
    assert not migration.verdicts
    xlate.run("plan", original.ref, "--to", to, *flags, "--cutover", "--retain", "30d", "--out", plans / "cutover.json")
    apply_accepting(xlate, plans / "cutover.json")
    return Table(to, original.location / "_iceberg" if to == "iceberg" else original.location)


def assert_reads(table, versions):
    """Reads each version by its id and by its time."""
    queries = [query for commit, _ in versions for query in (Query(commit.id), Query(millis=commit.millis))]
    wanted = [content for _, content in versions for _ in range(2)]
    for query, want, got in zip(queries, wanted, table.reader.read_all(queries), strict=True):
        assert isinstance(got, Content), f"{query}: {got}"
        assert not (found := rows.difference(want, got)), f"{query}: {found}"


@pytest.mark.parametrize(
    "name",
    [pytest.param(name, marks=[pytest.mark.default] if name in ("delta", "iceberg") else []) for name in SCENARIOS],
)
def test_way_back(name, xlate, tmp_path):
    scenario = SCENARIOS[name]
    writer = SparkIceberg if scenario.format == "iceberg" else SparkDelta
    case = Case(f"{scenario.format}/way_back_{name.replace('-', '_')}", writer, lambda _: None, (), "")
    with tables.workspace(case):
        original = Table(scenario.format, case.location)
        if name == "delta-rules":
            create_with_rules(original)
        original.sql(*scenario.before)
        own = original.versions()
        identity, properties, remembered = original.identity(), original.properties(), scenario.remember(original)
        heir = cut_over(xlate, original, tmp_path / "out", [])
        heir.sql(*scenario.since)

        plan = tmp_path / "back.json"
        xlate.run(
            "plan", heir.ref, "--to", scenario.format, "--target", original.ref, *scenario.flags.split(), "--out", plan
        )
        applied, decisions = apply_accepting(xlate, plan)
        assert {"way-back", *scenario.decisions.split()} <= decisions
        targets = {version["source"]: version["target"] for version in applied["versions"]}
        assert list(targets) == [commit.id for commit in heir.reader.history()][len(own) :]
        returned = [(Commit(targets[commit.id], commit.millis), content) for commit, content in heir.versions(targets)]
        assert_reads(original, own + returned)
        for probe in scenario.probes:
            want = [row for row in returned[-1][1].rows if row[probe.path[0]] == probe.value]
            assert want
            assert sorted(original.reader.read(Query(where=(probe,))).rows, key=str) == sorted(want, key=str), probe

        assert original.identity() == identity
        assert scenario.remember(original) == remembered
        may_change = (
            "current-snapshot-id",
            "delta.minReaderVersion",
            "delta.minWriterVersion",
            "delta.columnMapping.maxColumnId",
        )
        assert {
            key: value for key, value in properties.items() if key not in may_change
        }.items() <= original.properties().items()

        ids = sorted(row["id"] for row in returned[-1][1].rows if row["id"] != 1)
        original.sql(scenario.insert, "DELETE FROM $t WHERE id = 1")
        head = original.head()
        assert sorted(row["id"] for row in head.rows if row["id"] < 100) == ids
        assert len(head.rows) > len(ids)
        scenario.check(original)
        xlate.run("verify", "--plan", plan)
        files = set(case.root.rglob("*.parquet"))
        for step in (original.clean_up, lambda: original.sql(COMPACT), original.clean_up):
            step()
            assert not (found := rows.difference(head, original.head())), found
        assert files - set(case.root.rglob("*.parquet")), "the clean-up deleted nothing, so this shows nothing"
