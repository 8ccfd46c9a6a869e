"""Each way in which Parquet stores a value, and a writer of files that hold them."""

import struct
from dataclasses import dataclass, field
from datetime import UTC, date, datetime, time
from decimal import Decimal
from pathlib import Path
from typing import Any
from uuid import UUID

import pyarrow as pa
import pyarrow.parquet as pq

from harness import rows


@dataclass(frozen=True)
class Annotation:
    """One that PyArrow cannot write, as the numbers that Parquet's Thrift definition gives it."""

    converted: int | None = None
    logical: int | None = None
    scale_and_precision: tuple[int, ...] = ()


@dataclass(frozen=True)
class Form:
    """A column: what the file stores, and the type that the table gives it."""

    stored: pa.DataType
    type: rows.Type
    values: tuple[Any, Any]
    """The least and the greatest. Each file has a null too."""
    iceberg: str = ""
    """Its type in an Iceberg source, if that has a closer one."""
    annotation: Annotation | None = None
    read_as: tuple[Any, Any] | None = None
    """The values that a reader should give, if they are spelled otherwise."""
    claims_bounds: bool = False
    """Whether the source's metadata gives the bounds of this timestamp."""


@dataclass(frozen=True)
class Packing:
    """How one file's pages are written."""

    options: dict[str, Any] = field(default_factory=dict)
    """For PyArrow's writer."""
    encoding: str = ""
    """For every column but the id."""
    map_entries: str = ""
    """The name of a map's repeated group, which PyArrow calls key_value."""
    list_group: str = ""
    """The name of a list's repeated group, which PyArrow calls list."""


INSTANTS = (datetime(1969, 12, 31, 23, 59, 59, 1000, UTC), datetime(2024, 2, 29, 12, 0, 0, 123000, UTC))
FAR_INSTANTS = (datetime(1600, 1, 1, tzinfo=UTC), datetime(9999, 12, 31, tzinfo=UTC))
LOCAL_TIMES = (INSTANTS[0].replace(tzinfo=None), INSTANTS[1].replace(tzinfo=None))
TIMES = (time(0, 0, 1), time(23, 59, 59, 1000))
CENTS = (Decimal("-1.25"), Decimal("300.50"))
TEXTS = ("a", "zé")
BYTES = (b"\x00\x01\x02\x03", b"\xff\xfe\xfd\x00")
INTS = (-(2**31), 2**31 - 1)
UUIDS = (UUID(int=1).bytes, UUID(int=2**126).bytes)
POINTS = (struct.pack("<BIdd", 1, 1, 0, 0), struct.pack("<BIdd", 1, 1, 2, 2))
LIST = {"type": "array", "elementType": "integer", "containsNull": True}
MAP = {"type": "map", "keyType": "string", "valueType": "integer", "valueContainsNull": True}
STRUCT = {"type": "struct", "fields": [{"name": "x", "type": "integer", "nullable": True, "metadata": {}}]}


def _child(name: str, type_: pa.DataType, number: int, nullable: bool = True) -> pa.Field:
    return pa.field(name, type_, nullable, {"PARQUET:field_id": str(number)})


