"""Real metastores and PostgreSQL lose connections at every request, and are raced for."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from itertools import count
from urllib.parse import urlsplit

import pytest
from deltalake import write_deltalake
from pyiceberg.catalog import Catalog

from cloud import lake
from cloud.relay import Relay, relaying
from cloud.test_catalogs import iceberg_ids, ids
from cloud.test_races import RACERS, approved, race
from harness.xlate import Xlate

STALE = 5

pytestmark = pytest.mark.parametrize("kind", ["hive", "hive4", "postgresql"])


@dataclass
class Site:
    """A Delta table of one commit, and the name of its Iceberg target."""

    xlate: Xlate
    catalog: Catalog
    relay: Relay
    source: str
    name: str

    def plan(self, file, *arguments):
        target = ["--target", f"catalog://{self.catalog.name}/{self.name}"]
        return approved(self.xlate, file, *(arguments or [self.source, "--to", "iceberg", *target]))

    def grow(self, number):
        write_deltalake(self.source, ids(number), mode="append")

    def entry(self):
        return self.catalog.load_table(self.name).metadata_location if self.catalog.table_exists(self.name) else None

    def history(self):
        table = self.catalog.load_table(self.name)
        return [iceberg_ids(table, entry.snapshot_id) for entry in table.history()]


@pytest.fixture
def site(kind, catalog_named, xlate, request, tmp_path, monkeypatch):
    catalog = catalog_named(kind)
    uri = catalog.properties["uri"]
    with relaying(urlsplit(uri).port) as relay:
        relayed = uri.replace(f":{relay.server_port}", f":{relay.port}")
        monkeypatch.setenv(f"PYICEBERG_CATALOG__{kind.upper()}__URI", relayed)
        site = Site(xlate, catalog, relay, str(tmp_path / "orders"), f"db.{lake.table_name(request.node.name)}")
        site.grow(1)
        yield site


def prepare(site, step, folder):
    """Returns functions that give a plan of a kind, and the plan that takes it back. A revert serves for one run."""
    plan = site.plan(folder / "first.json")
    site.xlate.run("apply", plan)
    if step == "sync":
        site.grow(2)
        plan = site.plan(folder / "sync.json")
        site.xlate.run("apply", plan)
    reverts = count()

    def revert():
        return site.plan(folder / f"revert-{next(reverts)}.json", "--revert", plan)

    if step == "revert":
        return revert, lambda: plan
    site.xlate.run("apply", revert())
    return lambda: plan, revert


def undisturbed(site, plan, undo):
    """Returns the number of a run's requests, and the entry that it leaves."""
    file = plan()
    site.relay.arm()
    site.xlate.run("apply", file)
    requests, entry = site.relay.requests, site.entry()
    site.xlate.run("apply", undo())
    assert site.entry() != entry
    return requests, entry


@pytest.mark.parametrize("step", ["first", "sync", "revert"])
def test_a_broken_connection_costs_nothing(site, step, tmp_path):
    """A lock that was left behind would stall the next run."""
    plan, undo = prepare(site, step, tmp_path)
    requests, wanted = undisturbed(site, plan, undo)
    for number in range(1, requests + 1):
        for lands in (False, True):
            file = plan()
            site.relay.arm(number, lands=lands)
            site.xlate.run("apply", file)
            assert site.relay.requests >= number
            assert site.entry() == wanted, (number, lands)
            site.relay.arm()
            site.xlate.run("apply", undo())


def test_a_rerun_finishes_after_an_outage(site, tmp_path):
    plan, undo = prepare(site, "first", tmp_path)
    requests, wanted = undisturbed(site, plan, undo)
    left = set()
    for number in range(requests - 1, 0, -1):
        site.relay.arm(number, lands=True, lasts=True)
        failed = site.xlate.run("apply", plan(), exits=(0, 1))
        assert failed.returncode == 0 or "the catalog cannot be reached" in failed.stderr
        left.add(site.entry())
        site.relay.arm()
        site.xlate.run("apply", plan())
        assert site.entry() == wanted
        if None in left:
            break
        site.xlate.run("apply", undo())
    assert left == {wanted, None}
    assert site.history() == [[1]]


@pytest.mark.parametrize("step", ["first", "sync"])
def test_racers_of_one_plan_all_succeed(site, step, tmp_path):
    plan, undo = prepare(site, step, tmp_path)
    _, wanted = undisturbed(site, plan, undo)
    race(site.xlate, plan())
    assert site.entry() == wanted
    assert site.history() == ([[1], [1, 2]] if step == "sync" else [[1]])
    site.xlate.run("verify", "--plan", plan(), "--depth", "rows")


def test_one_of_several_plans_wins(site, tmp_path):
    site.xlate.run("apply", site.plan(tmp_path / "first.json"))
    plans = []
    for number in range(2, 2 + RACERS):
        site.grow(number)
        plans.append(site.plan(tmp_path / f"{number}.json"))
    with ThreadPoolExecutor(RACERS) as pool:
        codes = list(pool.map(lambda plan: site.xlate.run("apply", plan, exits=(0, STALE)).returncode, plans))
    assert codes.count(0) == 1
    assert site.history()[-1] == list(range(1, 3 + codes.index(0)))


def test_another_clients_commit_is_kept(site, tmp_path):
    plan, _ = prepare(site, "sync", tmp_path)
    site.catalog.load_table(site.name).append(ids(9))
    site.xlate.run("apply", plan(), exits=(STALE,))
    assert site.history() == [[1], [1, 9]]
