"""Makes a table old. Clean-ups go by the times in its metadata and by those of its files, so both move."""

import json
import os
import time
from pathlib import Path

from harness import spark
from harness.xlate import Document
from maintenance.tables import DAY, Delta, Iceberg

FILE_AGE_DAYS = 90


def _millis_ago(days: int) -> int:
    return int((time.time() - days * DAY) * 1000)


def _date(file: Path, millis: int) -> None:
    os.utime(file, ns=(millis * 1_000_000, millis * 1_000_000))


def replace_text(file: Path, text: str) -> None:
    file.write_text(text)
    # Hadoop refuses a file that contradicts its hidden checksum.
    file.with_name(f".{file.name}.crc").unlink(missing_ok=True)


def age_files(folder: Path) -> None:
    """Puts every file past every retention, but for Delta's commits and checkpoints, whose times date the versions."""
    for file in folder.rglob("*"):
        if not (file.parent.name == "_delta_log" and file.name[0].isdigit()):
            _date(file, _millis_ago(FILE_AGE_DAYS))


def _actions(commit: Path) -> list[Document]:
    return [json.loads(line) for line in commit.read_text().splitlines()]


def date_last_commit(table: Delta, days: int) -> None:
    """Moves the times inside the commit. It comes before any checkpoint, which copies the tombstones."""
    commit = max(table.folder.glob("_delta_log/*.json"))
    actions = _actions(commit)
    for action in actions:
        if "remove" in action:
            action["remove"]["deletionTimestamp"] = _millis_ago(days)
        if "commitInfo" in action:
            action["commitInfo"]["timestamp"] = _millis_ago(days)
    replace_text(commit, "".join(json.dumps(action, ensure_ascii=False) + "\n" for action in actions))
    spark.forget_tables()


def date_log_files(table: Delta) -> None:
    """Gives each version's files its commit's time. It comes last, or a checkpoint would clean the log up."""
    for commit in table.folder.glob("_delta_log/*.json"):
        info = next(action["commitInfo"] for action in _actions(commit) if "commitInfo" in action)
        for file in commit.parent.glob(f"{commit.stem}.*"):
            _date(file, info["timestamp"])
    spark.forget_tables()


def date_snapshots(table: Iceberg, days: list[int]) -> None:
    file = table.metadata_file()
    metadata = json.loads(file.read_text())
    times = {entry["snapshot-id"]: _millis_ago(age) for entry, age in zip(metadata["snapshot-log"], days, strict=True)}
    for entry in metadata["snapshot-log"] + metadata["snapshots"]:
        entry["timestamp-ms"] = times[entry["snapshot-id"]]
    replace_text(file, json.dumps(metadata))
