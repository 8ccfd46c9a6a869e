"""The matrix's sources: two months of history, over awkward partition values and file names."""

from pathlib import Path

from harness.writers.base import tblproperties
from harness.writers.hudi import SparkHudi
from maintenance import ageing, imports
from maintenance.lake import NAMESPACE, Lake
from maintenance.tables import Delta, Hudi, Iceberg

# Java's URIs leave the first group alone, but for its space. The second has what URIs and globs give a meaning.
LITERAL = "New York+!'()é日本"
RESERVED = "a%#?&=;,@$[]~:\u00a0z"
# delta-rs fails to compact a file with a star in its path, so such a file is alone in its partition.
STAR = "a*z"

# By partition, then by name. Hadoop cannot open a local file with a colon in its own name.
IMPORTED = {
    "imported": {LITERAL: [1, 2], RESERVED.replace(":", ""): [3, 4]},
    "alone": {STAR: [5, 6]},
    # Iceberg's procedures rewrite no fewer than five files.
    "many": {f"plain{number}": list(range(number, number + 5)) for number in range(100, 150, 10)},
}


def _insert(*groups: tuple[str, range]) -> str:
    values = [f'({number}, "{p}")' for p, numbers in groups for number in numbers]
    return f"INSERT INTO $t VALUES {', '.join(values)}"


IMPORT_DAYS = 60
# By age in days. The source's default retention keeps the last two, and the cutover's the last four.
CHANGES = {
    55: _insert((LITERAL, range(10, 13)), (RESERVED, range(13, 16)), ("x", range(16, 20)), ("y", range(20, 24))),
    # With deletion vectors, one commit gives several files a vector, and the next replaces only one of them.
    50: "DELETE FROM $t WHERE id IN (16, 20, 100, 110, 120, 130, 140)",
    45: "DELETE FROM $t WHERE id = 17",
    20: _insert((LITERAL, range(30, 34)), ("z", range(34, 36))),
    15: "DELETE FROM $t WHERE id = 30 OR p = 'z'",
    3: _insert((RESERVED, range(40, 42)), (STAR, range(42, 44))),
    2: "DELETE FROM $t WHERE id = 31",
}
# Log clean-up deletes only commits that an expired checkpoint covers.
CHECKPOINT_DAYS = 45


def delta(lake: Lake, folder: Path, deletion_vectors: bool = False) -> Delta:
    table = Delta(lake, folder)
    for partition, files in IMPORTED.items():
        for name, ids in files.items():
            imports.write_file(folder / f"p={partition}/{name}.parquet", id=ids)
    table.sql(f"CONVERT TO DELTA parquet.`{folder}` PARTITIONED BY (p STRING)")
    ageing.date_last_commit(table, IMPORT_DAYS)
    if deletion_vectors:
        table.sql("ALTER TABLE $t SET TBLPROPERTIES ('delta.enableDeletionVectors' = 'true')")
        ageing.date_last_commit(table, IMPORT_DAYS - 1)
    for days, statement in CHANGES.items():
        table.sql(statement)
        ageing.date_last_commit(table, days)
        if days == CHECKPOINT_DAYS:
            table.java_log().checkpoint()
    ageing.date_log_files(table)
    return table


def iceberg(lake: Lake, folder: Path, in_catalog: bool = False, deletes: str = "copy-on-write") -> Iceberg:
    table = Iceberg(lake, folder, entry=f"{NAMESPACE}.{folder.parent.name}" if in_catalog else None)
    location = f"LOCATION '{folder.as_uri()}'" if in_catalog else ""
    properties = tblproperties({"write.delete.mode": deletes})
    table.sql(f"CREATE TABLE $t (id BIGINT, p STRING) USING iceberg PARTITIONED BY (p) {location} {properties}")
    partitions = {
        imports.write_file(folder / f"data/at 12:00/{name}.parquet", id=ids, p=[partition] * len(ids)): f"p={partition}"
        for partition, files in IMPORTED.items()
        for name, ids in files.items()
    }
    imports.add_to_iceberg(table, partitions)
    for statement in CHANGES.values():
        table.sql(statement)
    ageing.date_snapshots(table, [IMPORT_DAYS, *CHANGES])
    return table


def hudi(lake: Lake, folder: Path) -> Hudi:
    """Hudi's times are in its files' names and stay recent. Its cleaner counts commits, so there are enough of them."""
    writer = SparkHudi(folder, lambda: None)
    options = {"hoodie.clean.automatic": "false", "hoodie.datasource.write.partitionpath.urlencode": "true"}
    writer.create(9, "id BIGINT, p STRING", "PARTITIONED BY (p)", options)
    writer.sql(_insert((LITERAL, range(1, 3)), (RESERVED, range(3, 5)), (STAR, range(5, 7))))
    for number in range(Hudi.COMMITS_RETAINED + 2):
        writer.sql(_insert((LITERAL, range(10 + number, 11 + number))))
    return Hudi(lake, folder)
