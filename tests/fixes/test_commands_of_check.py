"""`check` runs the tests as the user runs them, and finds them again whatever they are called."""

import sys

import pytest

from project import CHECKOUT, require

BUGGY = "def fee(n):\n    return 5 if n > 10 else 9\n"
FIXED = BUGGY.replace(">", ">=")
STRONG = "from fees import fee\ndef test_ten():\n    assert fee(10) == 5\n"


def verdicts(project, *args, **how):
    return [test["verdict"] for test in project.json("check", *args, **how)["tests"]]


def test_the_registrys_test_control_gives_its_setup_and_env(project):
    project.registry({"tests": {"run": "python -m pytest", "env": {"N": "10"}, "setup": "echo 5 > fee.txt"}})
    project.commit({"fees.py": BUGGY})
    test = """
        import os
        from fees import fee
        def test_ten():
            assert fee(int(os.environ["N"])) == int(open("fee.txt").read())
    """
    assert verdicts(project, project.commit({"fees.py": FIXED, "test_fees.py": test})) == ["caught"]


def test_the_registrys_wrap_goes_around_a_detected_command(project):
    project.registry({}, wrap=["sh", "-c", 'touch "$OUTSIDE/wrapped"; exec "$@"', "sh"])
    project.commit({"fees.py": BUGGY})
    assert verdicts(project, project.commit({"fees.py": FIXED, "test_fees.py": STRONG})) == ["caught"]
    assert (project.outside / "wrapped").exists()


def test_worktree_checks_work_that_is_not_staged(project):
    project.commit({"fees.py": BUGGY})
    project.write({"fees.py": FIXED, "test_fees.py": STRONG})
    assert "--worktree" in project.twinhook("check", exit=2).stderr
    assert verdicts(project, "--worktree") == ["caught"]


def test_a_commits_own_trailer_accepts_its_exception(project):
    project.commit({"fees.py": "def fee(n):\n    return {}[n]\n"})
    project.commit({"fees.py": FIXED, "test_fees.py": STRONG}, "Fix the fee\n\nRaises: KeyError")
    assert verdicts(project, "HEAD") == ["caught"]


@pytest.mark.parametrize(("assertion", "verdict"), [("fee(10) == 5", "caught"), ("fee(10)", "survived")])
def test_an_id_that_changes_on_every_run_is_followed(project, assertion, verdict):
    project.commit({"fees.py": BUGGY})
    test = f"""
        import uuid, pytest
        from fees import fee
        @pytest.mark.parametrize("order", [str(uuid.uuid4())])
        def test_ten(order):
            assert {assertion}
    """
    fix = project.commit({"fees.py": FIXED, "test_fees.py": test})
    assert verdicts(project, fix, exit=int(verdict != "caught")) == [verdict]


def test_a_title_that_holds_the_changed_value_is_followed(project):
    require("node")
    project.commit({"fees.js": "exports.rate = 19;\n"})
    test = """
        const { rate } = require("./fees");
        require("node:test")(`${rate} is a share`, () => require("assert").ok(rate < 1));
    """
    assert verdicts(project, project.commit({"fees.js": "exports.rate = 0.19;\n", "a.test.js": test})) == ["caught"]


CRATE = {".gitignore": "target/\nCargo.lock\n", "Cargo.toml": '[package]\nname = "half"\nedition = "2021"\n'}


@pytest.mark.parametrize(("assertion", "verdict"), [("== 3", "caught"), ("> 0", "survived")])
def test_rusts_inline_tests_stay_while_the_code_around_them_is_put_back(project, assertion, verdict):
    require("cargo")
    code = "pub fn half(n: i32) -> i32 { n / %d }\n#[cfg(test)]\nmod tests {\n#[test]\nfn old() {}\n%s}\n"
    project.commit({**CRATE, "src/lib.rs": "pub mod a;\n", "src/a.rs": code % (3, "")})
    project.commit({"src/a.rs": code % (2, "#[test]\nfn six() { assert!(super::half(6) " + assertion + "); }\n")})
    tests = project.json("check", "HEAD", "--attempts", "1", exit=int(verdict != "caught"))["tests"]
    assert [(test["id"], test["verdict"]) for test in tests] == [("a::tests::six", verdict)]


def test_inline_tests_are_found_beside_valid_rust_that_the_grammar_rejects(project):
    require("cargo")
    code = "pub fn twice(text: &str) -> Result<i32, std::num::ParseIntError> { Ok(try!(text.parse::<i32>()) * %d) }\n"
    project.commit({**CRATE, "Cargo.toml": '[package]\nname = "old"\n', "src/lib.rs": code % 3})
    project.commit({"src/lib.rs": code % 2 + '#[test]\nfn six() { assert_eq!(twice("3"), Ok(6)); }\n'})
    assert verdicts(project, "HEAD") == ["caught"]