FORMS = {
    "boolean": Form(pa.bool_(), "boolean", (False, True)),
    "int8": Form(pa.int8(), "byte", (-128, 127)),
    "int16": Form(pa.int16(), "short", (-32768, 32767)),
    "int32": Form(pa.int32(), "integer", INTS),
    "int64": Form(pa.int64(), "long", (-(2**62), 2**62)),
    "int32_annotated": Form(pa.int32(), "integer", INTS, annotation=Annotation(17)),
    "int64_annotated": Form(pa.int64(), "long", (-(2**62), 2**62), annotation=Annotation(18)),
    "uint8": Form(pa.uint8(), "short", (0, 255)),
    "uint16": Form(pa.uint16(), "integer", (0, 65535)),
    "uint32": Form(pa.uint32(), "long", (0, 2**32 - 1)),
    "uint64": Form(pa.uint64(), "long", (0, 2**62)),
    "float16": Form(
        pa.binary(2), "float", (b"\x00\x3c", b"\x00\x40"), annotation=Annotation(logical=15), read_as=(1, 2)
    ),
    "float32": Form(pa.float32(), "float", (-1.5, 2.25)),
    "float64": Form(pa.float64(), "double", (-0.1, 1e100)),
    "decimal_int32": Form(pa.decimal128(9, 2), "decimal(9,2)", CENTS),
    "decimal_int64": Form(pa.decimal128(18, 2), "decimal(18,2)", CENTS),
    "decimal_fixed": Form(pa.decimal128(38, 2), "decimal(38,2)", CENTS),
    "decimal_bytes": Form(
        pa.binary(), "decimal(20,2)", (b"\x83", b"\x75\x62"), annotation=Annotation(5, None, (2, 20)), read_as=CENTS
    ),
    "day": Form(pa.date32(), "date", (date(1969, 12, 31), date(2024, 2, 29))),
    "far_day": Form(pa.date32(), "date", (date(1600, 1, 1), date(9999, 12, 31))),
    "time_millis": Form(pa.time32("ms"), "long", TIMES, "time"),
    "time_micros": Form(pa.time64("us"), "long", TIMES, "time"),
    "time_nanos": Form(pa.time64("ns"), "long", TIMES, "time"),
    "instant_millis": Form(pa.timestamp("ms", "UTC"), "timestamp", INSTANTS),
    "instant_micros": Form(pa.timestamp("us", "UTC"), "timestamp", INSTANTS, claims_bounds=True),
    "instant_nanos": Form(pa.timestamp("ns", "UTC"), "timestamp", INSTANTS),
    "far_instant": Form(pa.timestamp("us", "UTC"), "timestamp", FAR_INSTANTS, claims_bounds=True),
    "far_instant_unclaimed": Form(pa.timestamp("us", "UTC"), "timestamp", FAR_INSTANTS),
    "local_millis": Form(pa.timestamp("ms"), "timestamp_ntz", LOCAL_TIMES),
    "local_micros": Form(pa.timestamp("us"), "timestamp_ntz", LOCAL_TIMES),
    "local_nanos": Form(pa.timestamp("ns"), "timestamp_ntz", LOCAL_TIMES),
    "local_as_instant": Form(pa.timestamp("us"), "timestamp", LOCAL_TIMES, read_as=INSTANTS),
    "instant_as_local": Form(pa.timestamp("us", "UTC"), "timestamp_ntz", INSTANTS, read_as=LOCAL_TIMES),
    "interval12": Form(pa.binary(12), "binary", (bytes(12), b"\x01" * 12), annotation=Annotation(21)),
    "text": Form(pa.string(), "string", TEXTS),
    "bare_text": Form(pa.binary(), "string", (b"a", "zé".encode()), read_as=TEXTS),
    "enum_text": Form(pa.binary(), "string", (b"a", "zé".encode()), annotation=Annotation(4, 4), read_as=TEXTS),
    "json_text": Form(pa.json_(), "string", ('{"a":1}', '{"b":[2]}')),
    "bytes": Form(pa.binary(), "binary", BYTES),
    "text_as_bytes": Form(pa.string(), "binary", TEXTS, read_as=(b"a", "zé".encode())),
    "bson_bytes": Form(pa.binary(), "binary", (b"\5\0\0\0\0", b"\10\0\0\0\12a\0\0"), annotation=Annotation(20, 13)),
    "fixed_bytes": Form(pa.binary(4), "binary", BYTES, "fixed[4]"),
    "uuid_bytes": Form(pa.uuid(), "binary", UUIDS, "uuid"),
    "geometry": Form(pa.binary(), "binary", POINTS, annotation=Annotation(logical=17)),
    "geography": Form(pa.binary(), "binary", POINTS, annotation=Annotation(logical=18)),
    "always_null": Form(pa.null(), "integer", (None, None)),
    "int32_as_long": Form(pa.int32(), "long", INTS),
    "float32_as_double": Form(pa.float32(), "double", (-1.5, 2.25)),
    "decimal_widened": Form(pa.decimal128(9, 2), "decimal(20,2)", CENTS),
    "a_list": Form(pa.list_(_child("element", pa.int32(), 101)), LIST, ([], [1, None])),
    "item_list": Form(pa.list_(pa.int32()), LIST, ([], [1, 2])),
    "single_fields": Form(
        pa.list_(pa.field("x", pa.int32())),
        LIST | {"elementType": STRUCT},
        ([0], [1, 2]),
        read_as=([{"x": 0}], [{"x": 1}, {"x": 2}]),
    ),
    "a_map": Form(
        pa.map_(_child("key", pa.string(), 102, False), _child("value", pa.int32(), 103)), MAP, ([], [("k", 1)])
    ),
    "plain_map": Form(pa.map_(pa.string(), pa.int32()), MAP, ([], [("k", 1)])),
    "map_of_lists": Form(pa.map_(pa.string(), pa.list_(pa.int32())), MAP | {"valueType": LIST}, ([], [("k", [1, 2])])),
    "a_struct": Form(pa.struct([_child("x", pa.int32(), 104)]), STRUCT, ({"x": 1}, {"x": 2})),
    "strict_struct": Form(pa.struct([_child("x", pa.int32(), 104, False)]), STRUCT, ({"x": 1}, {"x": 2})),
}


