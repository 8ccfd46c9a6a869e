"""A Delta target spells each path as Spark would, because VACUUM in Spark and Trino compares paths as text."""

import json
import re
import shutil
import string
from urllib.parse import unquote

import pytest

from harness.readers.base import Query
from harness.xlate import BLOCKED
from maintenance import ageing, commands, imports, outcome
from maintenance.pair import Pair
from maintenance.tables import Delta, Iceberg

# Hadoop cannot open a local file with a colon in its own name, so the colon is in a folder's.
PUNCTUATION = [letter for letter in string.punctuation + " " if letter not in "/:"]
LETTERS = ["é", "e\u0301", "ß", "Ж", "日本", "😀", "\u00ad", "\u200b", "\ufeff"]
SPACES = ["\u00a0", "\u1680", "\u2003", "\u2028", "\u2029", "\u202f", "\u3000"]
ESCAPES = ["%20", "%2F", "%25", "%2b"]
CONTROLS = ["\x01", "\t", "\n", "\r", "\x1f", "\x7f"]
WIDE_CONTROLS = ["\x80", "\x85", "\x9f"]


def _named(parts):
    return [f"data/a{part}z.parquet" for part in parts]


NAMES = {
    "printable": [
        *_named([*PUNCTUATION, *LETTERS, *SPACES, *ESCAPES, *WIDE_CONTROLS, string.ascii_letters + string.digits]),
        "data/at 12:00/a.parquet",
        "New York+(é)/a.parquet",
    ],
    "controls": _named(CONTROLS),
}
PLACES = ["relative", "absolute"]
VACUUMS = [commands.SPARK_VACUUM, commands.TRINO_VACUUM, commands.DELTA_RS_FULL_VACUUM]


def write_files(folder, names):
    """Gives file N the rows 2N and 2N + 1."""
    return [imports.write_file(folder / name, id=[2 * n, 2 * n + 1]) for n, name in enumerate(names)]


def pair_over(lake, xlate, folder, files, place):
    source = Iceberg(lake, folder)
    source.sql("CREATE TABLE $t (id BIGINT) USING iceberg")
    imports.add_to_iceberg(source, dict.fromkeys(files, ""))
    return Pair(xlate, source, Delta(lake, folder if place == "relative" else folder.with_name("elsewhere")))


def logged(table):
    commits = sorted(table.folder.glob("_delta_log/*.json"))
    # Not splitlines, which also breaks at characters that these names have.
    actions = [json.loads(line) for commit in commits for line in commit.read_text().split("\n") if line]
    return {action["add"]["path"] for action in actions if "add" in action}


def logged_by_spark(lake, folder, place):
    """Spark logs relative paths when it converts a folder, and absolute ones when it clones the result."""
    converted = Delta(lake, folder)
    converted.sql(f"CONVERT TO DELTA parquet.`{folder}`")
    clone = Delta(lake, folder.with_name("clone"))
    clone.sql(f"CREATE TABLE $t SHALLOW CLONE {converted.spark_name()}")
    paths = logged(converted if place == "relative" else clone)
    shutil.rmtree(folder / "_delta_log")
    return paths


def spark_ids(table):
    return sorted(row.id for row in table.sql("SELECT id FROM $t"))


def assert_read(table, want, by_delta_rs=True):
    assert spark_ids(table) == want
    assert sorted(row[0] for row in table.lake.trino(f"SELECT id FROM {table.trino_name()}")) == want
    if by_delta_rs:
        assert sorted(row["id"] for row in table.reader().read(Query()).rows) == want


