"""This suite is long and starts Trino, so it is collected only under conformance/maintenance/run."""

import os

import pytest

from maintenance import lake as lakes
from maintenance.saved import empty_catalog
from maintenance.setups import Stage

collect_ignore_glob = [] if os.environ.get("XLATE_MAINTENANCE") else ["test_*.py"]


def pytest_addoption(parser):
    parser.addoption("--update-page", action="store_true", help="rewrite the table in docs/maintenance.md")


@pytest.fixture(scope="session", autouse=True)
def lake(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch, lakes.opened(tmp_path_factory.mktemp("lake")) as opened:
        patch.setenv(f"PYICEBERG_CATALOG__{lakes.CATALOG.upper()}__URI", opened.catalog_uri)
        yield opened


@pytest.fixture(scope="session")
def stage(lake, xlate):
    return Stage(lake, xlate)


@pytest.fixture
def folder(lake):
    """The place for a test's own source."""
    empty_catalog(lake)
    return lake.root / lake.new_name() / "orders"
