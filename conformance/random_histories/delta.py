"""Random Delta histories."""

import pyarrow as pa

from harness.readers.deltars import DeltaRsReader
from harness.readers.pyiceberg import PyIcebergReader
from harness.readers.spark import SparkIcebergReader
from harness.writers.delta import DeltaRs, SparkDelta
from random_histories import sql, values
from random_histories.history import History, Step


class DeltaRsHistory(History[DeltaRs]):
    writer = DeltaRs
    to = "iceberg"
    target_reader = PyIcebergReader
    round_trip_reader = DeltaRsReader

    def create(self) -> None:
        # PyIceberg cannot read the strings of a file that delta-rs has rewritten: see known_faults.py.
        self.rewrites = self.random.random() < 0.7
        if self.rewrites:
            self.types = [type_ for type_ in self.types if type_ not in (pa.string(), values.MAP)]
        self.oldest_whole = 0
        schema = self.new_schema()
        settings = {"delta.logRetentionDuration": "interval 0 seconds", "delta.enableExpiredLogCleanup": "false"}
        self.t.write(self.new_batch(schema), partition_by=self.partition_columns(schema), configuration=settings)

    def steps(self) -> list[Step]:
        writes: list[Step] = [self.append, self.append, self.overwrite, self.add_column, self.replace, self.restore]
        rewrites: list[Step] = [self.delete, self.delete, self.update, self.compact] if self.rewrites else []
        return [*writes, *rewrites, self.checkpoint, self.clean_log, self.vacuum]

    def schema(self) -> pa.Schema:
        return pa.schema(self.t.table.schema().to_arrow())

    def append(self) -> None:
        self.t.write(self.new_batch(self.schema()))

    def overwrite(self) -> None:
        self.t.write(self.new_batch(self.schema()), mode="overwrite")

    def add_column(self) -> bool:
        if name := self.free_name():
            schema = self.schema().append(pa.field(name, self.random.choice(self.types)))
            self.t.write(self.new_batch(schema), schema_mode="merge")
        return name is not None

    def replace(self) -> None:
        schema = self.new_schema()
        partition_by = self.partition_columns(schema)
        self.t.write(self.new_batch(schema), mode="overwrite", schema_mode="overwrite", partition_by=partition_by)

    def delete(self) -> None:
        self.t.table.delete(self.some_rows())

    def update(self) -> None:
        self.t.table.update({"id": "-id"}, predicate=self.some_rows())

    def compact(self) -> None:
        self.t.table.optimize.compact()

    def restore(self) -> bool:
        table = self.t.table
        if (version := self.pick(list(range(self.oldest_whole, table.version())))) is not None:
            table.restore(version)
        return version is not None

    def checkpoint(self) -> None:
        self.t.table.create_checkpoint()

    def clean_log(self) -> None:
        self.checkpoint()
        self.t.table.cleanup_metadata()
        self.oldest_whole = self.t.table.version()

    def vacuum(self) -> None:
        self.oldest_whole = self.t.table.version()
        self.t.table.vacuum(retention_hours=0, dry_run=False, enforce_retention_duration=False)


class SparkDeltaHistory(sql.SqlHistory[SparkDelta]):
    writer = SparkDelta
    to = "iceberg"
    target_reader = SparkIcebergReader
    most_steps = 8

    def create(self) -> None:
        # Spark's Iceberg reader fails on column-mapped lists and maps of primitives: see known_faults.py.
        self.types = [*values.PRIMITIVES, values.STRUCT, values.STRUCT]
        self.flags = ["--iceberg-version", self.random.choice("23")]
        properties = {
            "delta.columnMapping.mode": self.random.choice(["name", "id"]),
            "delta.enableDeletionVectors": "true",
            "delta.enableTypeWidening": "true",
            "delta.checkpointInterval": "4",
            "delta.checkpointPolicy": self.random.choice(["classic", "v2"]),
        }
        schema = self.new_schema()
        self.t.create(sql.columns(schema), sql.partitioned_by(self.partition_columns(schema)[:1]), properties)
        self.append()

    def steps(self) -> list[Step]:
        rows: list[Step] = [self.append, self.append, self.delete, self.delete, self.update, self.compact, self.restore]
        return [*rows, self.add_column, self.drop_column, self.rename_column, self.widen_column, self.change_struct]

    def fixed_columns(self) -> list[str]:
        return list(self.t.sql("DESCRIBE DETAIL $t")[0].partitionColumns)

    def compact(self) -> None:
        self.t.sql("OPTIMIZE $t")

    def restore(self) -> None:
        version = self.random.randint(1, int(DeltaRsReader(str(self.t.location)).history()[-1].id))
        self.t.sql(f"RESTORE TABLE $t TO VERSION AS OF {version}")
