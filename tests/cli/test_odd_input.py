"""Input that is odd or wrong gets an answer or a message, never a traceback."""

import contextlib
import os
import sqlite3

import pytest

from twinhook import globs
from twinhook.errors import UsageError
from twinhook.output.accidents import Accidents
from twinhook.process.sandbox import remedy

from project import replace

LATIN_1 = os.fsdecode(b"caf\xe9.conf")


def limit_twin(project, name="app.conf", **keys):
    project.write({name: "limit = 5\n"})
    project.control("grep -q 5 *.conf", replace(name, "5", "9", exit=1), **keys)


@pytest.mark.parametrize("key", ["inputs", "outputs"])
def test_a_glob_with_too_many_braces_is_refused_at_its_line(project, key):
    limit_twin(project, **{key: ["data/{1..999999999}.json"]})
    assert "twinhook.yaml:" in project.twinhook("run", exit=2).text


@pytest.mark.parametrize("pattern", ["{a,b}" * 40, "{a," * 3000 + "}" * 3000], ids=["many", "deep"])
def test_too_many_braces_are_a_usage_error_wherever_the_glob_comes_from(pattern):
    with pytest.raises(UsageError, match="braces"):
        globs.matches("a", [pattern])


def test_globs_may_give_many_names_together():
    assert globs.matches("b/300", ["a/{1..300}", "b/{1..300}"])


@pytest.mark.parametrize("name", ["x" * 256, "new/" + "é" * 128, "x/" * 2100 + "x"], ids=["name", "bytes", "path"])
def test_a_file_name_that_is_too_long_is_refused(project, name):
    project.control("true", {"create": {"file": name, "content": "x"}})
    assert "is longer than" in project.twinhook("run", exit=2).text


@pytest.mark.parametrize(
    ("time", "exit"), [("2020-01-01 00:00:00", 3), ("yesterday", 2), (b"\xff", 2), ("9999-01-01T00:00:00+00:00", 2)]
)
def test_a_bad_time_in_the_ledger_never_passes_for_a_fresh_one(project, time, exit):
    limit_twin(project)
    project.twinhook("run")
    with contextlib.closing(sqlite3.connect(project.root / ".git/twinhook/ledger.sqlite")) as ledger, ledger:
        ledger.execute("UPDATE verdicts SET at = ?, since = ?", (time, time))
    project.twinhook("status", "--max-age", "2d", exit=exit)


def test_a_twin_on_a_latin_1_name_is_recorded_and_reused(project):
    limit_twin(project, LATIN_1)
    project.twinhook("run")
    assert project.json("run", "--changed")["twins"][0]["cached"]


def test_a_survivor_on_a_latin_1_name_reaches_every_report(project):
    project.write({LATIN_1: "limit = 5\n"})
    project.control("true", replace(LATIN_1, "5", "9"))
    out = project.outside / "out"
    reports = ["--out", out, "--html", out / "page", "--junit", out / "junit", "--sarif", out / "sarif"]
    project.twinhook("run", *reports, exit=1)
    assert [file.name for file in out.iterdir() if "caf" not in file.read_text()] == []


@pytest.mark.parametrize("words", ["Killed: 9", "Abort trap: 6", "Bus error: 10", "Segmentation fault: 11"])
def test_a_signal_as_macos_words_it_is_a_crash(tmp_path, words):
    accidents = Accidents(tmp_path, tmp_path)
    accidents.feed(f"./check.sh: line 3:  4242 {words}               ./tool\n")
    assert [problem.outcome for problem in accidents.seen] == ["crash"]


@pytest.mark.parametrize(("switch", "advised"), [("1\n", True), ("0\n", False)])
def test_the_apparmor_remedy_is_given_where_its_restriction_is_on(tmp_path, switch, advised):
    (tmp_path / "switch").write_text(switch)
    assert ("apparmor_parser" in remedy(tmp_path / "switch")) == advised
