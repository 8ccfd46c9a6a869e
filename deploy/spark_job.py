"""Runs one xlate batch command on a Spark cluster, as a task for each shard.

    spark-submit --files xlate,tables.yaml spark_job.py --shards 32 plan --config tables.yaml --out s3://ops/plans
    spark-submit --files xlate spark_job.py --shards 32 apply s3://ops/plans
    spark-submit --files xlate spark_job.py --shards 32 verify --plan s3://ops/plans
    spark-submit --files xlate spark_job.py --shards 32 plan --revert s3://ops/plans --out s3://ops/undo

Every executor must reach the tables and the folder of plans. Spark runs a lost task again, which is safe: a rerun does
only what is left. The exit code is the one that xlate would give for the whole batch.
"""

from __future__ import annotations

import argparse
import json
import subprocess
import sys
import uuid
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from pyspark import SparkFiles
from pyspark.sql import SparkSession

EXITS_GRAVEST_FIRST = (2, 1, 5, 4, 3, 6, 0)


@dataclass(frozen=True)
class Outcome:
    exit_code: int
    counts: dict[str, int]
    problems: list[str]


def run_shard(xlate: str, command: list[str], shard: str) -> Outcome:
    shipped = Path(SparkFiles.getRootDirectory()).resolve()  # on a standalone cluster it is "."
    binary = shipped / xlate if (shipped / xlate).exists() else xlate
    done = subprocess.run(
        [binary, *command, "--shard", shard, "--output", "json"],
        cwd=shipped,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        check=False,
    )
    if done.returncode not in EXITS_GRAVEST_FIRST:
        # It was interrupted or killed. Raising makes Spark try again.
        raise RuntimeError(f"shard {shard} ended with {done.returncode}: {done.stderr}")
    report = json.loads(done.stdout) if done.stdout.startswith("{") else {}
    if "tables" not in report:
        # An error's document has the same words as stderr.
        return Outcome(done.returncode or 1, {}, [f"shard {shard} did not run: {done.stderr.strip()}"])
    problems = [f"{t['status']}: {t['source']!r}: {t['detail']!r}" for t in report["tables"] if "detail" in t]
    return Outcome(done.returncode, report["counts"], problems)


def summarise(outcomes: list[Outcome]) -> str:
    counts: Counter[str] = Counter()
    for outcome in outcomes:
        counts.update(outcome.counts)
    tally = ", ".join(f"{count} {status}" for status, count in sorted(counts.items()))
    problems = sorted(problem for outcome in outcomes for problem in outcome.problems)
    return "\n".join([*problems, f"{sum(counts.values())} tables: {tally or 'none ran'}."])


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--shards", type=int, required=True, help="how many tasks; a few for each executor")
    parser.add_argument("--xlate", default="xlate", help="the binary: a name given to --files, or one on the executors")
    parser.add_argument("command", choices=["plan", "apply", "verify"])
    parser.add_argument("arguments", nargs=argparse.REMAINDER, help="its own, but for --shard, --round and --output")
    given = parser.parse_args()
    shards, xlate, command = given.shards, given.xlate, [given.command, *given.arguments]
    if shards < 1:
        parser.error("--shards must be 1 or more")

    with SparkSession.builder.appName(f"xlate {given.command}").getOrCreate() as spark:
        if given.command == "plan":
            # One name for all shards, so that a task that Spark runs twice does not start another round.
            command.insert(1, f"--round={uuid.uuid4()}")
        tasks = spark.sparkContext.parallelize(range(shards), shards)
        outcomes = tasks.map(lambda index: run_shard(xlate, command, f"{index}/{shards}")).collect()
    print(summarise(outcomes))
    return min((outcome.exit_code for outcome in outcomes), key=EXITS_GRAVEST_FIRST.index)


if __name__ == "__main__":
    sys.exit(main())
