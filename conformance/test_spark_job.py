"""deploy/spark_job.py says why a shard did not run, and exits as xlate did."""

import os
import subprocess
import sys

import pytest

from harness.paths import REPOSITORY
from harness.spark import ENVIRONMENT

LOCAL = "--master local[1] --conf spark.ui.enabled=false --conf spark.driver.bindAddress=127.0.0.1 pyspark-shell"


@pytest.mark.parametrize("arguments", [["--config", "{}/absent.yaml", "--out", "{}/plans"], ["--no-such-flag"]])
def test_an_error_is_not_taken_for_a_report(arguments, xlate, tmp_path):
    command = ["plan", *[argument.format(tmp_path) for argument in arguments]]
    alone = xlate.run(*command, "--shard", "0/1", "--output", "json", exits=(1, 2))

    job = [sys.executable, REPOSITORY / "deploy/spark_job.py", "--shards", "1", "--xlate", xlate.binary, *command]
    environment = os.environ | ENVIRONMENT | {"PYSPARK_SUBMIT_ARGS": LOCAL}
    done = subprocess.run(job, env=environment, cwd=tmp_path, capture_output=True, text=True, timeout=600, check=False)

    assert done.stdout == f"shard 0/1 did not run: {alone.stderr.strip()}\n0 tables: none ran.\n", done.stderr[-2000:]
    assert done.returncode == alone.returncode
