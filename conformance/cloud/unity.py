"""A stand-in for Unity Catalog's Delta API, with enough of it for Spark to create and write managed tables."""

import json
import subprocess
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import pyspark

from harness import java, spark
from harness.paths import ENGINES, PINS

Document = dict[str, Any]

TOKEN = "unity-token"
TABLE_ID = "io.unitycatalog.tableId"
TABLE_ENDPOINT = "GET /v1/catalogs/{catalog}/schemas/{schema}/tables/{table}"
READER_FEATURES = ["catalogManaged", "deletionVectors", "v2Checkpoint", "vacuumProtocolCheck"]


def add_client_to_spark() -> None:
    """Comes before any use of Spark, whose JVM outlives a restart and keeps its first class path."""
    classes = ENGINES / "unity-classes"
    source = PINS / "unity/UCSingleCatalog.java"
    compiled = classes / source.name
    if not compiled.exists() or compiled.read_text() != source.read_text():
        jars = f"{Path(pyspark.__file__).parent}/jars/*:{ENGINES}/spark-jars/*"
        subprocess.run(["javac", "-proc:none", "-cp", jars, "-d", str(classes), str(source)], check=True)
        compiled.write_text(source.read_text())
    spark.SETTINGS["spark.driver.extraClassPath"] += f":{java.classpath('unity')}:{classes}"


def _as_properties(protocol: Document) -> dict[str, str]:
    features = {f"delta.feature.{name}": "supported" for name in protocol["writer-features"]}
    return features | {"delta.minReaderVersion": "3", "delta.minWriterVersion": "7"}


def _error(status: int, kind: str) -> tuple[int, Document]:
    return status, {"error": {"type": kind, "code": status, "message": kind}}


@dataclass
class Table:
    metadata: Document
    commits: list[Document] = field(default_factory=list)
    """The ratified commits that the catalog still holds, newest first."""
    latest: int = 0
    keeps_commits: bool = False
    """The specification lets a server keep the commits that it is told are published."""

    @property
    def folder(self) -> Path:
        return Path(urlsplit(self.metadata["location"]).path)

    def loaded(self) -> tuple[int, Document]:
        return 200, {"metadata": self.metadata, "commits": self.commits, "latest-table-version": self.latest}

    def update(self, request: Document) -> tuple[int, Document]:
        proposed = [update["commit"] for update in request["updates"] if update["action"] == "add-commit"]
        if proposed and proposed[0]["version"] != self.latest + 1:
            return _error(409, "CommitVersionConflictException")
        properties = self.metadata["properties"]
        for update in request["updates"]:
            match update["action"]:
                case "add-commit":
                    self.commits.insert(0, update["commit"])
                    self.latest += 1
                case "set-latest-backfilled-version" if not self.keeps_commits:
                    self.commits = [c for c in self.commits if c["version"] > update["latest-published-version"]]
                case "set-columns":
                    self.metadata["columns"] = update["columns"]
                case "set-properties":
                    properties.update(update["updates"])
                case "remove-properties":
                    for key in update["removals"]:
                        properties.pop(key, None)
                case "set-protocol":
                    properties.update(_as_properties(update["protocol"]))
        return self.loaded()


@dataclass
class Unity:
    """One schema, whose tables lie in a local folder."""

    folder: Path
    uri: str = ""
    tables: dict[str, Table] = field(default_factory=dict)

    def answer(self, method: str, path: str, request: Document) -> tuple[int, Document]:
        match [method, *path.removeprefix("/api/2.1/unity-catalog/").split("/")]:
            case ["GET", "metastore_summary"]:
                return 200, {"metastore_id": str(uuid.UUID(int=1))}
            case ["GET", "delta", "v1", "config"]:
                return 200, {"protocol-version": "1.0", "endpoints": [TABLE_ENDPOINT, f"{TABLE_ENDPOINT}/credentials"]}
            case ["POST", "delta", "v1", "catalogs", _, "schemas", _, "staging-tables"]:
                return self._stage()
            case ["POST", "delta", "v1", "catalogs", _, "schemas", _, "tables"]:
                return self._create(request)
            case [_, "delta", "v1", "catalogs", _, "schemas", _, "tables", name, *_] if name not in self.tables:
                return _error(404, "NoSuchTableException")
            case ["GET", "delta", "v1", "catalogs", _, "schemas", _, "tables", name]:
                return self.tables[name].loaded()
            case ["POST", "delta", "v1", "catalogs", _, "schemas", _, "tables", name]:
                return self.tables[name].update(request)
            case ["POST", "delta", "v1", "catalogs", _, "schemas", _, "tables", _, "metrics"]:
                return 200, {}
        return _error(404, "NotFoundException")

    def _stage(self) -> tuple[int, Document]:
        table_id = str(uuid.uuid4())
        return 200, {
            "table-id": table_id,
            "table-type": "MANAGED",
            "location": (self.folder / table_id).as_uri(),
            "storage-credentials": [],
            "required-protocol": {
                "min-reader-version": 3,
                "min-writer-version": 7,
                "reader-features": READER_FEATURES,
                "writer-features": [*READER_FEATURES, "inCommitTimestamp"],
            },
            "required-properties": {
                "delta.checkpointPolicy": "v2",
                "delta.enableDeletionVectors": "true",
                "delta.enableInCommitTimestamps": "true",
                TABLE_ID: table_id,
            },
            "suggested-protocol": {
                "reader-features": ["columnMapping"],
                "writer-features": ["columnMapping", "domainMetadata", "rowTracking"],
            },
            "suggested-properties": {
                "delta.columnMapping.mode": "name",
                "delta.enableRowTracking": "true",
                "delta.randomizeFilePrefixes": "true",
            },
        }

    def _create(self, request: Document) -> tuple[int, Document]:
        time = request["last-commit-timestamp-ms"]
        table_id = request["properties"][TABLE_ID]
        metadata = {key: request.get(key) for key in ("table-type", "columns", "partition-columns")} | {
            "etag": "1",
            "table-uuid": table_id,
            "location": (self.folder / table_id).as_uri(),
            "properties": request["properties"] | _as_properties(request["protocol"]),
            "created-time": time,
            "updated-time": time,
            "last-commit-version": 0,
            "last-commit-timestamp-ms": time,
        }
        self.tables[request["name"]] = Table(metadata)
        return self.tables[request["name"]].loaded()


@contextmanager
def running(folder: Path) -> Iterator[Unity]:
    unity = Unity(folder)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or "{}")
            status, answer = _error(401, "NotAuthorizedException")
            if self.headers["Authorization"] == f"Bearer {TOKEN}":
                status, answer = unity.answer(self.command, urlsplit(self.path).path, request)
            body = json.dumps(answer).encode()
            self.send_response(status)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def do_POST(self) -> None:
            self.do_GET()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        unity.uri = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield unity
        finally:
            server.shutdown()
