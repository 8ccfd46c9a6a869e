"""Random Iceberg histories."""

import pyarrow as pa
from pyiceberg.io.pyarrow import _ConvertToIcebergWithoutIDs, visit_pyarrow
from pyiceberg.schema import Schema
from pyiceberg.types import IcebergType

from harness.readers.deltars import DeltaRsReader
from harness.readers.pyiceberg import PyIcebergReader
from harness.readers.spark import SparkDeltaReader
from harness.writers.iceberg import PyIceberg, SparkIceberg
from random_histories import sql, values
from random_histories.history import History, Step


def _iceberg_type(type_: pa.DataType) -> IcebergType:
    schema = visit_pyarrow(pa.schema({"column": type_}), _ConvertToIcebergWithoutIDs())
    assert isinstance(schema, Schema)
    return schema.fields[0].field_type


class PyIcebergHistory(History[PyIceberg]):
    """Widens no column, because delta-rs refuses the feature."""

    writer = PyIceberg
    to = "delta"
    target_reader = DeltaRsReader
    round_trip_reader = PyIcebergReader

    def create(self) -> None:
        self.flags = self.random.choice([[], ["--column-mapping", "id"]])
        self.t.create(self.random.choice([1, 2, 2]), self.new_schema())
        if self.coin():
            self.add_partition_field()
        self.append()

    def steps(self) -> list[Step]:
        rows: list[Step] = [self.append] * 4 + [self.delete, self.delete, self.overwrite, self.roll_back, self.expire]
        columns: list[Step] = [self.add_column, self.drop_column, self.rename_column, self.move_column]
        return [*rows, *columns, self.add_partition_field, self.drop_partition_field]

    def schema(self) -> pa.Schema:
        return self.t.table.schema().as_arrow()

    def can_return(self) -> bool:
        """Without column mapping, Delta takes two columns of one name for one, which can get only one id back."""
        schemas = self.t.table.schemas().values()
        columns = {(field.name, field.field_id) for schema in schemas for field in schema.fields}
        return bool(self.flags) or len(columns) == len(dict(columns))

    def ever_partitioned_by(self, field: pa.Field) -> bool:
        number = self.t.table.schema().find_field(field.name).field_id
        return any(part.source_id == number for spec in self.t.table.specs().values() for part in spec.fields)

    def append(self) -> None:
        self.t.table.append(self.new_batch(self.schema()))

    def overwrite(self) -> None:
        self.t.table.overwrite(self.new_batch(self.schema()))

    def delete(self) -> None:
        self.t.table.delete(self.some_rows())

    def add_column(self) -> bool:
        if name := self.free_name():
            self.t.table.update_schema().add_column(name, _iceberg_type(self.random.choice(self.types))).commit()
        return name is not None

    def drop_column(self) -> bool:
        if field := self.column(lambda field: not self.ever_partitioned_by(field)):
            self.t.table.update_schema().delete_column(field.name).commit()
        return field is not None

    def rename_column(self) -> bool:
        field, name = self.column(), self.free_name()
        if field and name:
            self.t.table.update_schema().rename_column(field.name, name).commit()
        return bool(field and name)

    def move_column(self) -> bool:
        if field := self.column():
            self.t.table.update_schema().move_first(field.name).commit()
        return field is not None

    def add_partition_field(self) -> bool:
        types = [*values.PARTITION_TYPES, pa.large_string()]
        if field := self.column(lambda field: field.type in types and not self.ever_partitioned_by(field)):
            name = f"part_{len(self.t.table.specs())}"
            self.t.table.update_spec().add_field(field.name, "identity", name).commit()
        return field is not None

    def drop_partition_field(self) -> bool:
        if field := self.pick([field for field in self.t.table.spec().fields if str(field.transform) != "void"]):
            self.t.table.update_spec().remove_field(field.name).commit()
        return field is not None

    def past_snapshot(self) -> int | None:
        head = self.t.table.metadata.current_snapshot_id
        return self.pick([past.snapshot_id for past in self.t.table.snapshots() if past.snapshot_id != head])

    def roll_back(self) -> bool:
        if snapshot := self.past_snapshot():
            self.t.table.manage_snapshots().set_current_snapshot(snapshot).commit()
        return snapshot is not None

    def expire(self) -> bool:
        if snapshot := self.past_snapshot():
            self.t.table.maintenance.expire_snapshots().by_id(snapshot).commit()
        return snapshot is not None


class SparkIcebergHistory(sql.SqlHistory[SparkIceberg]):
    writer = SparkIceberg
    to = "delta"
    target_reader = SparkDeltaReader

    def create(self) -> None:
        self.flags = self.random.choice([[], ["--column-mapping", "id"]])
        properties = {f"write.{operation}.mode": "merge-on-read" for operation in ("delete", "update")}
        properties["write.delete.granularity"] = self.random.choice(["file", "partition"])
        self.t.create(self.random.choice([2, 3]), sql.columns(self.new_schema()), properties=properties)
        if self.coin():
            self.add_partition_field()
        self.append()

    def steps(self) -> list[Step]:
        rows: list[Step] = [self.append] * 3 + [self.delete, self.delete, self.update, self.compact, self.roll_back]
        columns: list[Step] = [self.add_column, self.drop_column, self.rename_column, self.widen_column]
        return [*rows, *columns, self.change_struct, self.add_partition_field, self.drop_partition_field, self.expire]

    def fixed_columns(self) -> list[str]:
        table = self.t.java_table()
        sources = [field.sourceId() for spec in table.specs().values() for field in spec.fields()]
        return [table.schema().findColumnName(source) for source in sources]

    def add_partition_field(self) -> bool:
        fixed = self.fixed_columns()
        if field := self.column(lambda field: field.type in values.PARTITION_TYPES and field.name not in fixed):
            terms = [field.name] * 2 + ([] if field.type == pa.bool_() else [f"bucket(2, {field.name})"])
            terms += [f"month({field.name})"] if pa.types.is_temporal(field.type) else []
            self.t.alter(f"ADD PARTITION FIELD {self.pick(terms)} AS part_{len(self.t.java_table().specs())}")
        return field is not None

    def drop_partition_field(self) -> bool:
        if name := self.pick([field.name() for field in self.t.java_table().spec().fields()]):
            self.t.alter(f"DROP PARTITION FIELD {name}")
        return name is not None

    def compact(self) -> None:
        self.t.call("rewrite_data_files", "options => map('rewrite-all', 'true')")

    def roll_back(self) -> bool:
        if snapshot := self.pick([entry.snapshotId() for entry in self.t.java_table().history()][:-1]):
            self.t.call("set_current_snapshot", f"snapshot_id => {snapshot}")
        return snapshot is not None

    def expire(self) -> None:
        self.t.java_table().expireSnapshots().expireOlderThan(2**62).retainLast(self.random.randint(2, 4)).commit()
