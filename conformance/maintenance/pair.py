"""A source and its target, taken through xlate's plans with every decision accepted."""

import json
from dataclasses import dataclass, field
from pathlib import Path

from harness import spark
from harness.case import USUAL_TARGETS
from harness.xlate import Document, Xlate
from maintenance.tables import Delta, HudiTarget, Iceberg, Table

RETAIN_DAYS = 30


@dataclass
class Pair:
    xlate: Xlate
    source: Table
    target: Table
    flags: tuple[str, ...] = ()
    decisions: list[Document] = field(default_factory=list)
    """Those of every applied plan."""
    notes: list[Document] = field(default_factory=list)
    is_cut_over: bool = False

    @property
    def owner(self) -> Table:
        return self.target if self.is_cut_over else self.source

    @property
    def other(self) -> Table:
        return self.source if self.is_cut_over else self.target

    def sync(self) -> Document:
        return self._apply(*self.flags)

    def cut_over(self, *flags: str) -> Document:
        plan = self._apply("--cutover", "--retain", f"{RETAIN_DAYS}d", *flags)
        self.is_cut_over = True
        self.target.retention_days = RETAIN_DAYS
        return plan

    def verify(self, exits: int = 0) -> None:
        self.xlate.run("verify", self.source.reference, self.target.reference, exits=(exits,))

    def _apply(self, *flags: str) -> Document:
        lake = self.source.lake
        file = lake.root / f"{lake.new_name()}.plan.json"
        self.xlate.run("plan", self.source.reference, "--to", self.target.format, *self._place(), *flags, "--out", file)
        plan = dict(json.loads(file.read_text()))
        decisions = [finding for finding in plan["findings"] if finding["severity"] == "decision"]
        self.xlate.accept_all(file)
        self.xlate.run("apply", file)
        self.decisions = self.decisions + decisions
        self.notes = self.notes + [finding for finding in plan["findings"] if finding["severity"] == "note"]
        spark.forget_tables()
        return plan

    def _place(self) -> list[str | Path]:
        if isinstance(self.target, Iceberg) and self.target.entry:
            return ["--target", self.target.reference]
        if (
            not isinstance(self.target, HudiTarget)
            and self.target.folder != default_target(self.source, to=self.target.format).folder
        ):
            return ["--target", self.target.folder]
        return []


def default_target(source: Table, entry: str | None = None, to: str = "") -> Delta | Iceberg:
    """Returns the table that xlate writes beside a source. Until a cutover, it keeps what the source does."""
    if (to or USUAL_TARGETS[source.format]) == "delta":
        return Delta(source.lake, source.folder, source.retention_days)
    return Iceberg(source.lake, source.folder / "_iceberg", source.retention_days, entry)
