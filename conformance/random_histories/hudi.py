"""Random Hudi histories."""

from typing import Any, ClassVar

import pyarrow as pa

from harness.readers.base import Reader
from harness.readers.spark import SparkDeltaReader, SparkIcebergReader
from harness.writers.hudi import SparkHudi
from random_histories import sql, values
from random_histories.history import Step


class SparkHudiHistory(sql.SqlHistory[SparkHudi]):
    writer = SparkHudi
    to = "iceberg"
    target_reader: ClassVar[type[Reader]] = SparkIcebergReader
    most_steps = 7

    def create(self) -> None:
        # Spark's Iceberg reader fails on the lists of Hudi's Avro writer: see known_faults.py.
        self.types = [*values.PRIMITIVES, values.STRUCT]
        self.savepoint: str | None = None
        options = {
            "hoodie.parquet.small.file.limit": self.random.choice(["0", "1000000"]),
            "hoodie.datasource.write.hive_style_partitioning": self.random.choice(["true", "false"]),
        }
        if self.random.random() < 0.3:
            self.flags, self.view = ["--merge-on-read", "read-optimized"], "read-optimized"
            options |= {"type": "mor", "hoodie.compact.inline": "true", "hoodie.compact.inline.max.delta.commits": "2"}
        schema = self.new_schema().append(pa.field("p", pa.string()))
        self.t.create(self.random.choice([6, 8, 9]), sql.columns(schema), sql.partitioned_by(["p"]), options)
        self.append()

    def steps(self) -> list[Step]:
        rows: list[Step] = [self.append, self.upsert, self.upsert, self.delete, self.overwrite]
        return [*rows, self.cluster, self.add_column, self.restore, self.restore]

    def row(self, schema: pa.Schema, number: int) -> dict[str, Any]:
        return super().row(schema, number) | {"p": "xyz"[number % 3]}

    def upsert(self) -> None:
        schema = self.schema()
        self.t.sql(f"INSERT INTO $t {sql.select(schema, [self.row(schema, number) for number in self.some_ids()])}")

    def cluster(self) -> None:
        self.t.call("run_clustering")

    def restore(self) -> None:
        """Makes a savepoint, or goes back to the one that there is."""
        if self.savepoint:
            self.t.call("rollback_to_savepoint", f"instant_time => '{self.savepoint}'")
            self.savepoint = None
        else:
            self.savepoint = self.t.last_instant()
            self.t.call("create_savepoint", f"commit_time => '{self.savepoint}'")
            self.upsert()


class SparkHudiToDeltaHistory(SparkHudiHistory):
    to = "delta"
    target_reader = SparkDeltaReader
    target_in_source = True
