"""Paimon tables without a primary key."""

from datetime import UTC, date, datetime
from decimal import Decimal

import pyarrow as pa

from cases.values import EDGE_COLUMNS, EDGE_ROWS
from harness.case import Run, case
from harness.writers.paimon import SUBFOLDER, FlinkPaimon, PyPaimon, SparkPaimon

UPGRADED = Run(to="delta", decisions="protocol-upgrade")


@case(Run(), UPGRADED, subfolder=SUBFOLDER)
def appends(t: SparkPaimon) -> None:
    """Appends, 32-bit vectors beside the data, an overwrite and a compaction, over partitions that need escapes."""
    options = {"deletion-vectors.enabled": "true", "index-file-in-data-file-dir": "true"}
    options |= {"data-file.path-directory": "data", "compaction.min.file-num": "2", "commit.user-prefix": "etl"}
    t.create("id INT, v STRING, p STRING, day DATE", "PARTITIONED BY (p, day)", options)
    t.insert("""(1, 'a', 'a b/c=d%41}', DATE'2024-01-01'), (2, 'b', 'a b/c=d%41}', DATE'2024-01-01'),
        (3, 'c', NULL, NULL), (4, 'd', 'eu', DATE'1969-12-31'), (5, 'e', 'eu', DATE'1969-12-31')""")
    t.sync()
    t.sql("DELETE FROM $t WHERE id IN (1, 4)")
    t.insert("(6, 'f', 'eu', DATE'1969-12-31'), (7, 'g', 'eu', DATE'1969-12-31')")
    t.sync()
    t.sql("UPDATE $t SET v = 'new' WHERE id = 6")
    t.call("compact")
    t.sql("INSERT OVERWRITE $t PARTITION (p = 'eu', day = DATE'1969-12-31') VALUES (8, 'h')")


@case(Run(), UPGRADED, subfolder=SUBFOLDER)
def edge_values(t: SparkPaimon) -> None:
    """Values at the edges of what statistics can hold."""
    t.create(EDGE_COLUMNS)
    for rows in EDGE_ROWS:
        t.insert(rows)


@case(Run(), UPGRADED, subfolder=SUBFOLDER)
def typed_partitions(t: SparkPaimon) -> None:
    """A partition column of each type, with folders named as in SQL, and blank strings beside null."""
    columns = """id INT, flag BOOLEAN, tiny TINYINT, big BIGINT, d DOUBLE, small DECIMAL(5,2), large DECIMAL(30,4),
        at TIMESTAMP, local TIMESTAMP_NTZ, day DATE, s STRING"""
    keys = "PARTITIONED BY (flag, tiny, big, d, small, large, at, local, day, s)"
    t.create(columns, keys, {"partition.legacy-name": "false"})
    t.insert("""(1, true, -1, -9007199254740993, 1e10, -1.5, -12345678901234567890.0001,
            TIMESTAMP'2024-03-12 14:02:00.123456', TIMESTAMP_NTZ'1969-12-31 23:59:59.999999',
            DATE'2024-02-29', 'é😀 long'),
        (2, false, 0, 0, 0.5, 0, 0, TIMESTAMP'2024-01-01 00:00:00', TIMESTAMP_NTZ'2024-01-01 01:02:00',
            DATE'1900-01-01', ' ')""")
    t.sync()
    t.insert("(3, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL)")


@case(
    Run(),
    Run("by-id", "--column-mapping id", to="delta", decisions="protocol-upgrade reader-misreads", stepwise=False),
    Run("by-id-synced", "--column-mapping id", to="delta", decisions="protocol-upgrade", blockers="rebuild-required"),
    Run("repair", "--repair", to="delta", decisions="protocol-upgrade files-rewritten"),
    subfolder=SUBFOLDER,
)
def evolution(t: SparkPaimon) -> None:
    """Renames, reused names, nested changes and wider types, and a last change that no write follows."""
    t.create(
        "id INT, a STRING, b STRING, gone INT, f FLOAT, s STRUCT<x: INT, y: STRING>, l ARRAY<INT>, m MAP<STRING, INT>"
    )
    t.insert("(1, 'a', 'b', 7, 0.1, (1, 'y'), array(1, NULL), map('k', 1))")
    t.sync()
    t.alter("RENAME COLUMN a TO c", "RENAME COLUMN b TO a", "DROP COLUMN gone", "ADD COLUMN gone STRING")
    t.sync()
    t.alter("ALTER COLUMN id TYPE BIGINT", "ALTER COLUMN f TYPE DOUBLE", "RENAME COLUMN s.y TO z", "ADD COLUMN s.y INT")
    t.insert("(2, 'c2', 'a2', 0.2, (2, 'z2', 3), array(), map(), 'back')")
    t.sync()
    t.alter("ADD COLUMN late INT")


@case(
    Run(blockers="type-change-unsupported"),
    Run("repair", "--repair", decisions="files-rewritten"),
    Run("repair", "--repair", to="delta", decisions="files-rewritten protocol-upgrade"),
    subfolder=SUBFOLDER,
)
def casts(t: SparkPaimon) -> None:
    """Type changes that Paimon makes while it reads old files."""
    t.create("id INT, n INT, d DOUBLE, m DECIMAL(5,2), day DATE, big BIGINT, whole INT, wider DECIMAL(5,2), local DATE")
    t.insert("(1, -7, 1e10, 1.50, DATE'2024-02-29', 9007199254740993, 12, -1.25, DATE'1969-12-31')")
    changes = dict.fromkeys(("n", "d", "m", "day"), "STRING")
    changes |= {"big": "DOUBLE", "whole": "DECIMAL(12,2)", "wider": "DECIMAL(9,4)", "local": "TIMESTAMP_NTZ"}
    t.alter(*[f"ALTER COLUMN {name} TYPE {kind}" for name, kind in changes.items()])
    t.sql("INSERT INTO $t (id, n) VALUES (2, 'two')")


