"""The five steps of a twin, and the verdicts that they lead to."""

import re
from pathlib import Path

import pytest

from project import Project, replace
from shop import NO_DISCOUNT, NO_VAT, PYTEST, PYTHON_SHOP, SCRIPT_SHOP, runs

REWORDED = {"reworded": replace("shop.conf", "# Rates", "# Taxes")}


def script(body):
    return {**SCRIPT_SHOP, "check.sh": SCRIPT_SHOP["check.sh"].replace("grep -q", f"{body}\n        grep -q")}


def test_a_twin_runs_baseline_mutant_neutral_and_restored_tree(project):
    project.write(SCRIPT_SHOP)
    project.control("./check.sh", NO_VAT, neutral=REWORDED)
    (twin,) = project.json("run")["twins"]
    assert (twin["verdict"], twin["neutral"][0]["outcome"], runs(project)) == ("verified", "pass", 4)
    assert twin["mutations"][0]["by"] == ["VAT must be 20"]
    assert Path(twin["mutations"][0]["log"]).read_text() == "shop.conf: VAT must be 20\n"


def test_no_mutation_is_tried_on_a_red_control(project):
    project.write({**SCRIPT_SHOP, "shop.conf": "vat = 21\n"})
    project.control("./check.sh", replace("shop.conf", "21", "0", exit=1))
    assert project.verdicts(exit=3) == ["not-run"]
    assert runs(project) == 1


@pytest.mark.parametrize(
    ("run", "keys", "outcome"),
    [
        (["./missing.sh"], {}, "crash"),
        ("sleep 30", {"timeout": 0.2}, "timeout"),
        ("echo checked 0 files", {"green_when": "checked [1-9]"}, "empty"),
        ("true", {"setup": "false"}, "broken"),
        ("true", {"cwd": "nowhere"}, "crash"),
    ],
)
def test_a_baseline_that_is_not_green_is_dead(project, run, keys, outcome):
    project.write(SCRIPT_SHOP)
    project.control(run, NO_VAT, **keys)
    (twin,) = project.json("run", exit=3)["twins"]
    assert (twin["verdict"], twin["baseline"]["outcome"]) == ("dead", outcome)


def test_green_over_a_failing_test_is_dead(project):
    project.write({**PYTHON_SHOP, "test_red.py": "def test_red():\n    assert False\n"})
    project.control("python -m pytest -q || true", NO_DISCOUNT)
    assert "exits 0 over a failing test" in project.twinhook("run", exit=3).text


def test_a_red_after_restoring_makes_the_twin_inconclusive(project):
    project.write(script('[ -e "$OUTSIDE/spoilt" ] && exit 1; grep -q "vat = 0" shop.conf && touch "$OUTSIDE/spoilt"'))
    project.control("./check.sh", NO_VAT)
    assert "not green again" in project.twinhook("run", exit=4).text


def test_attempts_that_disagree_are_flaky(project):
    project.write(script('[ "$(wc -l < "$OUTSIDE/runs")" = 4 ] && exit 0'))
    project.control("./check.sh", NO_VAT, attempts=2)
    assert project.verdicts(exit=4) == ["inconclusive/flaky"]


def test_a_red_neutral_rejects_the_twin(project):
    project.write(script("grep -q Rates shop.conf || exit 1"))
    project.control("./check.sh", NO_VAT, neutral=REWORDED)
    assert "harmless edit" in project.twinhook("run", exit=1).text


def test_text_that_the_baseline_prints_too_earns_no_credit(project):
    project.write(script('echo "checking that VAT must be 20"'))
    project.control("./check.sh", NO_VAT)
    assert "the green control prints" in project.twinhook("run", exit=1).text


def test_an_undeclared_red_shows_the_expect_to_paste(project):
    project.write(script("echo starting"))
    project.control("./check.sh", replace("shop.conf", "20", "0"))
    said = project.twinhook("run", exit=1).text
    assert 'expect: {output: "shop.conf: VAT must be"}' in said  # Without the number, which may change.
    assert "starting" not in said


def test_survivors_are_told_apart(project):
    project.write({**PYTHON_SHOP, "unused.py": "RATE = 1\n", "ci.sh": "#!/bin/sh\npython -m pytest -q | cat\n"})
    project.control("./ci.sh", NO_DISCOUNT, replace("prices.py", ">= 10", ">= 9"), replace("unused.py", "1", "2"))
    mutations = project.json("run", exit=1)["twins"][0]["mutations"]
    assert [mutation["reason"] for mutation in mutations] == ["swallowed", "weak", "blind"]
    assert "ci.sh:2" in mutations[0]["advice"]


def test_a_control_gets_no_hint_of_its_world(project):
    project.write(script('env | cut -d= -f1 | sort | xargs >> "$OUTSIDE/names"'))
    project.control("./check.sh", NO_VAT, env={"MODE": "strict"})
    project.twinhook("run")
    (names,) = set((project.outside / "names").read_text().splitlines())
    assert "MODE" in names.split()


