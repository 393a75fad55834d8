import json
import os
import sys
from dataclasses import replace

import pytest

from twinhook.change.check import CheckRequest, check, rerun
from twinhook.errors import UsageError

from project import CHECKOUT, require

BUGGY = "def even(n):\n    return n % 2 == 1\n"
FIXED = BUGGY.replace("1", "0")
HEAD = "import pytest\nfrom parity import even\n"
STRONG = "def test_two():\n    assert even(2)\n"


def outcomes(project, *args, exit=0, **how):
    tests = project.json("check", "--attempts", "1", *args, exit=exit, **how)["tests"]
    return {test["id"]: (test["verdict"], test["before"]) for test in tests}


def test_each_candidate_is_judged_despite_hangs_load_errors_and_addopts(project):
    table = "@pytest.mark.parametrize('n', [%s])\ndef test_table(n):\n    assert n < 5 or even(n)\n"
    project.commit({
        "parity.py": BUGGY,
        "pytest.ini": "[pytest]\naddopts = -x -m 'not slow'\nmarkers = slow\n",
        "test_a.py": HEAD + table % "1",
    })  # fmt: skip
    tests = """
def test_hang():
    while not even(2): __import__("time").sleep(1)
def test_throw():
    [0][even(3)]
def test_weak():
    assert even(2) in (True, False)
@pytest.mark.slow
def test_slow():
    assert even(2)
"""
    new = "from extra import X\ndef test_new(): assert X\n"
    project.commit(
        {"parity.py": FIXED, "extra.py": "X = 1", "test_a.py": HEAD + tests + table % "6, 1", "test_b.py": new}
    )
    assert outcomes(project, "HEAD", "--timeout", "6") == {
        "test_a.py::test_hang": ("inconclusive", "timeout"),
        "test_a.py::test_throw": ("unattributed", "crash"),
        "test_a.py::test_weak": ("survived", "pass"),
        "test_a.py::test_slow": ("not-run", None),
        "test_a.py::test_table[6]": ("caught", "failure"),
        "test_b.py::test_new": ("survived", "pass"),
    }


def test_added_removed_and_renamed_files_are_put_back_for_a_range(project):
    project.commit({"old name.txt": "text\n" * 9, "gone.txt": "x", "thing/inner": "x"})
    project.commit({"old name.txt": None, "né.txt": "text\n" * 9, "gone.txt": None, "thing/inner": None})
    (project.root / "thing").rmdir()
    facts = {"new": "isfile('né.txt')", "old": "isfile('old name.txt') == 0", "gone": "isfile('gone.txt') == 0"}
    tests = "".join(
        f"def test_{name}(): assert {fact}\n" for name, fact in (facts | {"file": "isfile('thing')"}).items()
    )
    project.commit({"thing": "x", "tests/test_a.py": "from os.path import isfile\n" + tests})
    found = outcomes(project, "HEAD~2..", cwd="tests")
    assert list(found.values()) == [("caught", "failure")] * 4


def test_what_a_test_leaves_behind_is_no_catch(project):
    project.commit({"parity.py": BUGGY})
    test = "import os\ndef test_once():\n    assert not os.path.exists('ran')\n    open('ran', 'w').close()\n"
    project.stage({"parity.py": FIXED, "test_a.py": test})
    assert outcomes(project, exit=1) == {"test_a.py::test_once": ("survived", "pass")}


def test_a_test_that_cannot_be_loaded_on_the_fix_is_dead(project):
    project.commit({"parity.py": BUGGY})
    project.stage({"parity.py": FIXED, "test_a.py": "import absent\n" + STRONG})
    assert "No module named 'absent'" in project.twinhook("check", exit=3).text


def test_comments_alone_are_no_change_and_tests_inside_source_are_named(project):
    project.commit({"parity.py": BUGGY, "test_a.py": HEAD + STRONG})
    project.stage({"parity.py": '"""\n>>> even(2)\nTrue\n"""\n' + BUGGY, "test_a.py": HEAD + "# Why.\n" + STRONG})
    report = project.json("check", exit=1)
    assert (report["tests"], report["put_back"]) == ([], [])
    assert "inside parity.py cannot be split" in report["notes"][0]


def own_environment(project):
    project.write({".gitignore": "__pycache__/\n.venv/\n"})
    project.run(sys.executable, "-m", "venv", "--without-pip", ".venv")
    return next((project.root / ".venv/lib").glob("*/site-packages"))


