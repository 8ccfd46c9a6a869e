"""Every version of every case has the same rows in the target's readers as in the source's own engine."""

import pytest

from harness import compare, selection, staging, tables, targets


@pytest.mark.parametrize(("case", "run"), selection.every_run())
def test_rows(case, run, table, migration, readers):
    with tables.workspace(case):
        staging.migrate(case, run, table, migration)
        problems = unexpected_findings(run, migration)
        if not migration.blockers:
            migration.assert_current()
        if not migration.blockers or run.left_out:
            source = table.versions(run.view)
            pairs = compare.align(source, migration.versions)
            if (left_out := compare.left_out(source, pairs)) != run.left_out:
                problems.append(f"the versions at {left_out} are left out, not {run.left_out}")
            problems += compare.time_differences(source, pairs)
            problems += targets.problems(selection.name(case, run), migration, pairs, readers)
        targets.report(problems, migration)


def unexpected_findings(run, migration):
    problems = []
    for severity, expected in (("blocker", run.blockers), ("decision", run.decisions), ("note", run.notes)):
        codes = set(expected.split())
        problems += [f"no {severity} {code}" for code in codes - migration.codes(severity)]
        unexpected = [f for f in migration.findings if f["severity"] == severity != "note" and f["code"] not in codes]
        problems += [f"unexpected {severity} {f['code']}: {f['message']}" for f in unexpected]
    return problems