def test_the_worst_twin_decides_the_exit_code_and_stops_no_other(project):
    project.write(SCRIPT_SHOP)
    controls = {
        "slow": {"run": "grep -q 20 shop.conf || sleep 30", "timeout": 0.5, "twin": {"m": NO_VAT}},
        "weak": {"run": "true", "twin": {"m": NO_VAT}},
        "stale": {"run": "true", "twin": {"m": replace("shop.conf", "gone", "x")}},
        "dead": {"run": "false", "twin": {"m": NO_VAT}},
        "good": {"run": "./check.sh", "twin": {"m": NO_VAT}},
    }
    project.registry(controls)
    report = project.json("run", exit=3)
    assert report["verdict"] == "dead"
    assert [twin["verdict"] for twin in report["twins"]] == ["inconclusive", "rejected", "stale", "dead", "verified"]
    project.twinhook("run", "slow", "weak", exit=1)


def test_what_setup_starts_lives_until_teardown(project):
    project.write(script('kill -0 "$(cat "$OUTSIDE/server")" || exit 9'))
    setup = 'sleep 30 & echo $! > "$OUTSIDE/server"'
    project.control(
        "./check.sh", NO_VAT, setup=setup, teardown='kill "$(cat "$OUTSIDE/server")" && echo >> "$OUTSIDE/down"'
    )
    assert project.verdicts() == ["caught"]
    assert (project.outside / "down").read_text() == "\n" * 3


def test_a_project_needs_no_git(tmp_path):
    project = Project(tmp_path, git=False)
    project.write(PYTHON_SHOP)
    project.control(PYTEST, NO_DISCOUNT)
    assert project.verdicts() == ["caught"]
    assert project.read(".twinhook/.gitignore") == "*\n"


def test_what_a_control_prints_cannot_steer_the_terminal(project):
    project.write(SCRIPT_SHOP)
    project.control(r"printf 'caf\303\251 \033]0;title\007 \377'; false", NO_VAT)
    project.env |= {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    said = project.twinhook("run", exit=3).text
    assert "title" in said and not re.search("[\x07\x1b]", said)


def test_a_survivor_shows_only_the_lines_at_the_place_that_it_names(project):
    project.write({"list.txt": "first\n" + "same\n" * 20 + "last\n"})
    project.control("true", {"edits": [replace("list.txt", "first", "1st"), replace("list.txt", "last", "99th")]})
    said = project.twinhook("run", exit=1).text
    assert "list.txt:1  - first" in said and "..." in said and "99th" not in said


def test_a_control_that_reads_the_users_own_file_from_a_copy_has_escaped(project):
    project.commit({"app.conf": "limit = 10\n"})
    (project.outside / "installed.conf").symlink_to(project.root / "app.conf")
    project.control('grep -q 10 "$OUTSIDE/installed.conf"', replace("app.conf", "10", "99", exit=1))
    assert project.verdicts("--in-place") == ["caught"]
    assert project.verdicts(exit=4) == ["inconclusive/escaped"]


def test_a_mutation_of_its_own_witness_proves_nothing(project):
    project.commit({"test_a.py": "def test_a():\n    assert 1 == 1\n"})
    project.control("python -m pytest", replace("test_a.py", "== 1", "== 2"))
    assert project.verdicts(exit=1) == ["unattributed/self"]


def test_a_mutation_of_a_test_that_its_witness_inherits_proves_nothing(project):
    base = "class Shared:\n    def test_it(self):\n        assert 1 == 1\n"
    project.commit({"tests/base.py": base, "tests/test_a.py": "from base import Shared\nclass TestA(Shared): pass\n"})
    project.control("python -m pytest", replace("tests/base.py", "== 1", "== 2"))
    assert project.verdicts(exit=1) == ["unattributed/self"]


@pytest.mark.parametrize("runner", ["pytest --doctest-modules", "unittest"])
def test_a_mutation_of_a_doctest_proves_nothing_and_one_of_its_code_does(project, runner):
    loader = "import doctest, fees\ndef load_tests(*_):\n    return doctest.DocTestSuite(fees)\n"
    project.commit({"fees.py": 'def fee():\n    """\n    >>> fee()\n    5\n    """\n    return 2 + 3\n'})
    project.commit({"test_docs.py": loader})
    project.control(f"python -m {runner}", replace("fees.py", "5", "6"), replace("fees.py", "2 +", "4 +"))
    assert project.verdicts(exit=1) == ["unattributed/self", "caught"]


def test_a_test_that_skips_itself_under_the_mutant_is_named(project):
    test = """
        import pytest, rate
        def test_gated():
            if rate.RATE != 2:
                pytest.skip()
        def test_other():
            pass
    """
    project.commit({"rate.py": "RATE = 2\n", "test_a.py": test})
    project.control("python -m pytest", replace("rate.py", "2", "3"))
    assert "did not run under it: test_a.py::test_gated" in project.twinhook("run", exit=1).stdout