def test_the_projects_venv_is_used_with_its_editable_install_and_unittest_where_it_has_no_pytest(project):
    packages = own_environment(project)
    project.commit({"src/parity/__init__.py": BUGGY})
    (packages / "_parity.pth").write_text(str(project.root / "src"))
    test = """
        import unittest
        from parity import even
        class Cases(unittest.TestCase):
            def test_each(self):
                for n in (2, 4):
                    with self.subTest(n):
                        self.assertTrue(even(n))
    """
    project.stage({"src/parity/__init__.py": FIXED, "tests/test_a.py": test})
    assert outcomes(project) == {"test_a.Cases.test_each": ("caught", "failure")}


def test_a_missing_runner_is_named(project):
    project.commit({"parity.py": BUGGY})
    project.stage({"parity.py": FIXED, "test_a.py": HEAD + STRONG})
    text = project.twinhook("check", "--run", f"{sys.executable} -S -m pytest", exit=2).text
    assert "started no test runner" in text and "No module named pytest" in text


JAVASCRIPT = """
describe("even", () => {
  test("is old", () => assert.ok(1));
  %s
});
"""
NEW = """test("sees two", () => assert.equal(even(2), true));
  test("is weak", () => assert.ok(even));
  test("throws", () => { if (!even(2)) throw new RangeError("no"); });"""


@pytest.mark.parametrize(
    ("runner", "imports", "prefix"),
    [
        ("node", 'import { describe, test } from "node:test";', "a.test.js::even > "),
        ("vitest", 'import { describe, test } from "vitest";', "a.test.js > even > "),
        ("jest", "", "a.test.js::even \N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK} "),
    ],
)
def test_a_javascript_runner_is_detected_in_its_package(project, runner, imports, prefix):
    require("node", runner)
    if runner == "jest":
        package, export = {"scripts": {"test": "eslint . && jest --ci"}}, "exports.even"
        head = 'const assert = require("assert");\nconst { even } = require("./parity.js");'
    else:
        package, export = {"type": "module"}, "export const even"
        head = f'{imports}\nimport assert from "node:assert";\nimport {{ even }} from "./parity.js";'
    source = f"{export} = (n) => n %% 2 == %d;\n"
    project.write({".gitignore": "node_modules\n", "web/package.json": json.dumps(package)})
    (project.root / "web/node_modules").symlink_to(CHECKOUT / ".tools/node_modules")
    project.commit({"web/parity.js": source % 1, "web/a.test.js": head + JAVASCRIPT % ""})
    project.stage({"web/parity.js": source % 0, "web/a.test.js": head + JAVASCRIPT % NEW})
    assert outcomes(project) == {
        f"{prefix}sees two": ("caught", "failure"),
        f"{prefix}is weak": ("survived", "pass"),
        f"{prefix}throws": ("unattributed", "crash"),
    }


def test_a_node_test_that_blocks_its_process_hides_no_other_candidate(project):
    require("node")
    project.commit({"parity.js": "exports.even = (n) => n % 2 == 1;"})
    tests = """
        const test = require("node:test"), assert = require("node:assert"), { even } = require("./parity.js");
        test("hangs", () => even(2) || Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0));
        test("it's (two)", () => assert.ok(even(2)));
    """
    project.stage({"parity.js": "exports.even = (n) => n % 2 == 0;", "a.test.js": tests})
    assert outcomes(project, "--timeout", "4") == {
        "a.test.js::hangs": ("inconclusive", "timeout"),
        "a.test.js::it's (two)": ("caught", "failure"),
    }


def test_a_go_panic_hides_no_other_candidate(project):
    require("go")
    source = "package parity\nfunc Even(n int) bool { return n%%2 == %d }\n"
    project.commit({"go.mod": "module shop\ngo 1.20\n", "parity/p.go": source % 1})
    tests = """
        package parity
        import "testing"
        func TestPanics(t *testing.T) { if !Even(2) { panic("no") } }
        func TestEach(t *testing.T) { t.Run("two", func(t *testing.T) { if !Even(2) { t.Fatal("odd") } }) }
    """
    project.stage({"parity/p.go": source % 0, "parity/p_test.go": tests})
    assert outcomes(project) == {
        "shop/parity::TestPanics": ("unattributed", "crash"),
        "shop/parity::TestEach": ("caught", "failure"),
        "shop/parity::TestEach/two": ("caught", "failure"),
    }


@pytest.fixture
def here(project, monkeypatch):
    """For calls in this process, which must not hand the options of this run of pytest to the project's."""
    for name in os.environ.keys() - project.env.keys():
        monkeypatch.delenv(name)
    for name, value in project.env.items():
        monkeypatch.setenv(name, value)
    return project


