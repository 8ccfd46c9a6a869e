"""A one-node Trino on loopback, with the catalogs "iceberg" and "delta". It is installed on first use."""

import json
import shutil
import socket
import subprocess
import tempfile
import time
import urllib.request
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from harness import java
from harness.paths import ENGINES, PINS

START_SECONDS = 900
HEADERS = {
    "X-Trino-User": "conformance",
    "X-Trino-Time-Zone": "UTC",
    "X-Trino-Client-Capabilities": "PARAMETRIC_DATETIME",
}
DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))

Execute = Callable[[str], list[list[Any]]]
Catalogs = dict[str, dict[str, object]]


class QueryError(Exception):
    """Trino refused a statement, or failed while running it."""


@contextmanager
def running(catalogs: Catalogs | None = None, drivers: Sequence[Path] = ()) -> Iterator[Execute]:
    """Starts Trino, and gives a function that runs one statement.

    Catalogs add to the two usual ones or replace them. Drivers are jars for Iceberg's JDBC catalog.
    """
    home = _installed()
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        _link_plugins(folder, home, drivers)
        _configure(folder, port, catalogs or {})
        options = ["-Xmx3g", "-XX:TieredStopAtLevel=1", "-Dconfig=etc/config.properties"]
        command = [java.newer(), *options, "-cp", f"{home}/lib/*", "io.trino.server.TrinoServer"]
        log = folder / "server.log"
        with log.open("w") as output, subprocess.Popen(command, cwd=folder, stdout=output, stderr=output) as server:
            try:
                deadline = time.monotonic() + START_SECONDS
                while "SERVER STARTED" not in log.read_text() or not _takes_work(port):
                    if server.poll() is not None or time.monotonic() > deadline:
                        raise RuntimeError(f"Trino did not start:\n{log.read_text()[-3000:]}")
                    time.sleep(1)
                yield partial(_execute_once_scheduled, port)
            finally:
                server.kill()


def _takes_work(port: int) -> bool:
    """A server that has started still fails queries until it has discovered its own node."""
    try:
        return bool(_execute(port, "SELECT 1 FROM system.runtime.nodes WHERE state = 'active'"))
    except QueryError:
        return False


def _execute_once_scheduled(port: int, statement: str) -> list[list[Any]]:
    """The first statement on a catalog can still find no node, just after the start."""
    deadline = time.monotonic() + START_SECONDS
    while True:
        try:
            return _execute(port, statement)
        except QueryError as error:
            if "No nodes available" not in str(error) or time.monotonic() > deadline:
                raise
        time.sleep(1)


def _execute(port: int, statement: str) -> list[list[Any]]:
    rows: list[list[Any]] = []
    request = urllib.request.Request(f"http://127.0.0.1:{port}/v1/statement", statement.encode(), HEADERS)
    while True:
        with DIRECT.open(request, timeout=300) as response:
            page = json.load(response)
        if "error" in page:
            causes, cause = [], page["error"]["failureInfo"]
            while cause:
                causes.append(cause.get("message", cause["type"]))
                cause = cause.get("cause")
            raise QueryError(": ".join(causes))
        rows += page.get("data", [])
        if "nextUri" not in page:
            return rows
        request = urllib.request.Request(page["nextUri"], headers=HEADERS)


def _installed() -> Path:
    artifact = (PINS / "trino/server.txt").read_text().strip()
    home = ENGINES / "-".join(artifact.split(":")[1:3])
    if not home.exists():
        with tempfile.TemporaryDirectory(dir=ENGINES) as scratch:
            fetch = ["mvn", "-q", "-B", "dependency:copy", f"-Dartifact={artifact}", f"-DoutputDirectory={scratch}"]
            subprocess.run(fetch, cwd=scratch, check=True)
            subprocess.run(["tar", "-xzf", f"{home.name}.tar.gz"], cwd=scratch, check=True)
            shutil.move(Path(scratch, home.name), home)
    return home


def _link_plugins(folder: Path, home: Path, drivers: Sequence[Path]) -> None:
    (folder / "plugin/iceberg").mkdir(parents=True)
    (folder / "plugin/delta-lake").symlink_to(home / "plugin/delta-lake")
    for file in [*(home / "plugin/iceberg").iterdir(), *drivers]:
        (folder / "plugin/iceberg" / file.name).symlink_to(file)


def _configure(folder: Path, port: int, catalogs: Catalogs) -> None:
    (folder / "etc/catalog").mkdir(parents=True)
    files: dict[str, dict[str, object]] = {
        "config": {
            "coordinator": "true",
            "node.environment": "test",
            "node.bind-ip": "127.0.0.1",
            "node.internal-address": "127.0.0.1",
            "http-server.http.port": port,
            "discovery.uri": f"http://127.0.0.1:{port}",
            "plugin.dir": folder / "plugin",
        },
        "catalog/iceberg": {
            "connector.name": "iceberg",
            "iceberg.catalog.type": "TESTING_FILE_METASTORE",
            "iceberg.register-table-procedure.enabled": "true",
            "hive.metastore.catalog.dir": f"file://{folder}/iceberg",
            "fs.hadoop.enabled": "true",
        },
        "catalog/delta": {
            "connector.name": "delta_lake",
            "hive.metastore": "file",
            "delta.register-table-procedure.enabled": "true",
            "hive.metastore.catalog.dir": f"file://{folder}/delta",
            "fs.hadoop.enabled": "true",
        },
    }
    files |= {f"catalog/{name}": settings for name, settings in catalogs.items()}
    for name, settings in files.items():
        (folder / f"etc/{name}.properties").write_text("".join(f"{key}={value}\n" for key, value in settings.items()))
