"""Copies of a folder and its catalog entries, so that each command meets the same tables."""

import shutil
from pathlib import Path

from harness import spark
from maintenance.lake import NAMESPACE, Lake


class Saved:
    """Iceberg records absolute paths, so a copy goes back to where it came from."""

    def __init__(self, lake: Lake, folder: Path) -> None:
        self._lake = lake
        self._folder = folder
        self._copy = lake.root / "saved" / lake.new_name()
        shutil.copytree(folder, self._copy)
        locations = {name: lake.catalog.load_table(name).metadata_location for name in self._names()}
        self._entries = {name: location for name, location in locations.items() if f"{folder}/" in location}

    def restore(self) -> None:
        empty_catalog(self._lake)
        shutil.rmtree(self._folder, ignore_errors=True)
        shutil.copytree(self._copy, self._folder)
        for name, location in self._entries.items():
            self._lake.catalog.register_table(name, location)
        spark.forget_tables()

    def _names(self) -> list[tuple[str, ...]]:
        return self._lake.catalog.list_tables(NAMESPACE)


def empty_catalog(lake: Lake) -> None:
    for name in lake.catalog.list_tables(NAMESPACE):
        lake.catalog.drop_table(name)