def write(
    path: Path, columns: dict[str, Form], packing: Packing, first_id: int, nulls: bool, numbered: bool
) -> list[rows.Row]:
    """Writes a file whose columns are numbered from 1, starting with "id". Returns the rows to expect."""
    # The greatest values get the least id, and so the first filter: a wrong unit or sign loses that row.
    ids = [first_id + 1, first_id, first_id + 2][: 3 if nulls else 2]
    fields = [_child("id", pa.int32(), 1)]
    fields += [_child(name, form.stored, number) for number, (name, form) in enumerate(columns.items(), 2)]
    if not numbered:
        fields = [column.remove_metadata() for column in fields]
    stored = [ids, *([*form.values, None][: len(ids)] for form in columns.values())]
    options: dict[str, Any] = {"store_schema": False, "store_decimal_as_integer": True}
    if any(form.annotation and form.annotation.scale_and_precision for form in columns.values()):
        options["write_statistics"] = False  # PyArrow would order the numbers as bytes.
    if packing.encoding:
        options |= {"use_dictionary": False, "column_encoding": dict.fromkeys(columns, packing.encoding)}
    pq.write_table(pa.table(stored, pa.schema(fields)), path, **options | packing.options)
    for number, (name, form) in enumerate(columns.items(), 2):
        if form.annotation:
            _annotate(path, name, number, form.annotation)
    if packing.map_entries:
        _rename(path, "key_value", packing.map_entries)
    if packing.list_group:
        _rename(path, "list", packing.list_group)
    read = {"id": ids} | {name: [*(form.read_as or form.values), None] for name, form in columns.items()}
    return [{name: values[row] for name, values in read.items()} for row in range(len(ids))]


def _annotate(path: Path, name: str, number: int, annotation: Annotation) -> None:
    """Edits a column's schema element, which PyArrow ends with its name (field 4) and its id (field 9)."""

    def after_name(fields: dict[int, int]) -> bytes:
        # In Thrift's compact form, a small i32 is the step from the last field, the type 5, and twice the value.
        steps = zip([4, *fields], fields.items(), strict=False)
        return name.encode() + b"".join(bytes([(id_ - last) << 4 | 5, value * 2]) for last, (id_, value) in steps)

    fields = {} if annotation.converted is None else {6: annotation.converted}
    fields |= dict(zip((7, 8), annotation.scale_and_precision, strict=False))
    edited = after_name(fields | {9: number})
    if annotation.logical:
        edited += bytes([0x1C, 0x0C, annotation.logical * 2, 0, 0])  # field 10, a union that holds an empty struct
    assert _edit_footer(path, after_name({9: number}), edited) == 1, f"the schema element of {name} was not found"


def _rename(path: Path, old: str, new: str) -> None:
    """Renames a field in the schema and in each column's path, where a short name follows its length."""
    assert _edit_footer(path, bytes([len(old)]) + old.encode(), bytes([len(new)]) + new.encode()), f"no field is {old}"


def _edit_footer(path: Path, old: bytes, new: bytes) -> int:
    """Returns how many places it changed."""
    data = path.read_bytes()
    start = len(data) - 8 - int.from_bytes(data[-8:-4], "little")
    footer = data[start:-8].replace(old, new)
    path.write_bytes(data[:start] + footer + len(footer).to_bytes(4, "little") + b"PAR1")
    return data[start:-8].count(old)
