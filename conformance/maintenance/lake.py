"""The suite's folder, with one SQL catalog that xlate, Spark, Trino and PyIceberg all use."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from itertools import count
from pathlib import Path

from pyiceberg.catalog.sql import SqlCatalog

from compatibility.trino import Catalogs, Execute, running
from harness import java, spark

CATALOG = "shared"
"""The SQL catalog's name in every engine."""
FOLDERS = "folders"
"""Spark's Hadoop catalog over the suite's folder."""
NAMESPACE = "db"

# The harness changes these, and here the engines' own defaults are under test.
SPARK_DEFAULTS = [
    "spark.databricks.delta.retentionDurationCheck.enabled",
    "spark.sql.iceberg.aggregate-push-down.enabled",
]


class Lake:
    def __init__(self, root: Path, servers: ExitStack) -> None:
        self.root = root
        self._servers = servers
        self._numbers = count()
        self._database = root / "catalog.db"
        self._driver = next(Path(java.classpath("rest")).parent.glob("sqlite-jdbc-*.jar"))
        self.catalog_uri = f"sqlite:///{self._database}"
        self.catalog = SqlCatalog(CATALOG, uri=self.catalog_uri, warehouse=root.as_uri())
        self.catalog.create_namespace(NAMESPACE)
        self._configure_spark()

    def new_name(self) -> str:
        """Returns a name that no engine has cached anything under."""
        return f"t{next(self._numbers)}"

    @cached_property
    def trino(self) -> Execute:
        execute = self._servers.enter_context(running(self._trino_catalogs(), [self._driver]))
        execute(f"CREATE SCHEMA delta.{NAMESPACE}")
        return execute

    def _trino_catalogs(self) -> Catalogs:
        return {
            CATALOG: {
                "connector.name": "iceberg",
                "iceberg.catalog.type": "jdbc",
                "iceberg.jdbc-catalog.catalog-name": CATALOG,
                "iceberg.jdbc-catalog.driver-class": "org.sqlite.JDBC",
                "iceberg.jdbc-catalog.connection-url": f"jdbc:sqlite:{self._database}",
                "iceberg.jdbc-catalog.default-warehouse-dir": self.root.as_uri(),
                # A cached manifest would hide that its file is gone.
                "iceberg.metadata-cache.enabled": "false",
                "fs.hadoop.enabled": "true",
            },
            "delta": {
                "connector.name": "delta_lake",
                "hive.metastore": "file",
                "hive.metastore.catalog.dir": (self.root / "trino-metastore").as_uri(),
                # These two let a managed table lie in a folder that the suite chooses.
                "hive.metastore.disable-location-checks": "true",
                "delta.unique-table-location": "false",
                "delta.register-table-procedure.enabled": "true",
                "fs.hadoop.enabled": "true",
            },
        }

    def _configure_spark(self) -> None:
        """Comes before any use of Spark, whose JVM keeps its first class path."""
        spark.SETTINGS["spark.driver.extraClassPath"] += f":{self._driver}"
        for key in SPARK_DEFAULTS:
            del spark.SETTINGS[key]
        # A cached delete file would hide that it is gone.
        spark.SETTINGS["spark.sql.iceberg.executor-cache.enabled"] = "false"
        catalogs = {
            FOLDERS: {"type": "hadoop"},
            CATALOG: {"type": "jdbc", "uri": f"jdbc:sqlite:{self._database}"},
        }
        for name, settings in catalogs.items():
            prefix = f"spark.sql.catalog.{name}"
            spark.SETTINGS[prefix] = "org.apache.iceberg.spark.SparkCatalog"
            for key, value in (settings | {"warehouse": self.root.as_uri(), "cache-enabled": "false"}).items():
                spark.SETTINGS[f"{prefix}.{key}"] = value


@contextmanager
def opened(root: Path) -> Iterator[Lake]:
    with ExitStack() as servers:
        yield Lake(root, servers)
