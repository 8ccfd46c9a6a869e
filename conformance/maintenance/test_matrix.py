"""After each command, on either table and either side of a cutover, the owner has every version that it keeps."""

from dataclasses import replace

import pytest

from maintenance import outcome, page
from maintenance.commands import COMMANDS
from maintenance.outcome import Verdict
from maintenance.record import Loss


@pytest.fixture(scope="module")
def outcomes():
    return {}


@pytest.fixture
def all_outcomes(outcomes):
    if len(outcomes) < len(page.CELLS):
        pytest.skip("needs an outcome for every cell")
    return outcomes


@pytest.mark.parametrize("cell", page.CELLS, ids=lambda cell: cell.id)
def test_cell(cell, stage, xlate, outcomes):
    result = outcome.run(cell.command, stage.scene(cell.setup, cell.moment))
    if result.owner is not Loss.NOTHING and cell.on_owning_source:
        untranslated = stage.untranslated(cell.setup, xlate).source
        if outcome.loss_alone(cell.command, untranslated) is result.owner:
            result = replace(result, verdict=Verdict.OWN)
    outcomes[cell] = result
    print(f"\n{cell.id}: {result.verdict.value}; the other table lost {result.other.value}; {result.detail}")
    assert result.verdict is not Verdict.FAIL, result.detail


def test_every_command_had_work_to_do(all_outcomes):
    """A command that finds nothing to delete or rewrite is safe, but shows nothing."""
    busy = {
        cell.command
        for cell, result in all_outcomes.items()
        if result.changed_files or result.verdict is Verdict.REFUSED
    }
    assert not [command.id for command in COMMANDS if command not in busy and not command.drops]


def test_the_page_has_these_outcomes(all_outcomes, request):
    table = page.render(all_outcomes)
    if request.config.getoption("--update-page"):
        page.publish(table)
    assert page.published() == table, "run conformance/maintenance/run --update-page"
