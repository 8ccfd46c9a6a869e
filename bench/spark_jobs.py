"""What Spark does in xlate's place. Each job prints what it took, as JSON.

Usage: spark_jobs.py add-files JARS WAREHOUSE FOLDER PARTITION-COLUMN
       spark_jobs.py rewrite FOLDER FILE...
"""

import json
import os
import re
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from pyspark.sql import SparkSession

SETTINGS = {
    "spark.master": "local[*]",
    "spark.driver.memory": "4g",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
    "spark.ui.enabled": "false",
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "OFF",
}


def start_spark(settings: dict[str, str]) -> SparkSession:
    os.environ["SPARK_LOCAL_IP"] = "127.0.0.1"
    return SparkSession.builder.config(map=dict(SETTINGS | settings)).getOrCreate()


def peak_bytes(spark: SparkSession) -> int:
    """The system does not count Spark's Java into the Python that started it."""
    jvm: Any = spark.sparkContext._jvm
    status = Path(f"/proc/{jvm.java.lang.ProcessHandle.current().pid()}/status").read_text()
    return int(re.findall(r"VmHWM:\s*(\d+) kB", status)[0]) * 1024


def add_files(jars: str, warehouse: str, folder: str, column: str) -> None:
    """Adds a folder of Parquet files to a new Iceberg table."""
    settings = {
        "spark.driver.extraClassPath": f"{jars}/*",
        "spark.sql.extensions": "org.apache.iceberg.spark.extensions.IcebergSparkSessionExtensions",
        "spark.sql.catalog.lake": "org.apache.iceberg.spark.SparkCatalog",
        "spark.sql.catalog.lake.type": "hadoop",
        "spark.sql.catalog.lake.warehouse": warehouse,
    }
    spark = start_spark(settings)
    # One file gives the schema, so that only add_files lists the folder.
    schema = spark.read.option("basePath", folder).parquet(str(next(Path(folder).glob("*=*/*.parquet")))).schema
    spark.sql(f"CREATE TABLE lake.db.t ({schema.toDDL()}) USING iceberg PARTITIONED BY ({column})")
    start = time.monotonic()
    added = spark.sql(f"CALL lake.system.add_files('db.t', '`parquet`.`{folder}`')").collect()[0][0]
    print(json.dumps({"seconds": time.monotonic() - start, "files": added, "peak": peak_bytes(spark)}))
    spark.stop()


def rewrite(folder: str, *files: str) -> None:
    """Rewrites Parquet files with their timestamps in microseconds."""
    spark = start_spark({"spark.sql.parquet.outputTimestampType": "TIMESTAMP_MICROS"})
    # A small job first, so that loading classes counts as start-up.
    spark.read.parquet(files[0]).limit(10_000).write.parquet(f"{folder}/rewritten")
    start = time.monotonic()
    spark.read.parquet(*files).write.mode("overwrite").parquet(f"{folder}/rewritten")
    seconds = time.monotonic() - start
    print(json.dumps({"seconds": seconds, "rows": spark.read.parquet(f"{folder}/rewritten").count()}))
    spark.stop()


if __name__ == "__main__":
    jobs: dict[str, Callable[..., None]] = {"add-files": add_files, "rewrite": rewrite}
    jobs[sys.argv[1]](*sys.argv[2:])
