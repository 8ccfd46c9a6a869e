"""Tables of plain Parquet files that Spark made in a real Hive Metastore, and that Glue describes."""

import pyarrow as pa
import pyarrow.parquet as pq

from harness import rows, spark
from harness.readers.base import Query
from harness.readers.spark import SparkDeltaReader, SparkIcebergReader
from harness.xlate import Migration

COLUMNS = "Id INT, Small TINYINT, Tags ARRAY<STRING>, Price DECIMAL(9, 2), Zip STRING, Day DATE"


def test_hive(catalog_named, start, xlate, tmp_path, monkeypatch):
    catalog_named("hive")
    spark.stop()
    monkeypatch.setitem(spark.SETTINGS, "spark.sql.catalogImplementation", "hive")
    monkeypatch.setitem(spark.SETTINGS, "spark.hadoop.hive.metastore.uris", start("hive")["uri"])
    try:
        session = spark.session()
        for name, storage in (("serde", "STORED AS PARQUET"), ("provider", "USING parquet")):
            table = f"db.plain_{name}"
            root = tmp_path / name
            session.sql(
                f"CREATE EXTERNAL TABLE {table} ({COLUMNS}) {storage} PARTITIONED BY (Zip, Day) LOCATION '{root}'"
            )
            migrations = {
                SparkIcebergReader: Migration(xlate, f"catalog://hive/{table}", "iceberg", tmp_path / f"{name}-i"),
                SparkDeltaReader: Migration(xlate, f"catalog://hive/{table}", "delta", tmp_path / f"{name}-d"),
            }
            into = f"INSERT INTO {table} PARTITION"
            steps = (
                [f"{into} (Zip = '007', Day = '2024-01-05') VALUES (1, 1, array('a'), 1.50)"],
                [
                    f"ALTER TABLE {table} ADD PARTITION (Zip = 'a/b', Day = '2024-01-06') LOCATION '{root}-elsewhere'",
                    f"{into} (Zip = 'a/b', Day = '2024-01-06') VALUES (2, 2, NULL, NULL)",
                    f"{into} (Zip = NULL, Day = '2024-01-07') VALUES (3, 3, array(), 0)",
                ],
                [f"ALTER TABLE {table} ADD COLUMNS (Note STRING)"],
                [f"ALTER TABLE {table} DROP PARTITION (Zip = '007', Day = '2024-01-05')"],
            )
            for statements in steps:
                for statement in statements:
                    session.sql(statement)
                want = rows.from_frame(session.table(table))
                for reader, migration in migrations.items():
                    migration.sync()
                    assert not migration.blockers + migration.verdicts
                    spark.forget_tables()
                    assert rows.difference(want, reader(migration.location).read(Query())) is None
            for migration in migrations.values():
                assert [version["source"] for version in migration.versions] == ["0", "1", "2", "3"]
                assert "files-outside-root" in migration.codes("decision")
                migration.assert_current()
    finally:
        spark.stop()


def test_glue(catalog_named, xlate, tmp_path):
    catalog = catalog_named("glue")
    glue = catalog.glue

    def described(location):
        return {
            "Location": str(location),
            "InputFormat": "org.apache.hadoop.hive.ql.io.parquet.MapredParquetInputFormat",
            "Columns": [{"Name": "id", "Type": "bigint"}],
        }

    root = tmp_path / "clicks"
    keys = [{"Name": "hour", "Type": "string"}]
    glue.create_table(
        DatabaseName="db", TableInput={"Name": "clicks", "StorageDescriptor": described(root), "PartitionKeys": keys}
    )
    flags = ["--target", "catalog://glue/db.clicks_iceberg"]
    migration = Migration(xlate, "catalog://glue/db.clicks", "iceberg", tmp_path / "plans", flags)
    for number in (1, 2):
        folder = root / "2024" / f"0{number}"
        folder.mkdir(parents=True)
        pq.write_table(pa.table({"id": [number], "unlisted": ["x"]}), folder / "data")
        partition = {"Values": [f"0{number}"], "StorageDescriptor": described(folder)}
        glue.create_partition(DatabaseName="db", TableName="clicks", PartitionInput=partition)
        migration.sync()
    assert not migration.blockers + migration.verdicts
    read = catalog.load_table("db.clicks_iceberg").scan().to_arrow().sort_by("id").to_pylist()
    assert read == [{"id": 1, "hour": "01"}, {"id": 2, "hour": "02"}]