def test_a_rerun_takes_its_worlds_from_the_facts_but_never_its_command(here):
    here.commit({"parity.py": BUGGY, "test_a.py": HEAD + STRONG + "def test_base(): assert even\n"})
    here.commit({"parity.py": FIXED})
    named = {"tests": ("test_a.py::test_two",), "base_tests": ("test_a.py::test_base",)}
    facts = check(CheckRequest(here.root, "HEAD", attempts=1, **named)).facts
    result = rerun(replace(facts, commands=(f"touch {here.outside}/ran",)), here.root)
    assert (result.verdict, [test.id for test in result.tests]) == ("verified", ["test_a.py::test_two"])
    assert not (here.outside / "ran").exists()
    with pytest.raises(UsageError, match="names no test"):
        rerun(replace(facts, policy=replace(facts.policy, tests=("--basetemp=x",))), here.root)
    with pytest.raises(UsageError, match="not the id"):
        rerun(replace(facts, worlds=replace(facts.worlds, before="--output=x")), here.root)


def test_bad_input_is_named(here):
    def refusal(folder=here.root, **request):
        with pytest.raises(UsageError) as error:
            check(CheckRequest(folder, **request))
        return str(error.value)

    here.commit({"a.txt": "1"})
    here.git("switch", "-qc", "side")
    here.commit({"a.txt": "2"})
    here.git("clone", "-q", "--depth=1", here.root.as_uri(), here.outside / "shallow")
    assert "Unknown revision `nope`" in refusal(revision="nope")
    assert "shallow" in refusal(here.outside / "shallow", revision="HEAD")
    assert "shallow" in refusal(here.outside / "shallow", revision="HEAD~1..HEAD")
    assert "not in a git repository" in refusal(here.outside)
    assert "Nothing is staged" in refusal()
    assert "go together" in refusal(before="HEAD")
    assert "timeout" in refusal(revision="HEAD", timeout=float("nan"))
    here.git("switch", "-q", "main")
    here.commit({"a.txt": "3"})
    here.run("git", "merge", "side")
    assert "unmerged, at a.txt" in refusal()


def test_files_that_pytest_ignores_are_data_and_tests_with_no_runner_are_a_note(here):
    here.commit({
        "parity.py": BUGGY,
        "pytest.ini": "[pytest]\nnorecursedirs = fixtures\n",
        "tests/conftest.py": "collect_ignore = ['cases']\n",
        "package.json": '{"scripts": {"test": "karma start"}}',
    })  # fmt: skip
    here.stage({"parity.py": FIXED, "a.test.js": "it('a', () => {})"})
    with pytest.raises(UsageError, match="No test runner was detected"):
        check(CheckRequest(here.root))
    data = {"tests/fixtures/test_b.py": "def test_b(): assert 0", "tests/cases/test_c.py": "def ("}
    here.stage({"tests/test_a.py": HEAD + STRONG, **data})
    result = check(CheckRequest(here.root, attempts=1))
    assert (result.verdict, [test.id for test in result.tests]) == ("verified", ["tests/test_a.py::test_two"])
    assert "a.test.js" in result.facts.notes[0]
    assert check(CheckRequest(here.root, attempts=1, tests=("tests/fixtures/test_b.py",))).verdict == "dead"


def test_under_a_script_of_two_runners_each_gets_the_files_of_its_own_language(here):
    require("node")
    here.commit({"n.js": "exports.n = 1", "test_a.py": "def test_a(): pass"})
    test = "require('node:test')('a', (t) => t.test('b', () => require('assert').equal(require('./n.js').n, 2)))"
    here.stage({"n.js": "exports.n = 2", "a.test.js": test})
    result = check(CheckRequest(here.root, attempts=1, run="python -m pytest && node --test"))
    assert {test.id: test.verdict for test in result.tests} == {"a.test.js::a": "caught", "a.test.js::a / b": "caught"}


def test_a_src_layout_need_not_be_installed(project):
    project.commit({"src/parity.py": BUGGY})
    project.stage({"src/parity.py": FIXED, "tests/test_parity.py": HEAD + STRONG})
    assert outcomes(project) == {"tests/test_parity.py::test_two": ("caught", "failure")}


def test_a_folder_is_listed_once_however_many_of_its_test_files_changed(project):
    looks = project.outside / "looks"
    counter = (
        f"def pytest_collect_file(file_path):\n    print(file_path.name, file=open({str(looks)!r}, 'a'), flush=True)\n"
    )
    project.commit({"parity.py": BUGGY, "conftest.py": counter})
    project.commit({"parity.py": FIXED, **{f"test_{number}.py": HEAD + STRONG for number in range(12)}})
    assert len(outcomes(project, "HEAD")) == 12
    assert 2 <= looks.read_text().split().count("test_0.py") <= 3  # Once in each run.
