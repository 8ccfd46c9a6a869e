"""Plans that create their namespaces, in every kind of catalog."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from deltalake import write_deltalake

from cloud import servers
from cloud.test_catalogs import KINDS, approve_and_apply, iceberg_ids, ids

pytestmark = pytest.mark.usefixtures("s3_environment")


@pytest.mark.parametrize("kind", KINDS)
def test_shards_race_to_create_namespaces(kind, catalog_named, xlate, tmp_path):
    catalog = catalog_named(kind)
    home = str(tmp_path / "lake") if "hive" in kind else f"s3://{servers.BUCKET}/{kind}/namespaces"
    names = ["late.orders", "sales.orders", *[f"sales.t{number}" for number in range(5)]]
    for number, name in enumerate(names):
        write_deltalake(f"{home}/{name.replace('.', '.db/')}", ids(number))
    config, plans = tmp_path / "tables.yaml", tmp_path / "plans"
    template = f"catalog://{kind}/{{namespace}}.{{name}}"
    sources = [f"{home}/{name.replace('.', '.db/')}" for name in names]
    config.write_text(json.dumps({"defaults": {"to": "iceberg", "target": template}, "tables": sources}))
    xlate.run("plan", "--config", config, "--out", plans)
    xlate.run("approve", plans, "--by", "conformance", "--accept=namespace-created", "--accept=purge-deletes-source")
    assert ("sales",) not in catalog.list_namespaces()

    catalog.create_namespace("late", {"owner_team": "kept"})
    files = sorted(plans.glob("*.plan.json"))
    with ThreadPoolExecutor(len(files)) as processes:
        list(processes.map(lambda file: xlate.run("apply", file), files))
    assert [iceberg_ids(catalog.load_table(name)) for name in names] == [[number] for number in range(len(names))]
    assert catalog.load_namespace_properties("late")["owner_team"] == "kept"
    xlate.run("verify", "--plan", plans)

    mistyped, revert = tmp_path / "mistyped.json", tmp_path / "revert.json"
    target = f"catalog://{kind}/slaes.orders"
    shown = xlate.run("plan", sources[0], "--to", "iceberg", "--target", target, "--out", mistyped).stdout
    assert f"mean catalog://{kind}/sales," in " ".join(shown.split())
    approve_and_apply(xlate, mistyped)
    xlate.run("plan", "--revert", mistyped, "--out", revert)
    approve_and_apply(xlate, revert)
    assert ("slaes",) in catalog.list_namespaces()
    assert not catalog.table_exists("slaes.orders")


@pytest.mark.parametrize("kind", ["rest", "postgresql"])
def test_nested_namespace(kind, catalog_named, xlate, tmp_path):
    catalog, source, plan = catalog_named(kind), f"s3://{servers.BUCKET}/{kind}/nested", tmp_path / "plan.json"
    write_deltalake(source, ids(1))
    xlate.run("plan", source, "--to", "iceberg", "--target", f"catalog://{kind}/eu.north.orders", "--out", plan)
    approve_and_apply(xlate, plan)
    assert catalog.list_namespaces("eu") == [("eu", "north")]
    assert iceberg_ids(catalog.load_table("eu.north.orders")) == [1]


@pytest.mark.parametrize("kind", ["glue", "hive"])
def test_delta_target(kind, catalog_named, xlate, tmp_path):
    catalog, plan = catalog_named(kind), tmp_path / "plan.json"
    home = str(tmp_path) if kind == "hive" else f"s3://{servers.BUCKET}/{kind}"
    catalog.create_table("db.for_delta", ids().schema, f"{home}/for_delta").append(ids(1))
    source, target = f"catalog://{kind}/db.for_delta", f"catalog://{kind}/deltas.orders"
    xlate.run("plan", source, "--to", "delta", "--target", target, "--out", plan)
    approve_and_apply(xlate, plan)
    assert ("deltas",) in catalog.list_namespaces()
    xlate.run("verify", source, target)
