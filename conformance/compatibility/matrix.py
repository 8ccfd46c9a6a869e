"""Tables that between them hold every physical type, annotation and encoding of Parquet, in either format."""

import json
import uuid
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

from pyiceberg.catalog.sql import SqlCatalog
from pyiceberg.manifest import DataFile, DataFileContent, FileFormat
from pyiceberg.schema import Schema
from pyiceberg.table.update import AddSchemaUpdate, SetCurrentSchemaUpdate
from pyiceberg.typedef import Record

from compatibility import forms
from compatibility.forms import FORMS, Form, Packing
from harness import rows
from harness.rows import Content


@dataclass(frozen=True)
class Specimen:
    """A table of one file for each packing. Forms share a table when the plan gives them the same features."""

    forms: str
    packings: tuple[Packing, ...] = (Packing(), Packing({"use_dictionary": False}))
    nulls: bool = True
    numbered: bool = True
    """Whether the files have field ids."""
    capitals: bool = False
    """Whether the last file spells the columns' names in capitals."""


INTEGERS = "int8 int16 int32 int64 int32_annotated int64_annotated decimal_int32 decimal_int64 day instant_micros"
SCALARS = f"{INTEGERS} float32 float64 decimal_fixed text bytes"
COLLECTIONS = "a_list a_map a_struct"
INT96 = (Packing({"use_deprecated_int96_timestamps": True}),)
BAGS = (Packing(list_group="bag"), Packing())  # as Hive and Spark's legacy format name a list's repeated group
# A repeated group named array is the element itself, so this is how Avro's writer stores a list of records.
TWO_LEVELS = (Packing({"use_compliant_nested_type": False}, list_group="array"),)
VERSION_2 = {"data_page_version": "2.0"}
USUAL_PACKINGS = (
    Packing({"compression": "snappy"}),
    Packing({"compression": "none", "use_dictionary": False}),
    Packing({"compression": "gzip", "version": "1.0"}),  # PLAIN_DICTIONARY
    Packing({"compression": "zstd", "write_page_index": True, "write_page_checksum": True}),
    Packing({"store_decimal_as_integer": False}),
)

SPECIMENS = {
    "ordinary": Specimen(f"boolean {SCALARS}", USUAL_PACKINGS),
    "collections": Specimen(COLLECTIONS, nulls=False),
    "null-collections": Specimen(COLLECTIONS),
    "required-fields": Specimen("strict_struct"),
    "far-dates": Specimen("far_day far_instant"),
    "local-timestamps": Specimen("local_micros"),
    "rezoned-timestamps": Specimen("local_as_instant instant_as_local"),
    "millis-timestamps": Specimen("instant_millis local_millis"),
    "int96": Specimen("instant_micros", INT96),
    "far-int96": Specimen("far_instant", INT96),
    "unbounded-int96": Specimen("far_instant_unclaimed", INT96),
    "times": Specimen("time_micros"),
    "unsigned": Specimen("uint8 uint16"),
    "widened": Specimen("int32_as_long float32_as_double decimal_widened"),
    "binary-decimals": Specimen("decimal_bytes"),
    "unannotated-strings": Specimen("bare_text"),
    "enum": Specimen("enum_text"),
    "json": Specimen("json_text"),
    "bson": Specimen("bson_bytes"),
    "strings-as-binary": Specimen("text_as_bytes"),
    "fixed": Specimen("fixed_bytes"),
    "uuid": Specimen("uuid_bytes"),
    "capitals": Specimen("int32", numbered=False, capitals=True),
    "item-lists": Specimen("item_list", (Packing({"use_compliant_nested_type": False}),), nulls=False, numbered=False),
    "bag-lists": Specimen("item_list", BAGS, nulls=False, numbered=False),
    "bags-in-maps": Specimen("map_of_lists", BAGS, nulls=False, numbered=False),
    "single-fields": Specimen("single_fields", TWO_LEVELS, nulls=False, numbered=False),
    "map-entries": Specimen("plain_map", (Packing(map_entries="entries"),), nulls=False, numbered=False),
    "v2-pages": Specimen(SCALARS, (Packing(VERSION_2), Packing(VERSION_2 | {"use_dictionary": False}))),
    "rle-booleans": Specimen("boolean", (Packing(VERSION_2, "RLE"), Packing(encoding="RLE"))),
    "delta-integers": Specimen(INTEGERS, (Packing(VERSION_2, "DELTA_BINARY_PACKED"),)),
    "delta-lengths": Specimen("text bytes", (Packing(VERSION_2, "DELTA_LENGTH_BYTE_ARRAY"),)),
    "delta-strings": Specimen("text bytes decimal_fixed", (Packing(VERSION_2, "DELTA_BYTE_ARRAY"),)),
    "split-floats": Specimen("float32 float64", (Packing(encoding="BYTE_STREAM_SPLIT"),)),
    "split-integers": Specimen("int32 int64 decimal_fixed", (Packing(encoding="BYTE_STREAM_SPLIT"),)),
    "brotli": Specimen("int32 text", (Packing({"compression": "brotli"}),)),
    "lz4-raw": Specimen("int32 text", (Packing({"compression": "lz4"}),)),
    "curable": Specimen("bare_text enum_text json_text bson_bytes text_as_bytes uint8 time_micros instant_millis"),
}

