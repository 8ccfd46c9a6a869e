"""Sources whose live files still hold a dropped column, ssn."""

from pathlib import Path

import pyarrow as pa

from maintenance.lake import NAMESPACE, Lake
from maintenance.tables import Delta, Iceberg, Table

IDS = [1, 2, 3]


def iceberg(lake: Lake, folder: Path, expired: bool = True) -> Iceberg:
    """Once its first snapshot has expired, no version of the table shows the column."""
    entry = f"{NAMESPACE}.{folder.parent.name}"
    first = pa.table({"id": IDS[:2], "ssn": ["111-11", "222-22"]})
    table = lake.catalog.create_table(entry, first.schema, folder.as_uri())
    table.append(first)
    with table.update_schema() as update:
        update.delete_column("ssn")
    table.append(pa.table({"id": IDS[2:]}))
    if expired:
        table.maintenance.expire_snapshots().by_id(table.snapshots()[0].snapshot_id).commit()
    return Iceberg(lake, folder, entry=entry)


def delta(lake: Lake, folder: Path, mapping: str = "id") -> Delta:
    """A table that starts without mapping gets it just before the drop, so its file has names and no ids."""
    table = Delta(lake, folder)
    table.sql(
        f"CREATE TABLE $t (id BIGINT, ssn STRING) USING delta TBLPROPERTIES ('delta.columnMapping.mode' = '{mapping}')"
    )
    table.sql(f"INSERT INTO $t VALUES ({IDS[0]}, '111-11'), ({IDS[1]}, '222-22')")
    if mapping == "none":
        table.sql("ALTER TABLE $t SET TBLPROPERTIES ('delta.columnMapping.mode' = 'name')")
    table.sql("ALTER TABLE $t DROP COLUMN ssn")
    table.sql(f"INSERT INTO $t VALUES ({IDS[2]})")
    return table


def add_column(table: Table, name: str) -> dict[int, str | None]:
    """Has Spark add a column, and returns what it then reads there, by id."""
    table.sql(f"ALTER TABLE $t ADD COLUMN {name} STRING")
    return {row[0]: row[1] for row in table.sql(f"SELECT id, {name} FROM $t")}