@pytest.mark.parametrize(("old", "verdict"), [("None", "unattributed"), ("Some([1][n])", "caught")])
def test_a_panic_in_an_inline_test_is_not_one_of_the_source_around_it(project, old, verdict):
    require("cargo")
    code = "pub fn at(n: usize) -> Option<u8> { %s }\n"
    project.commit({**CRATE, "src/lib.rs": code % old})
    project.commit({"src/lib.rs": code % "Some(n as u8)" + "#[test]\nfn far() { at(5).unwrap(); }\n"})
    assert verdicts(project, "HEAD", "--raises", "source", exit=int(verdict != "caught")) == [verdict]


def test_a_quiet_cargo_behind_make_runs_the_candidates_and_names_them(project):
    require("cargo")
    slow = "#[test]\nfn slow() { loop {} }\n"
    project.commit({**CRATE, "Makefile": b"test:\n\tcargo test -q --no-fail-fast -- -q\n", "tests/a.rs": slow})
    project.commit({"src/lib.rs": "pub const N: u8 = 1;\n"})
    project.commit({"src/lib.rs": "pub const N: u8 = 2;\n#[test]\nfn two() { assert_eq!(N, 2); }\n"})
    assert verdicts(project, "HEAD", "--run", "make test") == ["caught"]


WRITES_JUNIT = """
    #!/bin/bash
    for case in tests/*.case; do
      fault=; grep -qf "$case" app.conf || fault='<failure type="AssertionError"/>'
      echo "<testcase name='$case'>$fault</testcase>"
    done | sed '1i<testsuite>' | sed '$a</testsuite>' > report.xml
    ! grep -q failure report.xml
"""


@pytest.mark.parametrize(("case", "verdict"), [("= 10", "caught"), ("limit", "survived")])
def test_a_runner_that_writes_junit_runs_whole_and_its_new_tests_are_the_candidates(project, case, verdict):
    project.registry({"tests": {"run": "./run.sh", "report": "report.xml"}})
    project.commit({"run.sh": WRITES_JUNIT, "app.conf": "limit = 99\n", "tests/old.case": "limit\n"})
    project.commit({"app.conf": "limit = 10\n", "tests/new.case": f"{case}\n"})
    tests = project.json("check", "HEAD", exit=int(verdict != "caught"))["tests"]
    assert [(test["id"], test["verdict"]) for test in tests] == [("tests/new.case", verdict)]


@pytest.mark.parametrize(
    ("line", "verdict"),
    [
        ("grep -q 10 app.conf || { echo too high; exit 1; }", "caught"),
        ("grep -q limit app.conf", "survived"),
        ("echo too high; grep -q 10 app.conf", "unattributed"),
        ("grep -q 10 app.conf || { echo too high; no_such_command; }", "unattributed"),
    ],
)
def test_a_script_is_a_proof_only_by_the_text_that_the_old_code_alone_causes(project, line, verdict):
    project.commit({"app.conf": "limit = 99\n"})
    project.commit({"app.conf": "limit = 10\n", "check.sh": f"#!/bin/bash\n{line}\n"})
    asked = ("HEAD", "--run", "./check.sh", "--expect", "too high")
    assert verdicts(project, *asked, exit=int(verdict != "caught")) == [verdict]


def test_the_script_of_the_registry_that_the_fix_changed_is_its_proof(project):
    project.registry({"links": {"run": "true"}, "limit": {"run": "./check.sh"}})
    project.commit({"app.conf": "limit = 99\n", "check.sh": "#!/bin/bash\n"})
    project.commit({"app.conf": "limit = 10\n", "check.sh": "#!/bin/bash\n! grep 99 app.conf\n"})
    assert verdicts(project, "HEAD", "--expect", "= 99") == ["caught"]


def test_among_scripts_that_are_equally_likely_none_is_guessed(project):
    project.registry({"links": {"run": "true"}, "limit": {"run": "! grep 99 app.conf"}})
    project.commit({"app.conf": "limit = 99\n"})
    project.commit({"app.conf": "limit = 10\n"})
    assert "links, limit" in project.twinhook("check", "HEAD", "--expect", "= 99", exit=2).text


def test_a_subprocess_that_runs_the_users_own_code_is_an_escape_and_no_survivor(project):
    project.commit({"fees.py": BUGGY + "print(fee(10))\n"})
    (project.outside / "installed.py").symlink_to(project.root / "fees.py")
    test = """
        import os, subprocess, sys
        def test_ten():
            assert subprocess.check_output([sys.executable, os.environ["OUTSIDE"] + "/installed.py"]) == b"5\\n"
    """
    project.commit({"fees.py": FIXED + "print(fee(10))\n", "test_fees.py": test})
    (found,) = project.json("check", "HEAD", exit=4)["tests"]
    assert (found["verdict"], found["reason"]) == ("inconclusive", "escaped")


def test_the_python_api_checks_mines_and_counts(project):
    project.registry({"tests": {"run": "python -m pytest"}})
    project.commit({"fees.py": BUGGY})
    project.commit({"fees.py": FIXED, "test_fees.py": STRONG}, "Fix the fee")
    program = """
        import twinhook
        print(twinhook.check("HEAD", attempts=1).verdict)
        print(*(fix.verdict for fix in twinhook.mine(twinhook.load(), write=True)))
        print(twinhook.coverage(twinhook.load()).percent)
    """
    project.write({"../program.py": program})
    assert project.run(sys.executable, "../program.py").stdout == "verified\ncaught\n100.0\n"


