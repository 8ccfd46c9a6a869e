"""Spark writes a catalog-managed table through Delta's own Unity client, and reads both sides at every version."""

import json
import time

import pytest

from cloud import lake, unity
from harness import spark
from harness.xlate import BLOCKED, Migration

TABLE = "main.db.orders"
SOURCE = "catalog://main/db.orders"


@pytest.fixture
def server(tmp_path, monkeypatch):
    with unity.running(tmp_path / "managed") as running:
        settings = {"uri": running.uri, "token": unity.TOKEN}
        lake.write_catalog_file(tmp_path, "main", settings | {"type": "unity"})
        monkeypatch.setenv("PYICEBERG_HOME", str(tmp_path))
        spark.stop()
        monkeypatch.setitem(spark.SETTINGS, "spark.sql.catalog.main", "io.unitycatalog.spark.UCSingleCatalog")
        for key, value in settings.items():
            monkeypatch.setitem(spark.SETTINGS, f"spark.sql.catalog.main.{key}", value)
        yield running
        spark.stop()


def unpublish(table, versions):
    """Leaves the log as a writer does that stops between a commit's ratification and its publishing."""
    for version in versions:
        published = table.folder / f"_delta_log/{version:020}.json"
        deadline = time.monotonic() + 60
        while not published.exists():
            assert time.monotonic() < deadline, f"Spark has not published {published}"
            time.sleep(0.1)
        published.unlink()
        (published.parent / f"_staged_commits/{version:020}.00000000-0000-0000-0000-000000000000.json").write_text("{")
    spark.forget_tables()


def rows_of(frame):
    return sorted(tuple(row) for row in frame.collect())


def test_catalog_managed_table(server, xlate, tmp_path):
    session = spark.session()
    session.sql(
        f"CREATE TABLE {TABLE} (id INT, city STRING, amount DOUBLE) USING delta PARTITIONED BY (city) "
        "TBLPROPERTIES ('delta.checkpointInterval' = '4')"
    )
    table = server.tables["orders"]
    session.sql(f"INSERT INTO {TABLE} VALUES (1, 'Oslo', 1.5), (2, 'Oslo', 2.5), (3, 'Rome', 3.5), (4, 'Rome', 4.5)")
    session.sql(f"DELETE FROM {TABLE} WHERE id = 1")
    target = tmp_path / "iceberg"
    migration = Migration(xlate, SOURCE, "iceberg", tmp_path / "plans", ["--target", str(target)])
    migration.sync()

    session.sql(f"INSERT INTO {TABLE} VALUES (5, 'Oslo', 5.5), (6, 'Lima', 6.5)")
    session.sql(f"UPDATE {TABLE} SET amount = 0 WHERE id = 3")
    table.keeps_commits = True
    session.sql(f"DELETE FROM {TABLE} WHERE id = 5")
    session.sql(f"INSERT INTO {TABLE} VALUES (7, 'Lima', 7.5)")
    unpublish(table, [5, 6])
    assert list(table.folder.glob("_delta_log/*4.checkpoint.*"))

    assert xlate.json("status", SOURCE, "--to", "iceberg", "--target", target)["versions_behind"] == 4
    migration.sync()
    assert not migration.blockers
    assert not migration.verdicts
    assert [version["source"] for version in migration.versions] == [str(version) for version in range(7)]
    for version in migration.versions:
        expected = rows_of(session.sql(f"SELECT * FROM {TABLE} VERSION AS OF {version['source']}"))
        translated = session.read.format("iceberg").option("versionAsOf", version["target"]).load(str(target))
        assert rows_of(translated) == expected, version
    assert [row[0] for row in expected] == [2, 3, 4, 6, 7]
    listed = xlate.run("rows", SOURCE, "--output", "jsonl").stdout.splitlines()
    assert sorted(tuple(json.loads(line).values()) for line in listed) == expected
    assert not (table.folder / f"_delta_log/{5:020}.json").exists()

    by_path = xlate.run("plan", table.folder, "--to", "iceberg", "--out", tmp_path / "path.json", exits=(BLOCKED,))
    assert "catalog://NAME/schema.table" in by_path.stdout
