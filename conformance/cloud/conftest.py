"""Servers start when a test first needs them, and only under conformance/cloud/run."""

import os
from contextlib import ExitStack
from functools import cache
from importlib import import_module

import pytest
from pyiceberg.catalog import load_catalog

from cloud import install, lake, servers, unity

NEEDS = {"rest": "seaweedfs", "nessie": "seaweedfs", "hive4": "hive4_transports"}

collect_ignore_glob = [] if os.environ.get("XLATE_CLOUD") else ["test_*.py"]


@pytest.fixture(scope="session")
def start(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch, ExitStack() as running:
        for name in [name for name in os.environ if name.startswith(("AWS_", "AZURE_", "GOOGLE_", "PYICEBERG_"))]:
            patch.delenv(name)
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")

        @cache
        def started(name):
            arguments = [started(NEEDS[name])] if name in NEEDS else []
            return running.enter_context(getattr(servers, name)(tmp_path_factory.mktemp(name), *arguments))

        yield started


@pytest.fixture(scope="session", autouse=True)
def spark_jars():
    lake.add_s3a_to_spark()
    unity.add_client_to_spark()


@pytest.fixture(scope="session")
def s3(start):
    return start("seaweedfs")


@pytest.fixture
def s3_environment(s3, monkeypatch):
    for name, value in servers.s3_environment(s3).items():
        monkeypatch.setenv(name, value)


@pytest.fixture(scope="session")
def spark_on_s3(start, s3):
    lake.connect_spark(s3, start("rest"))


def get_table(client, dbname, tbl_name):
    """Stands in for the call that PyIceberg makes, which Hive 4.0.1 no longer has."""
    request = import_module("hive_metastore.ttypes").GetTableRequest(dbname, tbl_name)
    return client.get_table_req(request).table


@pytest.fixture
def catalog_named(start, s3, tmp_path, monkeypatch):
    """Defines a catalog, with the bucket's keys, in a .pyiceberg.yaml, and returns PyIceberg's client for it."""

    def define(kind):
        install.moto()
        settings = start(kind) | s3
        lake.write_catalog_file(tmp_path, kind, settings)
        monkeypatch.setenv("PYICEBERG_HOME", str(tmp_path))
        if kind == "hive4":
            monkeypatch.setattr("hive_metastore.ThriftHiveMetastore.Client.get_table", get_table)
        catalog = load_catalog(kind, **settings)
        catalog.create_namespace_if_not_exists("db")
        return catalog

    return define