@pytest.fixture
def mocha_project(project):
    require("mocha", "make")
    (project.outside / "node_modules").symlink_to(CHECKOUT / ".tools/node_modules")
    project.write({"fees.js": "exports.fee = (n) => (n > 10 ? 5 : 9);"})
    return project


def fix_with_mocha(project, body, older=""):
    test = f'{older}it("ten", () => require("assert").equal(require("../fees").fee({body}), 5));'
    return project.commit({"fees.js": project.read("fees.js").replace("> 10", ">= 10"), "test/fees.js": test})


def test_an_older_red_test_does_not_hide_a_candidate_from_a_runner_that_bails(mocha_project):
    older = 'it("is red already", () => { throw new Error("no network"); });\n'
    mocha_project.commit({"package.json": '{"scripts": {"test": "mocha --bail"}}', "test/fees.js": older})
    assert verdicts(mocha_project, fix_with_mocha(mocha_project, "10", older)) == ["caught"]


def test_a_test_script_that_hands_over_to_make_keeps_what_its_recipe_sets(mocha_project):
    package = '{"scripts": {"test": "make test"}, "devDependencies": {"mocha": "*"}}'
    mocha_project.commit({"package.json": package, "Makefile": ".PHONY: test\ntest:\n\t@N=10 mocha\n"})
    assert verdicts(mocha_project, fix_with_mocha(mocha_project, "process.env.N")) == ["caught"]


@pytest.mark.parametrize(
    "asserted", ["'>= 10' in open('fees.py').read()", "hasattr(fees, 'tip')", "getattr(fees, 'tip', int)() == 1"]
)
def test_the_text_of_a_fix_and_the_names_that_it_adds_prove_nothing(project, asserted):
    project.commit({"fees.py": BUGGY})
    test = f"import fees\ndef test_it():\n    assert {asserted}\n"
    project.commit({"fees.py": FIXED + "def tip():\n    return 1\n", "test_fees.py": test})
    assert project.json("check", "HEAD", exit=1)["tests"][0]["verdict"] != "caught"


def test_a_fix_whose_tests_use_only_what_it_adds_is_told_so(project):
    project.commit({"fees.py": "def fee(n):\n    return n\n"})
    fixed = "def fee(n):\n    return capped(n)\n\ndef capped(n):\n    return min(n, 9)\n"
    test = "from fees import capped\n\ndef test_cap():\n    assert capped(10) == 9\n"
    project.commit({"fees.py": fixed, "test_fees.py": test}, "Fix the fee")
    assert "a test of that alone proves no fix: capped" in project.twinhook("check", "HEAD", exit=1).text


def test_a_new_name_in_an_import_does_not_keep_the_files_other_tests_from_being_judged(project):
    project.commit({"fees.py": BUGGY})
    project.commit({"fees.py": FIXED + "def tip():\n    return 1\n", "test_fees.py": "from fees import tip\n" + STRONG})
    assert project.json("check", "HEAD")["verdict"] == "verified"


@pytest.mark.parametrize(("count", "verdict"), [(10, "verified"), (11, "rejected")], ids=["at the bug", "beside it"])
@pytest.mark.parametrize("imported", ["{ fee } from './fees.mjs'", "* as all from './fees.mjs'; const { fee } = all"])
@pytest.mark.parametrize("exported", ["export %s", "%s\nexport { fee };"])
def test_a_function_that_the_fix_only_exports_is_judged_as_it_was(project, exported, imported, count, verdict):
    require("node")
    buggy = "function fee(n) { return n > 10 ? 5 : 9; }"
    head = f"import test from 'node:test'; import assert from 'node:assert'; import {imported};\n"
    test = f"{head}test('fee', () => {{ assert.equal(fee({count}), 5); }});\n"
    project.commit({"fees.mjs": f"{buggy}\nexport const all = [fee];\n"})
    project.commit({"fees.mjs": exported % buggy.replace(">", ">="), "fees.test.mjs": test})
    assert project.json("check", "HEAD", "--run", "node --test", exit=int(count == 11))["verdict"] == verdict


@pytest.mark.parametrize(("folder", "verdict"), [("migrations", "rejected"), ("schema", "verified")])
def test_a_database_error_that_the_fixs_own_migration_ends_is_not_the_bug(project, folder, verdict):
    store = f"""
        import glob, sqlite3
        def count():
            db = sqlite3.connect(":memory:")
            for path in glob.glob("{folder}/*.sql"):
                db.executescript(open(path).read())
            return db.execute("SELECT count(*) FROM item").fetchone()[0]
    """
    project.commit({"store.py": store})
    test = "import store\ndef test_empty():\n    assert store.count() == 0\n"
    project.commit({f"{folder}/1.sql": "CREATE TABLE item (n);", "test_store.py": test})
    assert project.json("check", "HEAD", "--raises", "source", exit=int(verdict != "verified"))["verdict"] == verdict
