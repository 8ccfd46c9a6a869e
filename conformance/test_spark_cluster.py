"""deploy/spark_job.py migrates a batch on a standalone cluster that loses a worker midway."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import tarfile
import time
from contextlib import ExitStack
from pathlib import Path

import pyspark
import pytest

from harness.paths import REPOSITORY
from harness.spark import ENVIRONMENT

TABLES, BROKEN, SHARDS = 1000, 10, 8
SPARK = Path(pyspark.__file__).parent
QUICK_JVM = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
# Each task runs xlate through this, so that the test can tell which worker is at work.
LOGGING_XLATE = """#!/bin/sh
echo "$WORKER $$ $*" >>'{log}'
exec '{binary}' "$@"
"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return str(probe.getsockname()[1])


def wait_for(condition, what):
    deadline = time.monotonic() + 600
    while not (result := condition()):
        assert time.monotonic() < deadline, f"waited too long for {what}"
        time.sleep(0.05)
    return result


class Cluster:
    def __init__(self, folder, stack):
        self.folder, self.stack, port = folder, stack, free_port()
        self.url = f"spark://127.0.0.1:{port}"
        self.daemon("master", "master.Master", "--port", port)
        self.workers = {
            name: self.daemon(name, "worker.Worker", "-c", "1", "-m", "1g", "-d", folder / name, self.url)
            for name in ("first", "second")
        }
        wait_for(lambda: all("Successfully registered" in self.log(name) for name in self.workers), "the workers")

    def start(self, name, program, *arguments):
        environment = os.environ | ENVIRONMENT | {"SPARK_HOME": str(SPARK), "WORKER": name}
        environment |= {"SPARK_DAEMON_JAVA_OPTS": f"{QUICK_JVM} -Dspark.master.rest.enabled=false"}
        with (self.folder / f"{name}.log").open("w") as log:
            command = [SPARK / "bin" / program, *arguments]
            process = subprocess.Popen(command, env=environment, stdout=log, stderr=log, cwd=self.folder)
        self.stack.callback(process.wait)
        self.stack.callback(process.terminate)
        return process

    def daemon(self, name, role, *arguments):
        listen = ["--host", "127.0.0.1", "--webui-port", free_port()]
        return self.start(name, "spark-class", f"org.apache.spark.deploy.{role}", *listen, *arguments)

    def submit(self, name, files, *command):
        settings = {
            "spark.driver.host": "127.0.0.1",
            "spark.driver.bindAddress": "127.0.0.1",
            "spark.driver.extraJavaOptions": QUICK_JVM,
            "spark.executor.extraJavaOptions": QUICK_JVM,
            "spark.ui.enabled": "false",
            "spark.pyspark.python": sys.executable,
            # Tasks start only once both workers have an executor.
            "spark.cores.max": "2",
            "spark.scheduler.minRegisteredResourcesRatio": "1",
            "spark.scheduler.maxRegisteredResourcesWaitingTime": "300s",
        }
        options = ["--master", self.url, "--files", ",".join(map(str, files))]
        options += [word for key, value in settings.items() for word in ("--conf", f"{key}={value}")]
        job = [REPOSITORY / "deploy" / "spark_job.py", "--shards", str(SHARDS), *command]
        return self.start(name, "spark-submit", *options, *job)

    def log(self, name):
        return (self.folder / f"{name}.log").read_text()

    def summary(self, name, job):
        exit_code = job.wait(timeout=1200)
        lines = [line for line in self.log(name).splitlines() if line.startswith(f"{TABLES} tables: ")]
        assert lines, self.log(name)[-4000:]
        return exit_code, lines[0].removeprefix(f"{TABLES} tables: ")


@pytest.fixture
def cluster(tmp_path):
    with ExitStack() as stack:
        yield Cluster(tmp_path, stack)


@pytest.fixture
def lake(tmp_path):
    lake = tmp_path / "lake"
    with tarfile.open(REPOSITORY / "fixtures" / "delta" / "orders.tar.gz") as archive:
        archive.extractall(tmp_path / "orders", filter="data")
    for number in range(TABLES):
        table = shutil.copytree(tmp_path / "orders", lake / f"t{number:04}")
        if number < BROKEN:
            max(table.glob("_delta_log/*.json")).write_text('{"add": {"path"')
    return lake


def targets_of(xlate, plans, shard):
    shown = xlate.json("show", plans, "--shard", shard, exits=(0, 1))
    return [Path(table["target"].removeprefix("iceberg:")) for table in shown["tables"] if "target" in table]


def first_apply(tasks, worker):
    """Returns the process id and the shard of a worker's first apply, once there is one."""
    for words in map(str.split, tasks.read_text().splitlines()):
        if words[0] == worker and words[2] == "apply":
            return int(words[1]), words[words.index("--shard") + 1]
    return None


def test_batch_survives_the_loss_of_a_worker(xlate, lake, cluster, tmp_path):
    config, plans, tasks, wrapper = (tmp_path / name for name in ("tables.yaml", "plans", "tasks.txt", "xlate"))
    wrapper.write_text(LOGGING_XLATE.format(log=tasks, binary=xlate.binary))
    xlate.run("discover", lake, "--out", config)
    good = TABLES - BROKEN

    job = cluster.submit("plan", [wrapper, config], "plan", "--config", config.name, "--out", plans)
    assert cluster.summary("plan", job) == (1, f"{BROKEN} failed, {good} ready.")

    shards = {f"{index}/{SHARDS}": targets_of(xlate, plans, f"{index}/{SHARDS}") for index in range(SHARDS)}
    job = cluster.submit("apply", [wrapper], "apply", plans)
    task, shard = wait_for(lambda: first_apply(tasks, "second"), "a task on the second worker")
    targets = shards[shard]
    wait_for(lambda: any(target.exists() for target in targets), "the task's first write")
    # The worker and its task end at once, as they would with their machine.
    os.kill(cluster.workers["second"].pid, signal.SIGKILL)
    os.kill(task, signal.SIGKILL)
    assert not all((target / "metadata" / "version-hint.text").exists() for target in targets), "the task had ended"

    exit_code, summary = cluster.summary("apply", job)
    counts = {status: int(count) for count, status in map(str.split, summary.rstrip(".").split(", "))}
    assert (exit_code, counts["failed"], counts["applied"] + counts.get("current", 0)) == (1, BROKEN, good)
    assert tasks.read_text().count(f"apply {plans} --shard {shard} ") > 1, "the lost shard did not run again"

    # Unsharded, so that a table that no shard took would show.
    verified = xlate.json("verify", "--plan", plans, exits=(1,))
    assert verified["counts"] == {"failed": BROKEN, "identical": good}

    before = {file: file.stat().st_mtime_ns for file in lake.rglob("*")}
    rerun = xlate.json("apply", plans, exits=(1,))
    assert rerun["counts"] == {"failed": BROKEN, "current": good}
    assert {file: file.stat().st_mtime_ns for file in lake.rglob("*")} == before
