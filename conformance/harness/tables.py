"""Writes the table of a case, records what its own engine reads, and caches both."""

import ast
import fcntl
import hashlib
import inspect
import json
import shutil
import tempfile
import textwrap
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import archive, spark
from harness.case import Case
from harness.paths import PINS, TABLE_CACHE, WAREHOUSE
from harness.readers.base import Failure, Query, Reader
from harness.rows import Content
from harness.times import iso, millis

# Raise this when a change to the harness alters what is written or recorded.
REVISION = 1


@dataclass(frozen=True)
class Version:
    """A version of a source, and what the source's own engine read there."""

    id: str
    millis: int
    content: Content | Failure


@dataclass(frozen=True)
class Written:
    """A case's table in the cache."""

    folder: Path

    @property
    def stages(self) -> list[Path]:
        """Archives of the table at each sync point, and last as the case left it."""
        return sorted(self.folder.glob("stage-*.tar.gz"))

    def record(self, view: str = "snapshot") -> list[dict[str, Any]]:
        return list(json.loads((self.folder / f"{view}.json").read_text()))

    def versions(self, view: str = "snapshot") -> list[Version]:
        return [
            Version(
                v["id"],
                millis(v["time"]),
                Failure(v["unreadable"]) if "unreadable" in v else Content(v["schema"], v["rows"]),
            )
            for v in self.record(view)
        ]


@contextmanager
def workspace(case: Case) -> Iterator[None]:
    """Gives a case its empty folder, locked against other runs. The folder stays for inspection after an error."""
    (WAREHOUSE / ".locks").mkdir(parents=True, exist_ok=True)
    with (WAREHOUSE / ".locks" / case.name.replace("/", "-")).open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        shutil.rmtree(case.root, ignore_errors=True)
        case.root.mkdir(parents=True)
        spark.forget_tables()
        yield
        shutil.rmtree(case.root)


def written(case: Case) -> Written:
    """Returns a case's table, and writes it first unless the cache has it."""
    folder = TABLE_CACHE / f"{case.name}-{_key(case)}"
    if not folder.exists():
        folder.parent.mkdir(parents=True, exist_ok=True)
        with workspace(case), tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            if not folder.exists():
                _write(case, Path(scratch))
                Path(scratch).rename(folder)
    return Written(folder)


def _write(case: Case, folder: Path) -> None:
    def sync() -> None:
        archive.pack(case.root, folder / f"stage-{len(Written(folder).stages):02}.tar.gz")

    writer = case.writer(case.location, sync)
    case.write(writer)
    sync()
    spark.forget_tables()
    for view, reader in (writer.views() | writer.other_views).items():
        (folder / f"{view}.json").write_text(json.dumps(_record(reader)))


def _record(reader: Reader) -> list[dict[str, Any]]:
    commits = reader.history()
    reads = reader.read_all([Query(None if commit.at_head else commit.id) for commit in commits])
    assert isinstance(reads[-1], Content), f"{reader.name} cannot read the head that was written: {reads[-1]}"
    record = []
    for commit, read in zip(commits, reads, strict=True):
        entry: dict[str, Any] = {"id": commit.id, "time": iso(commit.millis).replace("+00:00", "Z")}
        if isinstance(read, Failure):
            entry["unreadable"] = read.message
        else:
            entry |= {"row_count": len(read.rows), "schema": read.schema, "rows": sorted(read.rows, key=json.dumps)}
        record.append(entry)
    return record


def _key(case: Case) -> str:
    pins = [(PINS / name).read_text() for name in ("requirements.txt", "spark-jars.txt")]
    return hashlib.sha256(repr([REVISION, pins, case.subfolder, _source(case.write)]).encode()).hexdigest()[:12]


def _source(function: Callable[..., Any]) -> list[str]:
    """Returns a function's body, with the constants and helpers that it uses, but not its expectations."""
    definition = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    assert isinstance(definition, ast.FunctionDef)
    body = ast.Module(definition.body[1:] if function.__doc__ else definition.body, [])
    parts = [ast.dump(body)]
    for name in sorted({node.id for node in ast.walk(body) if isinstance(node, ast.Name)}):
        used = function.__globals__.get(name)
        if inspect.isfunction(used) and used.__module__.startswith("cases."):
            parts += _source(used)
        elif isinstance(used, str | dict | tuple | list):
            parts.append(repr(used))
    return parts
