"""Data files that a table did not write, and so did not name."""

from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from harness import spark
from maintenance.tables import Iceberg


def write_file(file: Path, **columns: list[Any]) -> Path:
    file.parent.mkdir(parents=True, exist_ok=True)
    with file.open("wb") as output:
        pq.write_table(pa.table(columns), output)
    return file


def add_to_iceberg(table: Iceberg, partitions: dict[Path, str]) -> None:
    """Appends files, each to its partition if any, under the paths that Spark's add_files would record."""
    jvm: Any = spark.session().sparkContext._jvm
    iceberg = jvm.org.apache.iceberg
    target = table.java_table()
    mapping = iceberg.mapping.NameMappingParser.toJson(iceberg.mapping.MappingUtil.create(target.schema()))
    target.updateProperties().set("schema.name-mapping.default", mapping).commit()
    append = target.newAppend()
    for file, partition in partitions.items():
        with file.open("rb") as content:
            rows = pq.read_metadata(content).num_rows
        entry = iceberg.DataFiles.builder(target.spec())
        entry.withPath(f"file:{file}").withFileSizeInBytes(file.stat().st_size).withRecordCount(rows)
        if partition:
            entry.withPartitionPath(partition)
        append.appendFile(entry.build())
    append.commit()