@case(Run(decisions="versions-blocked", left_out=(1,)), subfolder=SUBFOLDER)
def flink_narrowing(t: FlinkPaimon) -> None:
    """Paimon wraps an int that has become a tinyint, and cuts a string, until the old file is replaced."""
    with t.flink() as sql:
        sql("CREATE TABLE $t (id INT, n INT, s STRING)")
        sql("INSERT INTO $t VALUES (1, 300, 'abcdef')")
        sql("ALTER TABLE $t MODIFY (n TINYINT, s VARCHAR(2))")
        sql("INSERT INTO $t VALUES (2, CAST(2 AS TINYINT), 'b')")
    t.sql("INSERT OVERWRITE $t VALUES (3, 3, 'c')")


@case(Run(decisions="history-gap"), Run(to="delta", decisions="history-gap"), subfolder=SUBFOLDER)
def expiry(t: SparkPaimon) -> None:
    """Snapshots expire past the target's head, and a tag keeps an older one. Manifests are merged on the way."""
    t.create("id INT", options={"manifest.merge-min-count": "2"})
    t.insert("(1)")
    t.sql("INSERT OVERWRITE $t VALUES (2)")
    t.call("create_tag", "tag => 'kept'")
    t.sql("INSERT OVERWRITE $t VALUES (3)")
    t.sync()
    t.sql("INSERT OVERWRITE $t VALUES (4)")
    t.insert("(5)")
    t.insert("(6)")
    t.call("expire_snapshots", "retain_max => 2", "retain_min => 1")


@case(
    Run(decisions="history-rewound"),
    Run(to="delta", blockers="rebuild-required", decisions="revert only-copy", rebuilds=True),
    subfolder=SUBFOLDER,
)
def rollback(t: SparkPaimon) -> None:
    """A rollback, after which new snapshots take the ids of those that it removed. A branch has one of its own."""
    t.create("id INT")
    t.insert("(1)")
    t.call("create_tag", "tag => 'first'")
    t.call("create_branch", "branch => 'side'", "tag => 'first'")
    t.sql(f"INSERT INTO {t.catalog}.db.`t$branch_side` VALUES (9)")
    t.sync()
    t.insert("(2)")
    t.insert("(3)")
    t.sync()
    t.call("rollback", "snapshot => 1")
    t.insert("(20)")
    t.insert("(30)")


@case(Run(), Run(to="delta"), subfolder=SUBFOLDER)
def replaced(t: SparkPaimon) -> None:
    """REPLACE TABLE, which gives the old field ids to new columns."""
    t.create("id INT, s STRUCT<x: INT>, v STRING")
    t.insert("(1, struct(2), 'a')")
    t.sync()
    t.sql("REPLACE TABLE $t (v STRING, id BIGINT, other DATE) USING paimon")
    t.insert("('b', 2, DATE'2024-01-01')")


@case(Run(decisions="versions-blocked", left_out=(0,)), subfolder=SUBFOLDER)
def orc(t: SparkPaimon) -> None:
    """A table that starts in ORC and is then overwritten in Parquet."""
    t.create("id INT", options={"file.format": "orc"})
    t.insert("(1)")
    t.set({"file.format": "parquet"})
    t.sql("INSERT OVERWRITE $t VALUES (2)")


@case(Run(), Run("repair", "--repair", to="delta", decisions="protocol-upgrade files-rewritten"), subfolder=SUBFOLDER)
def py_appends(t: PyPaimon) -> None:
    """Files without field ids, a rename, and then a file from Spark that has them."""
    types = {"id": pa.int32(), "v": pa.string(), "at": pa.timestamp("us", "UTC"), "day": pa.date32()}
    types |= {"m": pa.decimal128(20, 2), "l": pa.list_(pa.int64()), "s": pa.struct({"x": pa.int32()}), "p": pa.string()}
    at = datetime(2024, 3, 12, 14, 2, 0, 123999, UTC)
    schema = pa.schema(types, {"partition": "p"})
    t.append(schema, (1, "a", at, date(1969, 12, 31), Decimal("-1.25"), [1, None], {"x": 1}, "eu"))
    t.sync()
    t.append(schema, (2, None, None, None, None, None, None, "us"))
    t.alter("RENAME COLUMN v TO w")
    t.sql("INSERT INTO $t (id, w, p) VALUES (3, 'c', 'eu')")


@case(
    Run(blockers="column-unresolvable"), Run("repair", "--repair", blockers="column-unresolvable"), subfolder=SUBFOLDER
)
def py_reused_name(t: PyPaimon) -> None:
    """Two files with equal footers and no field ids, in which one name is two columns."""
    schema = pa.schema({"id": pa.int32(), "v": pa.string()}, {"bucket": "-1"})
    t.append(schema, (1, "old"))
    t.sync()
    t.alter("RENAME COLUMN v TO was", "ADD COLUMN v STRING", "DROP COLUMN was")
    t.append(schema, (2, "new"))