# Those that are read again after --repair.
REPAIRED = ["curable", "far-int96", "capitals", "bags-in-maps", "single-fields"]

# No target's type takes these as they are stored, so a plan must be blocked.
REFUSED = [
    *("uint32", "uint64", "float16", "time_millis", "time_nanos", "instant_nanos", "local_nanos"),
    *("interval12", "geometry", "geography", "always_null"),
]


def write(specimen: Specimen, table_format: str, root: Path) -> tuple[str, Content]:
    """Writes a source of one version. Returns its name for xlate, and its rows."""
    columns = {name: FORMS[name] for name in specimen.forms.split()}
    (root / "data").mkdir(parents=True)
    files = {}
    for index, packing in enumerate(specimen.packings):
        path = root / f"data/{index}.parquet"
        capitals = specimen.capitals and packing is specimen.packings[-1]
        spelled = {name.upper() if capitals else name: form for name, form in columns.items()}
        files[path] = forms.write(path, spelled, packing, 10 * index, nulls=specimen.nulls, numbered=specimen.numbered)
    types = {"id": "integer"} | {name: form.type for name, form in columns.items()}
    fields: list[rows.Type] = [
        {"name": name, "type": type_, "nullable": True, "metadata": {}} for name, type_ in types.items()
    ]
    schema = {"type": "struct", "fields": fields}
    counts = {path: len(held) for path, held in files.items()}
    if table_format == "delta":
        source = _commit_delta(root, schema, columns, counts)
    else:
        source = _commit_iceberg(root, columns, counts, by_name=not specimen.numbered)
    expected = [{name.lower(): value for name, value in row.items()} for held in files.values() for row in held]
    return source, rows.from_values(schema, expected)


def _commit_delta(root: Path, schema: rows.Type, columns: dict[str, Form], counts: dict[Path, int]) -> str:
    """Writes the log directly, since no engine commits files of all these kinds."""
    protocol: dict[str, Any] = {"minReaderVersion": 1, "minWriterVersion": 2}
    if any(form.type == "timestamp_ntz" for form in columns.values()):
        protocol = {"minReaderVersion": 3, "minWriterVersion": 7}
        protocol |= {"readerFeatures": ["timestampNtz"], "writerFeatures": ["timestampNtz"]}
    metadata = {"id": str(uuid.uuid4()), "format": {"provider": "parquet", "options": {}}, "configuration": {}}
    metadata |= {"schemaString": json.dumps(schema), "partitionColumns": []}
    actions: list[dict[str, Any]] = [{"protocol": protocol}, {"metaData": metadata}]
    bounds = {
        key: {name: form.values[end].isoformat() for name, form in columns.items() if form.claims_bounds}
        for end, key in enumerate(("minValues", "maxValues"))
    }
    for path, count in counts.items():
        add = {"path": str(path.relative_to(root)), "size": path.stat().st_size, "partitionValues": {}}
        add |= {"modificationTime": 0, "dataChange": True, "stats": json.dumps({"numRecords": count} | bounds)}
        actions.append({"add": add})
    (root / "_delta_log").mkdir()
    (root / f"_delta_log/{0:020}.json").write_text("".join(json.dumps(action) + "\n" for action in actions))
    return f"delta:{root}"


