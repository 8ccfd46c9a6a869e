"""Faults of readers on targets that are right by their format's specification.

An entry excuses only the differences that match its symptom, in the runs that it names. The suite fails if the plan
does not announce the fault, or if the fault stops showing.
"""

from dataclasses import dataclass


@dataclass(frozen=True)
class Fault:
    reader: str
    runs: tuple[str, ...]
    symptom: str
    """A regular expression on the suite's description of a difference."""
    evidence: str
    columns: tuple[str, ...] = ()
    """If the fault is confined to columns, the reader must be exact on the others."""
    finding: str = "reader-fault"


FAULTS = [
    Fault(
        "spark",
        ("delta/mapped_collections",),
        r"Py4JJavaError",
        "Iceberg's Java reader fails on a list or map that has a field id while its primitive children have none, "
        "whatever the name mapping says. PyIceberg reads the same columns.",
        columns=("l", "m"),
        finding="column-unreadable",
    ),
    Fault(
        "spark",
        ("hudi/collections_v6",),
        r"Py4JJavaError",
        "Iceberg's Java reader fails on the two-level lists of Hudi's Avro writer. PyIceberg reads them.",
        columns=("l",),
        finding="column-unreadable",
    ),
    Fault(
        "spark",
        ("iceberg/variant",),
        r"Caused by: java.lang.NullPointerException",
        "Spark 4.0's Parquet 1.15 cannot parse a footer with the VARIANT annotation, even of the bare file. "
        "delta-rs reads the same target.",
        finding="column-unreadable",
    ),
    Fault(
        "pyiceberg",
        ("delta/collections", "delta/mapped_collections"),
        r"extra in columns \['ls'\]",
        "It reads a null list of structs as an empty list, in the source of iceberg/swapped too.",
        columns=("ls",),
        finding="reader-misreads",
    ),
    Fault(
        "pyiceberg",
        ("iceberg/swapped+back",),
        r"extra in columns \['l'\]",
        "It reads a null list of structs as an empty list, in this table's source too.",
        columns=("l",),
        finding="reader-misreads",
    ),
    Fault(
        "pyiceberg",
        ("delta/partition_types",),
        r"filter at version \d+ on d = 1.5e\+20:",
        "Its Avro decoder rounds a manifest's doubles to floats (CythonBinaryDecoder.read_double), so it prunes "
        "the partition. The same filter fails in the source of iceberg/partition_types.",
        columns=("d",),
        finding="reader-misreads",
    ),
    Fault(
        "pyiceberg",
        ("delta/partition_zeros",),
        r"extra in columns \['s'\]|filter at version 1: 1 rows missing",
        "Spark logs an empty partition value as null but also stores it in the file. PyIceberg takes the file's "
        "value, and Delta and Iceberg's Java reader take the partition's.",
        columns=("s",),
        finding="reader-misreads",
    ),
    Fault(
        "pyiceberg",
        ("delta/rs_history",),
        r"Arrow\w+Error: .*string_view",
        "Files that delta-rs rewrites embed an Arrow schema with string_view, which PyIceberg can neither filter "
        "nor combine with the strings of other files.",
        columns=("v", "tags"),
    ),
    Fault(
        "pyiceberg",
        ("delta/payments",),
        r"Arrow\w+Error: .*string_view",
        "As for delta/rs_history.",
        columns=("payee", "status"),
    ),
    Fault(
        "pyiceberg",
        ("delta/rs_statistics",),
        r"filter at version \d+ on [df] = 'NaN':",
        "PyArrow prunes row groups for is_nan by bounds that leave NaN out. It does so on the bare Parquet file too.",
        columns=("d", "f"),
    ),
    Fault(
        "pyiceberg",
        ("delta/variant",),
        r"Unsupported field type: 'variant'",
        "It cannot load a table with a variant column, nor the source of iceberg/variant.",
    ),
    Fault(
        "delta-rs",
        (
            "iceberg/promoted",
            "hudi/evolved_v9+to-delta",
            "paimon/sequence_field+to-delta",
            "paimon/evolution+to-delta+by-id",
            "paimon/evolution+to-delta+repair",
        ),
        r"Unsupported table features required: \[TypeWidening\]",
        "It refuses the feature typeWidening, in the source of delta/widening too.",
    ),
]
