"""What is learned tells a defect from an accident, and outlives a measured number."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from twinhook.languages import language_of, sabotage
from twinhook.output.search import Search
from twinhook.tools.messages import is_banner
from twinhook.verdict.facts import Observation
from twinhook.verdict.learning import MARK, Printed, proposals

from project import replace, require

FEE = """
    def fee(total):
        return 5 if total < 50 else 0
"""
HIDES_ERRORS = """
    try:
        from fee import fee
        right = fee(10) == 5
    except Exception:
        right = False
    if not right:
        raise SystemExit("the fee check failed")
"""
NAMES_ERRORS = """
    from fee import fee
    try:
        found = fee(10)
    except Exception as error:
        raise SystemExit(f"could not work out the fee: {error}")
    if found != 5:
        raise SystemExit(f"a small order must cost 5, not {found}")
"""


def learned(project, command, mutation, exit):
    project.control(command, mutation)
    project.twinhook("run", "--learn", exit=exit, writes=True)
    return project.read("twinhook.yaml").partition("expect")[2]


def proposed(*lines):
    red, green = Observation("failure", 1), Observation("pass", 0)
    return proposals(Printed(red, lines), Printed(green, []))


def test_words_that_the_script_also_prints_when_the_code_throws_are_not_learned(project):
    project.write({"fee.py": FEE, "check.py": HIDES_ERRORS})
    assert learned(project, "python check.py", replace("fee.py", "5 if", "6 if"), exit=1) == ""


def test_an_exception_that_the_script_puts_in_its_own_words_is_not_learned(project):
    project.write({"fee.py": FEE, "check.py": NAMES_ERRORS})
    assert learned(project, "python check.py", replace("fee.py", "total <", "totl <"), exit=1) == ""


def test_the_scripts_words_for_a_wrong_result_are_learned(project):
    project.write({"fee.py": FEE, "check.py": NAMES_ERRORS})
    assert "a small order must cost" in learned(project, "python check.py", replace("fee.py", "5 if", "6 if"), exit=0)


def test_a_search_of_the_code_that_never_runs_it_is_learned(project):
    project.write({"fee.py": FEE})
    command = "! grep -q breakpoint fee.py || { echo 'a debugger is left in'; exit 1; }"
    assert "a debugger is left in" in learned(project, command, replace("fee.py", "5 if", "breakpoint() if"), exit=0)


def test_a_compilers_error_in_unknown_words_is_not_learned(project):
    require("cc")
    project.write({"main.c": "int main(void) {\n  return 0;\n}\n"})
    command = "cc -fsyntax-only main.c 2>&1 | sed s/error/erreur/"
    assert learned(project, command, replace("main.c", "return 0", "return zero"), exit=1) == ""


@pytest.mark.parametrize(
    "line",
    [
        "make: *** [Makefile:2: test] Error 1",
        "npm error Lifecycle script `test` failed with error:",
        "py: exit 1 (0.31 seconds) /shop> pytest pid=12",
        "3 passed, 1 failed in 0.2s",
        "Tests: 1 failed, 4 total",
    ],
)
def test_a_runners_banner_or_count_is_known(line):
    assert is_banner(line)


def test_a_learned_text_leaves_out_times_and_temporary_paths():
    line = "2026-01-02T03:04:05Z /tmp/tmpab12cd/a.css: the contrast is too low (took 0.31s)"
    assert proposed("3 files read", line)[0].output == "the contrast is too low (took"


def test_an_exception_under_a_runner_that_cannot_be_read_is_not_learned(project):
    project.write({"fee.py": FEE, "test_fee.py": "from fee import fee\ndef test_fee():\n    assert fee(10) == 5\n"})
    command = 'env -i PATH="$PATH" PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 python -m pytest'
    assert learned(project, command, replace("fee.py", "total <", "totl <"), exit=1) == ""


def test_a_finding_with_a_number_is_no_count():
    assert not is_banner("2 links are broken")


@settings(derandomize=True, max_examples=30, deadline=None)
@given(
    st.sampled_from(["too heavy: {} kB", "size={} over={}", "{}% is below the floor"]),
    st.floats(0, 1e6),
    st.integers(0),
)
def test_an_expect_holds_for_any_other_measured_number(form, first, later):
    [expect] = proposed(form.format(f"{first:.2f}", 7))
    search = Search(expect.sought)
    search.look_in(form.format(later, later))
    assert tuple(search.found) == expect.sought


@pytest.mark.parametrize(
    ("file", "code", "command"),
    [
        ("a.py", "def f():\n    return 1\nf()\n", "python a.py"),
        ("a.py", "f = lambda: 1\nf()\n", "python a.py"),
        ("a.js", "const f = () => 1;\nf();\n", "node a.js"),
        ("a.sh", "f() {\n  echo 1\n}\nf\n", "bash a.sh"),
        ("a.c", "int main(void) {\n  return !1;\n}\n", "cc a.c && ./a.out"),
        ("a.rs", "fn main() {\n    let _ = 1;\n}\n", "rustc a.rs && ./a"),
        ("a.go", "package main\n\nfunc main() {\n\t_ = 1\n}\n", "go run a.go"),
    ],
)
def test_the_added_throw_ends_a_program_only_when_it_is_armed(project, file, code, command):
    require(command.split()[0])
    exits = []
    for armed in (False, True):
        mutant = code.replace("1", "2").encode()
        project.write({file: sabotage.throwing(language_of(file), file, code.encode(), mutant, MARK, armed)})
        exits.append(project.run("bash", "-c", command).returncode)
    assert exits[0] == 0 and exits[1] != 0