@pytest.mark.parametrize("place", PLACES)
def test_paths_are_spelled_as_spark_does(place, lake, xlate, folder):
    files = write_files(folder, NAMES["printable"] + NAMES["controls"])
    want = logged_by_spark(lake, folder, place)
    assert len(want) == len(files)
    pair = pair_over(lake, xlate, folder, files, place)
    pair.sync()
    got = logged(pair.target)
    by_file = {unquote(path).rpartition(str(folder))[2]: path for path in got}
    wrong = {path: by_file.get(unquote(path).rpartition(str(folder))[2]) for path in sorted(want - got)}
    assert got == want, f"Spark's spelling and xlate's differ for {len(wrong)} of {len(want)} files: {wrong!a}"


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.parametrize("names", NAMES)
def test_engines_work_on_such_files(names, place, lake, xlate, folder):
    files = write_files(folder, NAMES[names])
    pair = pair_over(lake, xlate, folder, files, place)
    pair.sync()
    pair.cut_over("--open-to-writers")
    table = pair.target
    # delta-rs refuses a path with an ASCII control character, however it is spelled.
    by_delta_rs = names != "controls"
    vacuums = [command for command in VACUUMS if by_delta_rs or command.engine != "delta-rs"]

    def vacuum_and_read(want):
        for command in vacuums:
            stray = imports.write_file(table.folder / "stray.parquet", id=[-1])
            ageing.age_files(folder.parent)
            command.run(table)
            assert not stray.exists(), f"{command.id} deleted nothing, so this shows nothing"
            gone = [str(file.relative_to(folder)) for file in files if not file.exists()]
            assert not gone, f"{command.id} deleted {gone!a}"
        assert_read(table, want, by_delta_rs)

    ids = list(range(2 * len(files)))
    vacuum_and_read(ids)
    # These two remove every file, so only its tombstone protects it from then on.
    table.sql("DELETE FROM $t WHERE id % 4 = 0")
    ids = [number for number in ids if number % 4]
    assert_read(table, ids, by_delta_rs)
    table.sql("OPTIMIZE $t")
    vacuum_and_read(ids)


def test_spark_has_no_spelling_for_a_colon_in_the_first_segment(lake, folder):
    """What precedes the colon reads as a URI's scheme."""
    write_files(folder, ["p=12:00/a.parquet"])
    with pytest.raises(Exception, match="Illegal character in scheme name"):
        Delta(lake, folder).sql(f"CONVERT TO DELTA parquet.`{folder}` PARTITIONED BY (p STRING)")


@pytest.mark.parametrize("segment", ["at:noon", "p=12:00"])
@pytest.mark.parametrize("command", VACUUMS, ids=lambda command: command.id)
def test_a_colon_in_the_first_segment(segment, command, lake, xlate, folder):
    """No spelling suits every engine. The plan may be blocked, and a vacuum may fail, but no file goes unannounced."""
    files = write_files(folder, [f"{segment}/a.parquet"])
    pair = pair_over(lake, xlate, folder, files, "relative")
    trial = ["plan", pair.source.reference, "--to", "delta", "--out", folder.with_name("trial.json")]
    planned = xlate.run(*trial, exits=(0, BLOCKED))
    if planned.returncode == BLOCKED:
        assert segment in planned.stdout
        return
    pair.sync()
    pair.cut_over("--open-to-writers")
    assert_read(pair.target, [0, 1])
    ageing.age_files(folder)
    error = outcome.attempt(command, pair.target)
    assert not error or re.search("URISyntaxException|NullPointerException|Invalid path", error), error
    if files[0].exists():
        pair.target.sql("DELETE FROM $t WHERE id = 0")
        assert_read(pair.target, [1])
    else:
        named = outcome.is_named(command, pair)
        assert named, f"{command.id} deleted {logged(pair.target)}, and no decision names it"


def test_a_colon_in_the_first_segment_of_an_absolute_path(lake, xlate, folder):
    files = write_files(folder, ["at:noon/a.parquet"])
    pair = pair_over(lake, xlate, folder, files, "absolute")
    pair.sync()
    pair.cut_over("--open-to-writers")
    assert all(path.endswith("/at:noon/a.parquet") for path in logged(pair.target))
    ageing.age_files(folder.parent)
    for command in VACUUMS:
        command.run(pair.target)
    assert_read(pair.target, [0, 1])
