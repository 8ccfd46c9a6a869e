"""The tables that the benchmark generates are what they claim to be."""

import re
import subprocess
from pathlib import Path

import pytest

from harness.paths import REPOSITORY
from harness.readers.base import Query, Reader
from harness.readers.deltars import DeltaRsReader
from harness.readers.pyiceberg import PyIcebergReader
from harness.readers.spark import SparkHudiReader

COMMITS = 12
FILES = 2
ROWS_PER_FILE = 16
COLUMNS = 21


def generate(
    folder: Path, table_format: str, commits: int = COMMITS, files: int = FILES, churn: bool = True
) -> dict[str, int]:
    """Writes appends, and with churn deletes and compactions too. Returns the generator's summary."""
    flags = ["-format", table_format, "-commits", str(commits), "-files", str(files), f"-churn={churn}"]
    command = ["go", "run", "./internal/synth/generate", *flags, str(folder)]
    done = subprocess.run(command, cwd=REPOSITORY, stdout=subprocess.PIPE, text=True, check=True)
    return {name: int(value) for name, value in re.findall(r"(\w+):(\d+)", done.stdout)}


@pytest.mark.parametrize("table_format", ["delta", "iceberg", "hudi"])
def test_generated_table(table_format: str, tmp_path: Path) -> None:
    summary = generate(tmp_path, table_format)
    reader = open_table(tmp_path, table_format)
    history = reader.history()
    assert len(history) == COMMITS
    first, head = reader.read(Query(version=history[0].id)), reader.read(Query())
    assert len(first.rows) == FILES * ROWS_PER_FILE
    assert len(head.rows) == summary["LiveRows"]
    assert sum(int(row["id"]) for row in head.rows) == summary["IDSum"]
    assert all(len(row) == COLUMNS for row in head.rows)


def open_table(folder: Path, table_format: str) -> Reader:
    if table_format == "delta":
        return DeltaRsReader(str(folder))
    if table_format == "iceberg":
        return PyIcebergReader(str(max(folder.glob("metadata/*.metadata.json"))))
    return SparkHudiReader(str(folder))
