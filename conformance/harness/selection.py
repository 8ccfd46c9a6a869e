"""Runs of cases, as the parameters of tests."""

from typing import Any

import pytest

import cases  # noqa: F401
from harness.case import CASES, USUAL_TARGETS, Case, Run


def name(case: Case, run: Run) -> str:
    direction = "" if run.to == USUAL_TARGETS[case.format] else f"to-{run.to}"
    return "+".join(part for part in (case.name, direction, run.name) if part)


def every_run() -> list[Any]:
    return [_parameter(case, run, run.default) for _, case in sorted(CASES.items()) for run in case.runs]


def named_runs(default: list[str], others: list[str]) -> list[Any]:
    """Returns runs by name. A case's name alone stands for its first run."""
    runs = {name(case, run): (case, run) for case in CASES.values() for run in case.runs}
    runs |= {case.name: (case, case.runs[0]) for case in CASES.values()}
    return [_parameter(*runs[wanted], wanted in default) for wanted in default + others]


def _parameter(case: Case, run: Run, default: bool) -> Any:
    return pytest.param(case, run, id=name(case, run), marks=[pytest.mark.default] if default else [])
