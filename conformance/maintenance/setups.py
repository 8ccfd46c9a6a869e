"""The matrix's columns: each a source, a kind of target, and the two moments at which commands meet them."""

from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from harness import rows
from harness.case import USUAL_TARGETS
from harness.readers.base import Query
from harness.xlate import Xlate
from maintenance import ageing, imports, sources
from maintenance.lake import NAMESPACE, Lake
from maintenance.pair import Pair, default_target
from maintenance.record import Record
from maintenance.saved import Saved, empty_catalog
from maintenance.tables import Iceberg, Table

MOMENTS = ["before", "after"]

SOURCES: dict[str, Callable[[Lake, Path], Table]] = {
    "delta": sources.delta,
    "delta_vectors": partial(sources.delta, deletion_vectors=True),
    "iceberg": sources.iceberg,
    "iceberg_deletes": partial(sources.iceberg, in_catalog=True, deletes="merge-on-read"),
    "hudi": sources.hudi,
}


@dataclass(frozen=True)
class Setup:
    name: str
    title: str
    source: str
    target_in_catalog: bool = False
    flags: tuple[str, ...] = ()
    cutover_flags: tuple[str, ...] = ()
    to: str = ""

    @property
    def source_format(self) -> str:
        return self.source.partition("_")[0]

    @property
    def target_format(self) -> str:
        return self.to or USUAL_TARGETS[self.source_format]


DELTA_PATH = Setup("delta_path", "Delta to a path", "delta")
DELTA_CATALOG = Setup("delta_catalog", "Delta to a catalog", "delta_vectors", target_in_catalog=True)
DELTA_V3 = Setup("delta_v3", "Delta to v3", "delta_vectors", flags=("--iceberg-version", "3"))
ICEBERG_PATH = Setup("iceberg_path", "Iceberg from a path", "iceberg", cutover_flags=("--open-to-writers",))
ICEBERG_CATALOG = Setup("iceberg_catalog", "Iceberg from a catalog", "iceberg_deletes")
HUDI_PATH = Setup("hudi_path", "Hudi to a path", "hudi")
HUDI_DELTA = Setup("hudi_delta", "Hudi to Delta", "hudi", to="delta")
SETUPS = [DELTA_PATH, DELTA_CATALOG, DELTA_V3, ICEBERG_PATH, ICEBERG_CATALOG, HUDI_PATH, HUDI_DELTA]


class Scene:
    """A pair with aged files, and the rows of the versions that each side keeps."""

    def __init__(self, pair: Pair) -> None:
        ageing.age_files(pair.source.folder)
        ageing.age_files(pair.target.folder)
        self.owner = Record.of(pair.owner)
        self.other = Record.of(pair.other)
        self._pair = _copied(pair)
        self._saved = Saved(pair.source.lake, pair.source.folder.parent)

    def restore(self) -> Pair:
        self._saved.restore()
        return _copied(self._pair)


def _copied(pair: Pair) -> Pair:
    return replace(pair, source=copy(pair.source), target=copy(pair.target))


class Stage:
    """Writes each source once, and builds each scene once."""

    def __init__(self, lake: Lake, xlate: Xlate) -> None:
        self._lake = lake
        self._xlate = xlate
        self._sources: dict[str, tuple[Table, Saved]] = {}
        self._scenes: dict[tuple[Setup, str], Scene] = {}

    def untranslated(self, setup: Setup, xlate: Xlate) -> Pair:
        if setup.source not in self._sources:
            empty_catalog(self._lake)
            written = SOURCES[setup.source](self._lake, self._lake.root / setup.source / "orders")
            self._sources[setup.source] = written, Saved(self._lake, written.folder.parent)
        source, saved = self._sources[setup.source]
        saved.restore()
        entry = f"{NAMESPACE}.{setup.name}" if setup.target_in_catalog else None
        return Pair(xlate, copy(source), default_target(source, entry, setup.to), setup.flags)

    def scene(self, setup: Setup, moment: str) -> Scene:
        if (setup, moment) not in self._scenes:
            self._scenes[setup, moment] = Scene(self._pair(setup, moment))
        return self._scenes[setup, moment]

    def _pair(self, setup: Setup, moment: str) -> Pair:
        pair = self.untranslated(setup, self._xlate)
        pair.sync()
        heads = [table.reader().read(Query()) for table in (pair.source, pair.target)]
        assert not (found := rows.difference(*heads)), f"the target is wrong from the start: {found}"
        if moment == "after":
            pair.cut_over(*setup.cutover_flags)
            # The new owner now has a file that the source knows nothing of.
            pair.target.sql("INSERT INTO $t VALUES (900, 'new owner')")
        for table in (pair.source, pair.target):
            if isinstance(table, Iceberg):
                imports.write_file(table.location() / "data/orphan.parquet", id=[-1])
        return pair
