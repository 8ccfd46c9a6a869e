"""Every kind of catalog as a source and as a target, with PyIceberg as the other client."""

from decimal import Decimal

import pyarrow as pa
import pytest
from deltalake import DeltaTable, QueryBuilder, write_deltalake

from cloud import servers
from harness.xlate import BLOCKED, Migration

KINDS = ["rest", "glue", "hive", "hive4", "postgresql", "sqlite"]

pytestmark = pytest.mark.usefixtures("s3_environment")


@pytest.fixture
def catalog(kind, catalog_named):
    return catalog_named(kind)


@pytest.fixture
def home(kind, request, tmp_path):
    """A folder for a test's tables. The metastore looks at each location, and has no client for S3."""
    return str(tmp_path) if "hive" in kind else f"s3://{servers.BUCKET}/{kind}/{request.node.originalname}"


def ids(*numbers):
    return pa.table({"id": pa.array(numbers, pa.int64())})


def iceberg_ids(table, snapshot=None):
    return sorted(table.scan(snapshot_id=snapshot).to_arrow()["id"].to_pylist())


def delta_ids(location, version=None):
    query = QueryBuilder().register("t", DeltaTable(location, version=version)).execute("SELECT id FROM t")
    return sorted(pa.table(query.read_all())["id"].to_pylist())


def approve_and_apply(xlate, plan):
    xlate.accept_all(plan)
    xlate.run("apply", plan)


@pytest.mark.parametrize("kind", KINDS)
def test_iceberg_target(kind, catalog, home, xlate, tmp_path):
    source, target = f"{home}/orders", f"catalog://{kind}/db.orders"
    migration = Migration(xlate, source, "iceberg", tmp_path / "plans", ["--target", target])
    write_deltalake(source, ids(1))
    migration.sync()
    write_deltalake(source, ids(2).append_column("note", [["new"]]), mode="append", schema_mode="merge")
    write_deltalake(source, ids(3), mode="append", schema_mode="merge")
    migration.sync()

    table = catalog.load_table("db.orders")
    assert [iceberg_ids(table, entry.snapshot_id) for entry in table.history()] == [[1], [1, 2], [1, 2, 3]]
    assert not migration.verdicts
    plan = (tmp_path / "plans/0.plan.json").read_text()
    assert f"Registers the table as {target}" in plan
    assert servers.SECRET not in plan

    cutover = tmp_path / "cutover.json"
    xlate.run("plan", source, "--to", "iceberg", "--target", target, "--cutover", "--retain", "90d", "--out", cutover)
    approve_and_apply(xlate, cutover)
    catalog.load_table("db.orders").append(ids(4))
    assert iceberg_ids(catalog.load_table("db.orders")) == [1, 2, 3, 4]


@pytest.mark.parametrize("kind", ["rest"])
@pytest.mark.parametrize("version", ["2", "3"])
def test_new_partitioning_between_syncs(catalog, home, version, xlate, tmp_path):
    """The server numbers schemas and specs itself, and writes them back in its own way."""
    source, name = f"{home}/v{version}", f"db.repartitioned_v{version}"
    flags = ["--target", f"catalog://rest/{name}", "--iceberg-version", version]
    migration = Migration(xlate, source, "iceberg", tmp_path / "plans", flags)
    for number, partition_by in enumerate([None, ["region"], ["region"]]):
        rows = pa.table({"id": [number], "region": ["eu"], "items": [[{"price": Decimal("1.50")}]]})
        write_deltalake(source, rows, mode="overwrite", schema_mode="overwrite", partition_by=partition_by)
        migration.sync()

    table = catalog.load_table(name)
    assert [iceberg_ids(table, entry.snapshot_id) for entry in table.history()] == [[0], [1], [2]]
    assert [field.name for field in table.spec().fields] == ["region"]
    assert not migration.verdicts


@pytest.mark.parametrize("kind", KINDS)
def test_revert(kind, catalog, home, xlate, tmp_path):
    source = f"{home}/trial"
    write_deltalake(source, ids(1))
    Migration(xlate, source, "iceberg", tmp_path / "plans", ["--target", f"catalog://{kind}/db.trial"]).sync()
    assert catalog.table_exists("db.trial")

    xlate.run("plan", "--revert", tmp_path / "plans/0.plan.json", "--out", tmp_path / "revert.json")
    approve_and_apply(xlate, tmp_path / "revert.json")
    assert not catalog.table_exists("db.trial")
    assert delta_ids(source) == [1]


@pytest.mark.parametrize("kind", KINDS)
def test_iceberg_source(kind, catalog, home, xlate, tmp_path):
    location, registers = f"{home}/events", kind in ("glue", "hive", "hive4")
    table = catalog.create_table("db.events", ids().schema, location)
    flags = ["--target", f"catalog://{kind}/db.events_delta"] if registers else []
    migration = Migration(xlate, f"catalog://{kind}/db.events", "delta", tmp_path / "plans", flags)
    for number in (1, 2):
        table.append(ids(number))
        migration.sync()

    assert [delta_ids(location, version) for version in (0, 1)] == [[1], [1, 2]]
    assert not migration.verdicts
    assert f"catalog://{kind}/db.events" in xlate.run("discover", f"catalog://{kind}/db").stdout
    if registers:
        assert len(xlate.json("history", f"catalog://{kind}/db.events_delta")["versions"]) == 2
        for applied in (1, 0):
            revert = tmp_path / f"revert-{applied}.json"
            xlate.run("plan", "--revert", tmp_path / f"plans/{applied}.plan.json", "--out", revert)
            approve_and_apply(xlate, revert)
        assert "no such table" in xlate.run("history", f"catalog://{kind}/db.events_delta", exits=(1,)).stderr
        assert iceberg_ids(catalog.load_table("db.events")) == [1, 2]


@pytest.mark.parametrize("kind", KINDS)
def test_refusals(kind, catalog, home, xlate, tmp_path):
    source, plan = f"{home}/orders", tmp_path / "plan.json"
    write_deltalake(source, ids(1))
    catalog.create_table("db.taken", ids().schema, f"{home}/taken")

    def planned(target, code):
        return xlate.run("plan", source, "--to", "iceberg", "--target", target, "--out", plan, exits=(code,))

    assert "name-taken" in planned(f"catalog://{kind}/db.taken", BLOCKED).stdout
    assert "no such table" in xlate.run("history", f"catalog://{kind}/db.absent", exits=(1,)).stderr


@pytest.mark.parametrize("kind", ["postgresql"])
def test_wrong_password(catalog, xlate, monkeypatch):
    monkeypatch.setenv(
        "PYICEBERG_CATALOG__POSTGRESQL__URI", catalog.properties["uri"].replace(servers.SECRET, "mistyped")
    )
    failed = xlate.run("history", "catalog://postgresql/db.orders", exits=(1,))
    assert "the credentials are missing or wrong" in failed.stderr
    assert "mistyped" not in failed.stderr
