"""What readers.yaml and plans say of each tested engine is what it does. conformance/readers runs this file."""

from functools import cache

import pytest
import strictyaml

from compatibility import matrix, targets
from compatibility.engines import ENGINES, ON_A_JVM
from compatibility.observe import observe, without_null_collections
from harness.paths import REPOSITORY
from harness.xlate import Migration

pytestmark = pytest.mark.default

DATA = (REPOSITORY / "internal/compat/readers.yaml").read_text()
READERS = {
    reader["name"]: reader
    for reader in strictyaml.dirty_load(DATA, allow_flow_style=True).data["readers"]
    if "version" in reader
}


@pytest.fixture(scope="module")
def target_of(xlate, tmp_path_factory):
    return cache(lambda name: targets.build(name, xlate, tmp_path_factory.mktemp("target")))


@pytest.fixture(scope="class")
def observed(request, target_of):
    """Starts the class's engine, which then reads each case once."""
    engine = request.cls()
    with ENGINES[engine.reader]() as read:
        yield cache(lambda case: observe(read, engine.expecting(case, target_of(case)), engine.is_spared(case)))


def formats_of(reader):
    """Those in which it is tested to read something."""
    return [name for name, cells in reader["cells"].items() if any(cell["reads"] == "yes" for cell in cells.values())]


def pytest_generate_tests(metafunc):
    if metafunc.cls is None:
        return
    reader = READERS[metafunc.cls.reader]
    if "cell" in metafunc.fixturenames:
        cells = [
            pytest.param(feature, cell, id=f"{table_format}:{feature}")
            for table_format, cells in reader["cells"].items()
            for feature, cell in cells.items()
            if "tested" in cell
        ]
        metafunc.parametrize(("feature", "cell"), cells)
    if "specimen" in metafunc.fixturenames:
        names = [
            name for name in targets.CASES if name.startswith(("matrix/", "paimon/")) or name.endswith("+repaired")
        ]
        metafunc.parametrize("specimen", [name for name in names if targets.format_of(name) in formats_of(reader)])


class Engine:
    reader: str

    def expecting(self, case, target):
        return target

    def is_spared(self, case: str) -> bool:
        """A required field goes wrong only under the filter for nulls, which is not the first."""
        return self.reader in ON_A_JVM and not case.startswith("matrix/required-fields")

    def test_cell(self, feature, cell, observed, target_of):
        seen = observed(cell["tested"])
        assert seen.reads in (("no", "wrong") if cell["reads"] == "partial" else (cell["reads"],)), seen
        assert cell.get("symptom", "") in seen.detail, f"the reader fails, but not as the cell says: {seen.detail}"
        assert feature in target_of(cell["tested"]).uses, "the plan does not list the feature that this case shows"

    def test_the_plan_foretells_what_it_reads(self, specimen, observed, target_of):
        seen, verdict = observed(specimen), target_of(specimen).verdicts[self.reader]
        # Where a table has several faults, an error can hide the wrong rows.
        assert verdict in (seen.reads, "partial") or (verdict, seen.reads) == ("wrong", "no"), (
            f"the plan says {verdict}: {seen}"
        )


class IcebergEngine(Engine):
    def test_every_version_of_a_repaired_databricks_table(self, observed, target_of):
        case = "delta/databricks_like+repaired"
        assert len(target_of(case).checks) == 5, "each version that has rows is read"
        assert observed(case).reads == "yes", observed(case)


class TestPyIceberg(IcebergEngine):
    reader = "pyiceberg"


class TestDeltaRs(Engine):
    reader = "delta-rs"


class TestDuckDB(IcebergEngine):
    reader = "duckdb"


class TestPolars(IcebergEngine):
    reader = "polars"


class TestClickHouse(IcebergEngine):
    reader = "clickhouse"

    def expecting(self, case, target):
        """Only the cases about null collections hold their loss against it, so that it hides nothing in the others."""
        about_nulls = case == "delta/collections" or case.startswith(("matrix/null-", "matrix/required-fields"))
        return target if about_nulls else without_null_collections(target)


class TestSpark(IcebergEngine):
    reader = "spark"


class TestTrino(IcebergEngine):
    reader = "trino"


class TestFlink(IcebergEngine):
    reader = "flink"


def test_every_tested_reader_has_its_class():
    assert {engine.reader for name, engine in globals().items() if name.startswith("Test")} == set(READERS)


def test_every_form_is_read_or_refused():
    read = {form for specimen in matrix.SPECIMENS.values() for form in specimen.forms.split()}
    assert read ^ set(matrix.REFUSED) == set(matrix.FORMS)


@pytest.mark.parametrize(("source_format", "to"), [("delta", "iceberg"), ("iceberg", "delta")])
@pytest.mark.parametrize("form", matrix.REFUSED)
def test_a_form_that_no_target_takes_blocks_the_plan(form, source_format, to, xlate, tmp_path):
    source, _ = matrix.write(matrix.Specimen(form), source_format, tmp_path / "source")
    migration = Migration(xlate, source, to, tmp_path / "plans")
    migration.sync()
    assert any(form in blocker["message"] for blocker in migration.blockers), migration.findings
