"""Regexes that backtrack, and worlds that take too much memory."""

import re
import signal
import sys
import threading

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from memory import stale

from twinhook import regexes
from twinhook.errors import Interrupted
from twinhook.mutations.edits import DeleteLine, Replace, Threshold
from twinhook.process.memory import default_limit
from twinhook.process.stop import Stop

from project import replace

BACKTRACKS, ITS_BAIT = r"^(a|aa|\w)+$", "a" * 80 + "!"
HUNGRY = """
    import time

    size = int(open("size").read())
    kept = b"x" * size
    if size > 1:
        print("too large", flush=True)
        time.sleep(30)
"""


@pytest.fixture
def short_allowance(monkeypatch):
    monkeypatch.setattr(regexes, "_SECONDS", 0.05)


@pytest.mark.parametrize(
    "edit",
    [
        Replace("f", "", matching=BACKTRACKS),
        DeleteLine("f", matching=BACKTRACKS),
        Threshold("f", "1", None, BACKTRACKS),
    ],
)
def test_an_edit_whose_regex_backtracks_is_stale(short_allowance, edit):
    assert "takes too long" in stale({"f": ITS_BAIT}, edit)


def test_a_regex_that_was_given_up_on_the_baseline_earns_no_catch(project):
    project.write({"said": ITS_BAIT, "limit": "5"})
    project.control(
        "grep -q 5 limit && cat said || { echo aaa; exit 1; }", replace("limit", "5", "9", matches=BACKTRACKS)
    )
    assert project.verdicts(exit=4) == ["inconclusive/timeout"]


def test_a_green_when_that_backtracks_is_named(project):
    project.write({"said": ITS_BAIT})
    project.control("cat said", replace("said", "!", "?", exit=1), green_when=BACKTRACKS)
    assert "green-when: the regex" in project.twinhook("run", exit=3).text


def test_a_signal_ends_a_search():
    main = threading.get_ident()
    with Stop().on_signals(), pytest.raises(Interrupted):
        threading.Timer(0.1, signal.pthread_kill, (main, signal.SIGTERM)).start()
        regexes.LimitedRegex(BACKTRACKS).is_in(ITS_BAIT)


PIECES = [
    "a",
    "e",
    "{e}",
    "{i}",
    "{s<=1}",
    "{1}",
    "{,2}",
    "{1,}",
    "{}",
    "{",
    "}",
    r"\{",
    "[{e]",
    "[a[:digit:]]",
    "[]{]",
    ".",
    "*",
    "$",
    "(a|e)",
]


@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=4).map("".join), st.text("aei{}]1\n", max_size=8))
def test_a_limited_regex_means_what_it_means_to_python(pattern, text):
    try:
        expected = [found.span() for found in re.finditer(pattern, text, re.MULTILINE)]
    except re.error:
        assume(False)
    assert regexes.LimitedRegex(pattern).spans(text) == expected


@pytest.fixture
def hungry(project):
    project.write({"eat.py": HUNGRY, "size": "1"})
    return project


def test_a_mutant_that_passes_its_memory_earns_no_catch(hungry):
    hungry.control([sys.executable, "eat.py"], replace("size", "1", "150000000", output="too large"), memory="80 MB")
    assert hungry.verdicts(exit=1) == ["unattributed/crash"]


def test_the_memory_of_all_processes_counts_together_and_the_limit_is_named(hungry):
    three = "python eat.py & python eat.py & python eat.py; wait"
    hungry.control(three, replace("size", "1", "50000000"), memory="120 MB")
    assert "memory limit of 120 MB" in hungry.twinhook("run", exit=1).text


def test_a_setup_is_held_to_the_memory_limit_too(hungry):
    hungry.control("true", replace("size", "1", "150000000"), setup="python eat.py", memory="80 MB")
    assert hungry.verdicts(exit=1) == ["unattributed/crash"]


def test_the_default_memory_limit_leaves_a_mutant_many_times_the_baselines_peak():
    assert 500 << 20 <= default_limit(50 << 20) < default_limit(None)


@pytest.mark.parametrize(("pattern", "text"), [("f{e}", "f{e}"), ("[a[:digit:]]", "d]"), ("[a[:no:]]", "[]")])
def test_syntax_that_python_lacks_stays_plain_text(pattern, text):
    assert regexes.LimitedRegex(pattern).spans(text) == [(0, len(text))]
