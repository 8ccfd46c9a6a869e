"""Eight processes apply one plan at once to a table on a real S3 server."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from pyarrow import fs

from cloud import lake, servers
from harness import archive
from harness.paths import REPOSITORY

RACERS = 8
ROUNDS = 3


def contents(files, folder):
    listed = files.get_file_info(fs.FileSelector(folder, recursive=True))
    return {f.path: files.open_input_stream(f.path, compression=None).read() for f in listed if f.is_file}


def approved(xlate, plan, *arguments):
    xlate.run("plan", *arguments, "--out", plan)
    xlate.accept_all(plan)
    return plan


def race(xlate, plan):
    with ThreadPoolExecutor(RACERS) as pool:
        return list(pool.map(lambda _: xlate.json("apply", plan), range(RACERS)))


@pytest.mark.usefixtures("s3_environment")
@pytest.mark.parametrize(
    ("name", "flags"),
    [
        ("delta/restore", ["--to", "iceberg", "--commit-time", "commit-info"]),
        ("iceberg/position_deletes", ["--to", "delta"]),
        ("hudi/writes_v9", ["--to", "iceberg"]),
    ],
)
def test_each_version_lands_once(name, flags, xlate, s3, tmp_path):
    files, folder = servers.s3_files(s3), f"{servers.BUCKET}/raced_{lake.table_name(name)}"
    for file in archive.unpack(REPOSITORY / f"fixtures/{name}.tar.gz", tmp_path / "table"):
        with files.open_output_stream(f"{folder}/{file.relative_to(tmp_path / 'table')}", compression=None) as copy:
            copy.write(file.read_bytes())
    source = contents(files, folder)
    plan = approved(xlate, tmp_path / "plan.json", f"{name.split('/')[0]}:s3://{folder}", *flags)
    versions = xlate.json("apply", plan)["versions"]
    undisturbed = contents(files, folder)

    for round_ in range(ROUNDS):
        race(xlate, approved(xlate, tmp_path / f"revert-{round_}.json", "--revert", plan))
        assert contents(files, folder) == source
        assert [result["versions"] for result in race(xlate, plan)] == [versions] * RACERS
        assert contents(files, folder) == undisturbed
    assert xlate.json("verify", "--plan", plan, "--depth", "rows")["versions_compared"] == len(versions)
