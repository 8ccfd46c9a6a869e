"""The suite's own checks can fail: each is shown a table with one planted fault."""

import json
import os

import pytest

from harness import archive, compare, selection, staging, tables
from harness.readers.deltars import DeltaRsReader
from harness.readers.spark import SparkDeltaReader

pytestmark = pytest.mark.parametrize(("case", "run"), selection.named_runs(["delta/plain"], []))


def commit_file(case, version):
    return case.location / "_delta_log" / f"{version:020}.json"


def edit(file, old, new):
    text, status = file.read_text(), file.stat()
    assert old in text
    file.write_text(text.replace(old, new))
    os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))


def narrow_a_bound(case):
    edit(commit_file(case, 1), json.dumps('"maxValues":{"id":3')[1:-1], json.dumps('"maxValues":{"id":2')[1:-1])


def lose_a_file(case):
    edit(commit_file(case, 2), '{"add":', '{"ignored":')


def shift_a_time(case):
    time = commit_file(case, 2).stat().st_mtime_ns + 1_000_000
    os.utime(commit_file(case, 2), ns=(time, time))


@pytest.mark.parametrize("reader", [DeltaRsReader, SparkDeltaReader])
@pytest.mark.parametrize(
    ("plant", "symptom"),
    [
        (narrow_a_bound, "filter at version 2 on id = 3"),
        (lose_a_file, "scan of version 2"),
        (shift_a_time, "travel to version 2"),
    ],
)
def test_a_planted_fault_is_found(case, run, table, reader, plant, symptom):
    with tables.workspace(case):
        archive.unpack(table.stages[0], case.root)
        for checksum in case.root.rglob("*.crc"):
            checksum.unlink()
        plant(case)
        pairs = [compare.Pair(i, v.id, v.content, v.id, v.millis) for i, v in enumerate(table.versions()[1:3])]
        assert symptom in [line.partition(":")[0] for line in compare.differences(reader(str(case.location)), pairs)]


def test_a_changed_source_is_found(case, run, table):
    with tables.workspace(case):
        files = archive.unpack(table.stages[0], case.root)
        with pytest.raises(AssertionError, match="changed"), staging.unchanged(case.root, files):
            narrow_a_bound(case)
