"""The xlate command, used as a script would use it."""

import json
import re
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

Document = dict[str, Any]

DIFFERENT = 3
BLOCKED = 4

REVERT_ADVICE = re.compile(r"revert its plans back to and including (\w+), newest first")


@dataclass(frozen=True)
class Xlate:
    binary: Path

    def run(self, *arguments: object, exits: tuple[int, ...] = (0,)) -> subprocess.CompletedProcess[str]:
        command = [str(self.binary), *map(str, arguments)]
        done = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
        assert done.returncode in exits, (
            f"{' '.join(command)} exits {done.returncode}:\n{done.stderr}{done.stdout[:2000]}"
        )
        return done

    def json(self, *arguments: object, exits: tuple[int, ...] = (0,)) -> Document:
        """Returns a command's result. A command that fails without one prints an error document instead."""
        document = dict(json.loads(self.run(*arguments, "--output", "json", exits=exits).stdout))
        assert "error" not in document, f"xlate {arguments[0]} has no result: {document['error']}"
        return document

    def accept_all(self, plan: Path) -> set[str]:
        """Approves a saved plan's decisions, if it has any, and returns their codes."""
        findings = json.loads(plan.read_text())["findings"]
        codes = {finding["code"] for finding in findings if finding["severity"] == "decision"}
        if codes:
            self.run("approve", plan, "--by", "conformance", *[f"--accept={code}" for code in sorted(codes)])
        return codes


def _leaves_head_out(plan: Document) -> bool:
    return any(run["before"] == len(plan["versions"]) for run in plan.get("omitted", []))


@dataclass
class Migration:
    """A source and its target, over one or more syncs."""

    xlate: Xlate
    source: str
    to: str
    plans: Path
    flags: list[str] = field(default_factory=list)

    findings: list[Document] = field(default_factory=list)
    versions: list[Document] = field(default_factory=list)
    """Every version that any sync applied, with its source, source_time and target."""
    location: str = ""
    """Where readers find the target."""
    verdicts: list[str] = field(default_factory=list)
    """What verify said, each time that it did not find the tables identical."""
    blockers: list[Document] = field(default_factory=list)
    """Those of the newest plan."""
    _applied: list[tuple[Path, Document]] = field(default_factory=list)
    """Each plan that wrote versions, and what apply reported."""

    def codes(self, severity: str) -> set[str]:
        return {finding["code"] for finding in self.findings if finding["severity"] == severity}

    def sync(self) -> None:
        """Plans, and unless that is blocked, accepts every decision, applies and verifies."""
        plan = self._new_plan()
        planned = self.xlate.run("plan", self.source, "--to", self.to, *self.flags, "--out", plan, exits=(0, BLOCKED))
        findings = json.loads(plan.read_text())["findings"]
        self.findings += findings
        self.blockers = [finding for finding in findings if finding["severity"] == "blocker"]
        if planned.returncode == BLOCKED:
            self.xlate.run("apply", plan, exits=(BLOCKED,))
            return
        self.xlate.accept_all(plan)
        applied = self.xlate.json("apply", plan)
        self.versions += applied["versions"]
        if applied["versions"]:
            self._applied.append((plan, applied))
        self.location = applied.get("metadata_location") or applied["target"].removeprefix(f"{self.to}:")
        self._verify(plan)

    def rebuild_if_advised(self) -> bool:
        """Reverts plans and syncs again, if a blocker says to. Returns whether one did."""
        advice = REVERT_ADVICE.search(" ".join(blocker["message"] for blocker in self.blockers))
        if not advice:
            return False
        oldest = [applied["plan"] for _, applied in self._applied].index(advice[1])
        while len(self._applied) > oldest:
            plan, applied = self._applied.pop()
            revert = self._new_plan()
            self.xlate.run("plan", "--revert", plan, "--out", revert)
            self.findings += json.loads(revert.read_text())["findings"]
            self.xlate.accept_all(revert)
            self.xlate.run("apply", revert)
            del self.versions[-len(applied["versions"]) :]
        self.sync()
        return True

    def assert_current(self) -> None:
        """Fails unless a new plan has nothing to apply."""
        self.xlate.run(
            "plan", self.source, "--to", self.to, *self.flags, "--out", self.plans / "again.json", "--exit-code"
        )

    def _new_plan(self) -> Path:
        self.plans.mkdir(parents=True, exist_ok=True)
        return self.plans / f"{len(list(self.plans.iterdir()))}.plan.json"

    def _verify(self, plan: Path) -> None:
        # A wrong verdict must not hide what the engines would have said, so it is kept for later.
        try:
            result = self.xlate.json("verify", "--plan", plan, "--depth", "rows", exits=(0, DIFFERENT))
            differences = result["differences"]
            expected = {"lag"} if _leaves_head_out(json.loads(plan.read_text())) else set()
            assert {difference["kind"] for difference in differences} == expected, differences
        except AssertionError as verdict:
            self.verdicts.append(str(verdict))
