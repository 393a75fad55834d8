"""The traps of JUnit files, bats, ShellCheck and pre-commit."""

import json
import os
import shutil

from twinhook.tools.launch import Part
from twinhook.verdict.facts import Expect

from project import replace, require

JUNIT = """<testsuites><testsuite>
    <testcase classname="Stock" name="passes" time="0,5"/>
    <testcase classname="Stock" name="skipped"><skipped/></testcase>
    <testcase classname="Stock" name="java"><failure type="org.opentest4j.AssertionFailedError" message="x"/></testcase>
    <testcase classname="Stock" name="throws"><failure type="java.lang.NullPointerException"/></testcase>
    <testcase classname="Stock" name="set"><failure type="AssertionError">at Stock.setUp(S.java:3)</failure></testcase>
    <testcase classname="Stock" name="errs"><error message="AssertionError: x"/></testcase>
    <testcase classname="Stock" name="vague"><failure message="it went wrong"/></testcase>
</testsuite></testsuites>"""


def test_a_junit_failure_is_an_assertion_only_where_it_says_so(bench):
    bench.write({"whole": JUNIT.encode("utf-16"), "out/old.xml": JUNIT.replace("Stock", "Old")})
    assert bench.results(bench.see("cp whole out/new.xml; false", report="out")) == {
        "Stock::passes": "pass",
        "Stock::java": "failure",
        **dict.fromkeys(("Stock::throws", "Stock::set", "Stock::errs"), "crash"),
        "Stock::vague": "failure?",
    }


def test_junit_files_are_found_by_a_glob(bench):
    bench.write({"whole": JUNIT, "out/a/b/notes.txt": ""})
    seen = bench.see("cp whole out/a/b/TEST-stock.xml; false", report="out/**/TEST-*.xml")
    assert bench.results(seen)["Stock::java"] == "failure"


def test_a_stale_truncated_or_foreign_junit_file_is_not_understood(bench):
    bench.write({"whole": JUNIT, "out.xml": JUNIT})
    for command in ("true", "head -c 400 whole > out.xml", "echo '<html/>' > out.xml"):
        seen = bench.see(f"{command}; false", report="out.xml")
        assert (seen.outcome, seen.problems) == ("broken", ())
        assert "not understood" in seen.detail


def test_a_bats_test_fails_by_assertion_only_on_a_command_that_compares(bench):
    require("bats")
    tests = "".join(f'@test "{name}" {{\n  {body}\n}}\n' for name, body in (
        ("compares (1)", "[[ a == b ]]"), ("calls", "ls nothing"), ("skips", "skip"), ("unasked", "false"),
    ))  # fmt: skip
    bench.write({"a.bats": tests, "b.bats": "@test calls {\n  no-such-tool\n}\n"})
    seen = bench.see("bats --formatter junit .", part=Part(("a.bats",), ("compares (1)", "calls", "skips")))
    assert bench.results(seen) == {"compares (1)": "failure", "calls": "failure?"}


def test_shellcheck_is_read_through_xargs_and_over_the_users_format(bench):
    require("shellcheck")
    bench.write({"a.sh": "#!/bin/sh\necho $1\n"})
    seen = bench.see("ls *.sh | xargs shellcheck -f gcc", Expect(output="a.sh:2:6: SC2086"))
    assert (bench.results(seen), len(seen.found)) == ({"a.sh: SC2086": "failure"}, 1)


def hook(bench, entry, touched=(), language="system", **keys):
    hooks = [{"id": "h", "name": "h", "language": language, "entry": entry, "files": r"\.(py|txt)$", **keys}]
    bench.write({".pre-commit-config.yaml": json.dumps({"repos": [{"repo": "local", "hooks": hooks}]})})
    return bench.see(("pre-commit", "run", "h"), pre_commit="h", touched=touched)


def test_a_hook_sees_unstaged_and_created_files_at_its_own_stage_and_may_have_none(bench):
    def grep():
        return hook(bench, "breakpoint", ("a.py", "new.py"), "pygrep", stages=["manual"])

    assert grep().outcome == "pass"
    bench.project.commit({"a.py": ""})
    bench.write({"a.py": "breakpoint()"})
    assert bench.results(grep()) == {"h": "failure"}
    bench.write({"a.py": "", "new.py": "breakpoint()"})
    assert bench.results(grep()) == {"h": "failure"}


def test_a_hook_that_is_red_on_any_file_is_red_and_twinhooks_own_pre_commit_will_do(bench):
    bench.project.commit({"a.py": "", "other.py": "breakpoint()"})
    folders = bench.project.env["PATH"].split(os.pathsep)
    bench.project.env["PATH"] = os.pathsep.join(each for each in folders if not shutil.which("pre-commit", path=each))
    bench.project.env["SKIP"] = "h"
    assert hook(bench, "breakpoint", ("a.py",), "pygrep").outcome == "failure"


def test_a_hooks_accident_is_no_finding(bench):
    bench.project.commit({"a.py": "print(lfet)\n", "b.py": "(\n", "test_c.py": "def test(): lfet\n"})
    assert bench.results(hook(bench, "ruff check -n --select F", files="a.py")) == {"h: F821": "failure"}
    assert hook(bench, "ruff check -n").outcome == "broken"
    assert hook(bench, "no-such-tool").outcome == "crash"
    assert hook(bench, "python -m pytest --tb=no", files="test_").outcome == "crash"


def test_a_stage_that_only_a_hooks_own_repository_declares_is_found(project):
    manifest = [{"id": "h", "name": "h", "language": "pygrep", "entry": "WIP", "stages": ["commit-msg"]}]
    rev = project.commit({".pre-commit-hooks.yaml": json.dumps(manifest), "message.txt": "Done\n"})
    config = {"repos": [{"repo": str(project.root), "rev": rev, "hooks": [{"id": "h"}]}]}
    project.commit({".pre-commit-config.yaml": json.dumps(config)})
    project.control(None, replace("message.txt", "Done", "WIP"), pre_commit="h")
    assert project.verdicts() == ["caught"]


def test_a_tap_directive_needs_no_description(bench):
    require("perl")
    script = """
        use Test::More;
        SKIP: { skip "no database", 1 }
        TODO: { local $TODO = "later"; ok(0) }
        ok(0, "counts # TODO items");
        ok(1);
        done_testing;
    """
    bench.write({"a.t": script})
    assert bench.results(bench.see("perl a.t", runner="tap")) == {"counts \\# TODO items": "failure?", "test 4": "pass"}