ICEBERG_TYPES: dict[str, Any] = {
    **dict.fromkeys(("byte", "short", "integer"), "int"),
    "timestamp": "timestamptz",
    "timestamp_ntz": "timestamp",
    "array": {"type": "list", "element-id": 101, "element": "int", "element-required": False},
    "map": {"type": "map", "key-id": 102, "key": "string", "value-id": 103, "value": "int", "value-required": False},
    "struct": {"type": "struct", "fields": [{"id": 104, "name": "x", "type": "int", "required": False}]},
}


def _iceberg(type_: rows.Type) -> Any:
    if rows.kind(type_) == "map":
        return ICEBERG_TYPES["map"] | {"value": _iceberg(type_["valueType"])}
    if rows.kind(type_) == "array":
        return ICEBERG_TYPES["array"] | {"element": _iceberg(type_["elementType"])}
    return ICEBERG_TYPES.get(rows.kind(type_), type_)


def _mapped_below(type_: Any) -> list[dict[str, Any]]:
    match type_:
        case {"type": "list"}:
            return [{"field-id": 101, "names": ["element", "item"], "fields": _mapped_below(type_["element"])}]
        case {"type": "struct"}:
            return [{"field-id": 104, "names": ["x"]}]
        case {"type": "map"}:
            value = {"field-id": 103, "names": ["value"], "fields": _mapped_below(type_["value"])}
            return [{"field-id": 102, "names": ["key"]}, value]
    return []


def _commit_iceberg(root: Path, columns: dict[str, Form], counts: dict[Path, int], by_name: bool) -> str:
    types: dict[str, Any] = {"id": "int"} | {
        name: form.iceberg or _iceberg(form.type) for name, form in columns.items()
    }
    fields: list[dict[str, Any]] = [
        {"id": i, "name": name, "type": type_, "required": False} for i, (name, type_) in enumerate(types.items(), 1)
    ]
    schema = Schema.model_validate({"type": "struct", "fields": fields})
    catalog = SqlCatalog("matrix", uri="sqlite:///:memory:")
    catalog.create_namespace("db")
    mapping = [
        {"field-id": f["id"], "names": [f["name"], f["name"].upper()], "fields": _mapped_below(f["type"])}
        for f in fields
    ]
    properties = {"schema.name-mapping.default": json.dumps(mapping)} if by_name else {}
    table = catalog.create_table("db.t", Schema(), location=str(root), properties=properties)
    with table.transaction() as transaction:
        # Creating the table with its schema would renumber the fields.
        transaction._apply(
            (
                AddSchemaUpdate(schema=schema.model_copy(update={"schema_id": 1})),
                SetCurrentSchemaUpdate.model_validate({"schema-id": 1}),
            )
        )
    lower, upper = (
        {i: _micros(form.values[end]) for i, form in enumerate(columns.values(), 2) if form.claims_bounds}
        for end in (0, 1)
    )
    with table.transaction() as transaction, transaction.update_snapshot().fast_append() as append:
        for path, count in counts.items():
            file = DataFile.from_args(
                content=DataFileContent.DATA,
                file_path=str(path),
                file_format=FileFormat.PARQUET,
                partition=Record(),
                record_count=count,
                file_size_in_bytes=path.stat().st_size,
                lower_bounds=lower,
                upper_bounds=upper,
            )
            file.spec_id = 0
            append.append_data_file(file)
    return f"iceberg:{table.metadata_location}"


def _micros(instant: datetime) -> bytes:
    micros = (instant - datetime.fromisoformat("1970-01-01T00:00Z")) // timedelta(microseconds=1)
    return micros.to_bytes(8, "little", signed=True)
