"""The tests that a commit adds must be seen to fail."""

import pytest

from project import link_node_packages, require
from shop import PYTHON_SHOP

SHIPPING = """
    FREE_FROM = 50

    def shipping(total):
        if total > FREE_FROM:
            return 0
        return 5
"""
HEAD = "from ship import shipping\n\n"
GOOD = "def test_good():\n    assert shipping(51) == 0\n"
HOLLOW = "def test_hollow():\n    assert shipping(51) is not None\n"


@pytest.fixture
def shop(hooked):
    hooked.commit(PYTHON_SHOP)
    return hooked


def adds(project, files, lands, message="Add shipping"):
    project.stage(files)
    return project.commits("-m", message, lands=lands)


def test_a_hollow_test_of_new_code_is_blocked_with_a_defect_that_got_through(shop):
    said = adds(shop, {"ship.py": SHIPPING, "test_ship.py": HEAD + HOLLOW}, lands=False)
    assert "test_ship.py::test_hollow" in said and "ship.py:5  - return 0" in said and "+ return 1" in said


SLOW_ONCE = """
import os, pathlib, time

def pytest_sessionfinish():
    built = pathlib.Path(os.environ["OUTSIDE"], "built")
    time.sleep(0 if built.exists() else 15)
    built.touch()
"""


def test_a_first_start_that_takes_a_quarter_of_the_budget_does_not_end_the_search(shop):
    shop.commit({"conftest.py": SLOW_ONCE})
    assert "survived" in adds(shop, {"ship.py": SHIPPING, "test_ship.py": HEAD + HOLLOW}, lands=False)


def test_a_good_test_does_not_carry_a_hollow_one(shop):
    said = adds(shop, {"ship.py": SHIPPING, "test_ship.py": HEAD + GOOD + HOLLOW}, lands=False)
    assert "test_hollow" in said and "test_good" not in said


def test_an_older_tests_failure_does_not_count_for_a_commit_of_tests_alone(shop):
    older = shop.read("test_prices.py")
    said = adds(shop, {"test_prices.py": older + "\ndef test_more():\n    price(20)\n"}, lands=False)
    assert "test_more" in said and "prices.py:" in said


@pytest.mark.parametrize(
    ("result", "asserted"),
    [
        ("sorted(items, reverse=False)[count]", "f([2, 2, 2], 1) == 2 and f('aaa', 1) == 'a'"),
        ("list(items) * count", "f('ab', 2) == f('abab', 1)"),
    ],
    ids=["results of several types", "two calls compared"],
)
def test_a_good_test_that_most_defects_get_past_is_not_taken_for_hollow(shop, result, asserted):
    source = f"def f(items, count):\n    unused = count + 1\n    return {result}\n"
    test = f"from ship import f\n\ndef test_f():\n    assert {asserted}\n"
    assert "untried" not in adds(shop, {"ship.py": source, "test_ship.py": test}, lands=True)


@pytest.mark.parametrize(("asserted", "lands"), [("== '1'", True), ("is not None", False)])
def test_a_result_on_which_the_project_itself_would_crash_is_made_wrong_for_the_test_alone(shop, asserted, lands):
    source = """
        class Table(dict):
            def __getitem__(self, key):
                return dict.get(self, key)

            def load(self):
                int(self["size"])
    """
    test = f"""
        from ship import Table

        def test_size():
            table = Table(size="1")
            table.load()
            assert table["size"] {asserted}
    """
    assert "untried" not in adds(shop, {"ship.py": source, "test_ship.py": test}, lands=lands)


@pytest.mark.parametrize(
    ("source", "body"),
    [
        ("def made(g):\n    return g\n", "assert made(lambda: len('ab'))() == 2"),
        ("def made(n):\n    if not n:\n        raise ValueError\n    1 / n\n", "pytest.raises(ValueError, made, 0)"),
        ("def made(items):\n    return map(str, items)\n", "assert list(made([1])) == ['1']"),
    ],
    ids=["a function as the result", "an exception that guards a crash", "an iterator"],
)
def test_what_a_test_observes_is_made_wrong_without_a_crash(shop, source, body):
    test = f"import pytest\nfrom ship import made\n\ndef test_made():\n    {body}\n"
    assert "untried" not in adds(shop, {"ship.py": source, "test_ship.py": test}, lands=True)


def test_a_crash_under_a_suggestion_is_no_catch(shop):
    source = "def first(items):\n    if items:\n        return items[0] + 1\n    return 0\n"
    test = "from ship import first\n\ndef test_first():\n    first([])\n    first([1])\n"
    assert "survived" in adds(shop, {"ship.py": source, "test_ship.py": test}, lands=False)


def test_what_one_suggestion_leaves_behind_does_not_catch_the_next(shop):
    source = """
        import os

        def work(n):
            if n > 1:
                open(os.environ["OUTSIDE"] + "/lock", "w").close()
            size = n * 2
            count = size - 3
            total = count - 4
            other = total - 5
    """
    test = """
        import os
        from ship import work

        def test_work():
            lock = os.environ["OUTSIDE"] + "/lock"
            was_locked = os.path.exists(lock)
            if was_locked:
                os.remove(lock)
            work(1)
            assert not was_locked
    """
    assert "0 of 1 added test seen to fail" in adds(shop, {"ship.py": source, "test_ship.py": test}, lands=True)


def test_a_test_of_a_constant_is_proven_by_its_name(shop):
    test = "from ship import FREE_FROM\n\ndef test_limit():\n    assert FREE_FROM == 50\n"
    assert "untried" not in adds(shop, {"ship.py": SHIPPING, "test_ship.py": test}, lands=True)


def test_a_bare_import_reaches_nothing(shop):
    source = SHIPPING + "    TABLE = [shipping(1), shipping(99)]\n"
    test = "import ship\n\ndef test_notice():\n    assert 'MIT' in open('NOTICE').read()\n"
    said = adds(shop, {"ship.py": source, "NOTICE": "MIT\n", "test_ship.py": test}, lands=True)
    assert "untried" in said


def test_a_test_that_starts_the_project_as_a_program_is_proven(shop):
    test = """
        import subprocess, sys

        def test_cli():
            assert subprocess.check_output([sys.executable, "ship.py"]) == b"0\\n"
    """
    files = {"ship.py": SHIPPING + "    print(shipping(51))\n", "test_ship.py": test}
    assert "untried" not in adds(shop, files, lands=True)


def test_a_test_that_touches_nothing_is_blocked(shop):
    said = adds(shop, {"test_more.py": "def test_more():\n    assert 1 + 1 == 2\n"}, lands=False)
    assert "runs, reads and starts nothing of the project" in said


def test_a_missing_argument_is_no_catch_even_through_the_projects_own_code(shop):
    wrapper = "def ship(*args, **options):\n    return shipping(*args, **options)\n\n"
    shop.commit({"ship.py": wrapper + "def shipping(total):\n    return 5\n"})
    shop.registry({}, fixes={"raises": ["source"]})
    new = wrapper + "def shipping(total, fast=False):\n    if fast:\n        return 9\n    return 5\n"
    test = "from ship import ship\n\ndef test_fast():\n    ship(1, fast=True)\n"
    assert "survived" in adds(shop, {"ship.py": new, "test_ship.py": test}, lands=False)


def test_another_exception_on_the_old_code_is_left_to_the_fix_hook(shop):
    shop.commit({"ship.py": "def share(total, people):\n    return total / people\n"})
    new = "def share(total, people):\n    if not people:\n        return 0\n    return total / people\n"
    test = "from ship import share\n\ndef test_nobody():\n    share(1, 0)\n"
    assert "ends in an exception" in adds(shop, {"ship.py": new, "test_ship.py": test}, lands=True)


@pytest.mark.parametrize(("looks_it_up", "lands"), [("test_ship.py", False), ("ship.py", True)])
def test_a_missing_key_is_a_name_that_the_old_code_lacks_only_if_the_test_looks_it_up(shop, looks_it_up, lands):
    code = {
        "ship.py": "RATES = {'post': 5%s}\n\ndef rates(way):\n    return dict(RATES)\n",
        "test_ship.py": "from ship import rates\n\ndef test_air():\n    assert rates('air') is not None\n",
    }
    code[looks_it_up] = code[looks_it_up].replace("dict(RATES)", "RATES[way]").replace("('air')", "('air')['air']")
    shop.commit({"ship.py": code["ship.py"] % ""})
    said = adds(shop, code | {"ship.py": code["ship.py"] % ", 'air': 9"}, lands=lands)
    assert ("ends in an exception" in said) == lands


PROGRAM = """
import argparse, json

def rates():
    return {"post": 5}

parser = argparse.ArgumentParser()
parser.add_argument("OPTION", action="store_true")
parser.parse_args()
print(json.dumps(rates()))
"""
STARTS_IT = """
import json, subprocess, sys

def test_all():
    done = subprocess.run([sys.executable, "ship.py", "--all"], capture_output=True)
    assert json.loads(done.stdout)["post"] is not None
"""


@pytest.mark.parametrize(("old", "verdict"), [("--brief", "survived"), ("--all", "untried")])
def test_an_option_that_the_old_program_lacks_does_not_excuse_a_hollow_test(project, old, verdict):
    project.commit({"ship.py": PROGRAM.replace("OPTION", old).replace("json.dumps", "")})
    project.write({"ship.py": PROGRAM.replace("OPTION", "--all"), "test_ship.py": STARTS_IT})
    said = project.json("review", "HEAD", exit=int(verdict == "survived"))
    assert [each["verdict"] for each in said["tests"]] == [verdict]


@pytest.mark.parametrize(("reader", "verdict"), [("test", "survived"), ("source", "untried")])
def test_a_new_file_is_a_name_that_the_old_code_lacks_only_if_the_test_opens_it(project, reader, verdict):
    reads = {reader: "open('rates.json').read()"}
    project.commit({"ship.py": f"def rates():\n    {reads.get('source', 'pass')}\n    return 5\n"})
    test = (
        f"from ship import rates\n\ndef test_it():\n    {reads.get('test', 'pass')}\n    assert rates() is not None\n"
    )
    project.write({"rates.json": "{}", "test_ship.py": test})
    said = project.json("review", "HEAD", exit=int(verdict == "survived"))
    assert [each["verdict"] for each in said["tests"]] == [verdict]


@pytest.mark.parametrize(("old", "verdict"), [("n, of", "survived"), ("n, of, rate", "untried")])
def test_an_argument_too_many_for_old_javascript_does_not_excuse_a_hollow_test(project, old, verdict):
    require("vitest")
    link_node_packages(project.root)
    source = "export function tip(%s) {\n  return of.rates.low * n\n}\n"
    project.commit({".gitignore": "node_modules\n", "package.json": '{"type": "module"}', "tip.js": source % old})
    head = "import { expect, test } from 'vitest'\nimport { tip } from './tip.js'\n"
    test = "test('tips', () => { expect(tip(60, 10, { rates: { low: 1 } })).toBeDefined() })"
    project.write({"tip.js": source % "n, rate, of", "tip.test.js": head + test})
    said = project.json("review", "HEAD", exit=int(verdict == "survived"))
    assert [each["verdict"] for each in said["tests"]] == [verdict]


@pytest.mark.parametrize(("old", "verdict"), [("$n, $of", "survived"), ("$n, $of, $rate", "untried")])
def test_an_argument_too_many_for_old_php_does_not_excuse_a_hollow_test(project, old, verdict):
    require("phpunit")
    source = "<?php\nfunction tip(%s) {\n    return count($of) * $n;\n}\n"
    project.commit({".gitignore": ".phpunit*\n", "src/tip.php": source % old})
    test = """
        <?php
        require_once __DIR__ . "/../src/tip.php";
        class TipTest extends \\PHPUnit\\Framework\\TestCase {
            public function testTips() { $this->assertNotNull(tip(60, 10, [1])); }
        }
    """
    project.write({"src/tip.php": source % "$n, $rate, $of", "tests/TipTest.php": test})
    said = project.json("review", "HEAD", exit=int(verdict == "survived"))
    assert [each["verdict"] for each in said["tests"]] == [verdict]


def test_a_hollow_test_is_not_excused_by_crashing_on_what_stands_in_for_an_empty_list(shop):
    source = "def faults(total):\n    found = []\n    if total < 0:\n        found.append(1j)\n    return found\n"
    source += "\ndef check(total):\n    return faults(total + 1 if total > 9 else total)\n"
    test = "from ship import check\n\ndef test_none():\n    assert [each.imag for each in check(10)] is not None\n"
    assert "survived" in adds(shop, {"ship.py": source, "test_ship.py": test}, lands=False)


def test_the_defects_on_the_changed_lines_are_tried_first(shop):
    steps = "".join(f"    seen.append(total + {number})\n" for number in range(30))
    source = "def ship(total, notes, seen):\n%s" + steps
    shop.commit({"ship.py": source % ""})
    test = "from ship import ship\n\ndef test_notes():\n    ship(1, notes := [], [])\n    assert notes == [1]\n"
    shop.write({"ship.py": source % "    notes.append(total)\n", "test_ship.py": test})
    (judged,) = shop.json("review", "HEAD")["tests"]
    assert (judged["reason"], judged["defect"]["line"]) == ("suggestion", 2)


@pytest.mark.parametrize(("check", "verdict"), [("assert %s['free'] is True", "caught"), ("%s", "untried")])
def test_a_test_that_parses_json_is_proved_by_its_values_and_may_only_require_the_form(shop, check, verdict):
    shop.commit({"ship.py": "import json\n\ndef shipping(order):\n    return json.dumps(order)\n"})
    test = f"import json\n\ndef test_it():\n    {check % 'json.loads(shipping(dict(free=True)))'}\n"
    shop.write({"test_ship.py": HEAD + test})
    assert [each["verdict"] for each in shop.json("review", "HEAD")["tests"]] == [verdict]


@pytest.mark.parametrize(
    "written",
    [
        "for (const n of [51, 60]) test(`tips ${n}`, () => { %s })",
        "if (process.pid) { test('tips', () => { %s }) }",
        "const posix = describe\nposix('some', () => { test('tips', () => { %s }) })",
        "describe('some', () => { test('tips', () => { %s }, 9000) }, 9000)",
    ],
    ids=["in a loop", "in a branch", "in a suite under another name", "before a time limit"],
)
def test_a_hollow_test_of_javascript_is_found_however_it_is_declared(project, written):
    require("vitest")
    link_node_packages(project.root)
    source = {"package.json": '{"type": "module"}', "tip.js": "export const tip = (n) => n / 10\n"}
    project.commit({".gitignore": "node_modules\n", **source})
    head = "import { describe, expect, test } from 'vitest'\nimport { tip } from './tip.js'\n"
    project.write({"tip.test.js": head + written % "expect(tip(60)).toBeDefined()"})
    assert [each["verdict"] for each in project.json("review", "HEAD", exit=1)["tests"]] == ["survived"]


def test_an_assertion_that_only_relays_the_crash_of_a_program_earns_no_credit(shop):
    shop.commit({"ship.py": "def names():\n    return ['post']\n\n(only,) = names()\n"})
    run = "subprocess.run([sys.executable, 'ship.py'], capture_output=True, text=True)"
    test = f"import subprocess, sys\n\ndef test_it():\n    done = {run}\n    assert not done.returncode, done.stderr\n"
    shop.write({"test_ship.py": test})
    assert [each["verdict"] for each in shop.json("review", "HEAD")["tests"]] == ["untried"]


@pytest.mark.parametrize("command", [("review", "HEAD"), ("audit",)], ids=" ".join)
def test_a_table_whose_title_is_all_wildcard_does_not_carry_the_tests_beside_it(project, command):
    require("vitest")
    link_node_packages(project.root)
    source = {"package.json": '{"type": "module"}', "tip.js": "export const tip = (n) => n / 10\n"}
    project.commit({".gitignore": "node_modules\n", **source})
    tests = """
        import { expect, test } from 'vitest'
        import { tip } from './tip.js'
        test.each([60, 70])('%i', (n) => { expect(tip(n) * 10).toBe(n) })
        test.each([1, 2])('some for %i', (n) => { expect(tip(n)).toBeDefined() })
        test('hollow', () => { expect(tip(60)).toBeDefined() })
    """
    project.write({"tip.test.js": tests})
    assert [each["verdict"] for each in project.json(*command, exit=1)["tests"]] == ["caught", "survived", "survived"]


def test_a_benchmark_need_assert_nothing(shop):
    shop.commit({"conftest.py": "import pytest\n\n@pytest.fixture\ndef benchmark():\n    return lambda work: work()\n"})
    test = "def test_speed(benchmark):\n    benchmark(lambda: shipping(51))\n"
    assert "is a benchmark" in adds(shop, {"ship.py": SHIPPING, "test_ship.py": HEAD + test}, lands=True)


def test_defaults_that_a_test_does_not_rely_on_cannot_condemn_it(shop):
    defaults = "".join(f"    unused_{number}: int = {number},\n" for number in range(9))
    shop.commit({"ship.py": "def shipping(total):\n    return total + 5\n"})
    source = f"def shipping(\n    total,\n{defaults}):\n    return total + 5\n"
    test = "def test_adds():\n    assert shipping(1) == 6\n"
    assert "survived" not in adds(shop, {"ship.py": source, "test_ship.py": HEAD + test}, True, "refactor: options")


def test_the_policy_may_only_warn(shop):
    shop.registry({}, fixes={"weak": "warn"})
    shop.commit()
    assert "goes ahead" in adds(shop, {"ship.py": SHIPPING, "test_ship.py": HEAD + HOLLOW}, lands=True)


@pytest.mark.parametrize(
    ("subject", "lands"),
    [
        ("refactor: multiply", True),
        ("Fix ruff lint errors", True),
        ("Change the price", True),
        ("Fix the lint of prices", False),
    ],
)
def test_only_a_claimed_fix_needs_a_test_that_fails_on_the_old_code(shop, subject, lands):
    test = shop.read("test_prices.py") + "\ndef test_two():\n    assert price(2) == 20\n"
    shop.stage({"prices.py": shop.read("prices.py").replace("count * 10", "10 * count"), "test_prices.py": test})
    said = shop.commits("-m", subject, lands=lands)
    assert ("pass without the fix" in said) != lands


OTHER_LANGUAGES = {
    "node": (
        {"package.json": '{"type": "module", "scripts": {"test": "node --test"}}'},
        {"tip.js": "export const tip = (n) => (n > 50 ? n / 10 : 0)\n"},
        "tip.test.js",
        "import assert from 'node:assert'\nimport test from 'node:test'\nimport { tip } from './tip.js'\n"
        "test('tips', () => %s)\n",
        ("assert.equal(tip(60), 6)", "assert.notEqual(tip(60), undefined)"),
    ),
    "go": (
        {"go.mod": "module shop\n\ngo 1.19\n", "shop.go": "package shop\n"},
        {"tip.go": "package shop\n\nfunc Tip(n int) int {\n\tif n > 50 {\n\t\treturn 6\n\t}\n\treturn 0\n}\n"},
        "tip_test.go",
        'package shop\n\nimport "testing"\n\nfunc TestTips(t *testing.T) {\n\tif %s {\n\t\tt.Fail()\n\t}\n}\n',
        ("Tip(60) != 6", "Tip(60) < 0"),
    ),
    "cargo": (
        {
            "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\n',
            "src/lib.rs": "",
            ".gitignore": "target\n*.lock",
        },
        {},
        "src/lib.rs",
        "#![deny(warnings)]\n"
        "pub fn tip(n: i32) -> i32 {\n    if n > 50 { 6 } else { 0 }\n}\n\n#[test]\nfn tips() { %s; }\n",
        ("assert_eq!(tip(60), 6)", "assert!(tip(60) >= 0)"),
    ),
}


@pytest.mark.parametrize("is_good", [True, False], ids=["good", "hollow"])
@pytest.mark.parametrize("program", OTHER_LANGUAGES)
def test_other_languages(hooked, program, is_good):
    require(program)
    base, source, file, test, (good, hollow) = OTHER_LANGUAGES[program]
    hooked.registry({}, **{"hook-budget": 600})  # A compiler with an empty cache may use up the usual one.
    hooked.commit(base)
    said = adds(hooked, {**source, file: test % (good if is_good else hollow)}, lands=is_good)
    assert ("untried" not in said and "gap" in said) if is_good else ("survived" in said and "ips" in said), said


def test_a_script_that_no_test_runs_holds_no_defect_that_they_missed(shop):
    script = "for size in (200, 500):\n    total = size * 2\n    half = size / 2\n"
    test = "import prices\n\ndef test_ten():\n    assert prices.price(10).real == 90\n"
    said = adds(shop, {"bench.py": script, "test_ten.py": test}, lands=True, message="test: ten")
    assert "survived" not in said and said.count("unreached") == 1


def test_an_assert_in_the_projects_own_code_proves_no_test(shop):
    source = "def shipping(total):\n    fee = total + 1\n    assert fee == total + 1\n    return fee\n"
    assert "survived" in adds(shop, {"ship.py": source, "test_ship.py": HEAD + HOLLOW}, lands=False)


def test_a_test_that_only_requires_no_exception_is_untried(shop):
    source = "def shipping(total):\n    if total < 0:\n        raise ValueError(total)\n"
    said = adds(shop, {"ship.py": source, "test_ship.py": HEAD + "def test_zero():\n    shipping(0)\n"}, lands=True)
    assert "fails if a defect makes the code raise" in said


def test_a_trace_that_fails_is_named_as_the_cause(shop):
    test = HEAD + "def test_it():\n    assert shipping(51) is not None and len(open('ship.py').read()) < 200\n"
    assert "fails with twinhook's marks" in adds(shop, {"ship.py": SHIPPING, "test_ship.py": test}, lands=True)


def test_a_comment_accepts_a_hollow_test_as_a_waiver(shop):
    test = HEAD + "# twinhook: accepted it is a smoke test\n" + HOLLOW
    assert "test_hollow: it is a smoke test" in adds(shop, {"ship.py": SHIPPING, "test_ship.py": test}, lands=True)


@pytest.mark.parametrize("trailer", ["", "No-Twin: a smoke test"], ids=["plain", "waived"])
@pytest.mark.parametrize("given_by", ["-m", "-F"])
def test_a_trailer_waives_a_hollow_test_at_whichever_stage_can_see_it(shop, given_by, trailer):
    message = f"Add shipping\n\n{trailer}"
    (shop.outside / "message").write_text(message)
    shop.stage({"ship.py": SHIPPING, "test_ship.py": HEAD + HOLLOW})
    said = shop.commits(given_by, message if given_by == "-m" else shop.outside / "message", lands=bool(trailer))
    assert ("twinhook-fix will block" in said) == (given_by == "-F")


def test_of_a_merge_only_what_neither_parent_has_is_judged(shop):
    shop.git("switch", "-qc", "other")
    shop.commit({"ship.py": SHIPPING, "test_ship.py": HEAD + HOLLOW})
    shop.git("switch", "-q", "main")
    shop.git("merge", "-q", "--no-ff", "--no-commit", "other")
    shop.stage({"test_more.py": "def test_more():\n    assert True\n"})
    said = shop.commits("-m", "Merge other", lands=False)
    assert "test_more" in said and "test_hollow" not in said


def test_tests_that_cannot_be_started_get_a_warning_with_the_cause(shop):
    shop.commit({"conftest.py": "raise RuntimeError('no frontend')\n"})
    said = adds(shop, {"ship.py": SHIPPING, "test_ship.py": HEAD + GOOD}, lands=True)
    assert "nothing was judged" in said and "no frontend" in said


def test_each_test_is_judged_although_the_runner_stops_at_the_first_failure(shop):
    shop.commit({"pytest.ini": "[pytest]\naddopts = -x\n"})
    said = adds(shop, {"ship.py": SHIPPING, "test_ship.py": HEAD + GOOD + HOLLOW}, lands=False)
    assert "test_hollow" in said and "ship.py:5" in said


def verdicts(project, files):
    project.write(files)
    return {test["id"].rpartition("::")[2]: test["verdict"] for test in project.json("review", "HEAD", exit=1)["tests"]}


def test_a_parser_excuses_only_a_test_that_does_not_go_on_to_look_inside(shop):
    tests = """
        import tomllib
        from ship import settings

        def test_form():
            assert isinstance(tomllib.loads(settings(5)), dict)

        def test_size():
            assert tomllib.loads(settings(5))["size"] is not None
    """
    source = "def settings(size):\n    size = size + 1\n    size = size * 2\n    return f'size = {size}'\n"
    found = verdicts(shop, {"ship.py": source, "test_ship.py": tests})
    assert found == {
        "test_form": "untried",
        "test_size": "survived",
    }


def test_a_helper_that_only_fetches_a_value_does_not_excuse_a_hollow_test(shop):
    tests = """
        import asyncio, os
        from ship import shipping

        def fetch(total):
            assert os.sep in "/\\\\"
            return shipping(total)

        async def check(total):
            assert shipping(total) != 77

        def test_fetched():
            fee = fetch(51)
            assert fee is not None

        def test_checked():
            asyncio.run(check(51))
    """
    found = verdicts(shop, {"ship.py": SHIPPING, "test_ship.py": tests})
    assert found == {"test_fetched": "survived", "test_checked": "untried"}


def test_a_test_of_a_type_that_depends_on_a_branch_is_proven(shop):
    steps = "".join(f"    seen.append(total + {number})\n" for number in range(12))
    source = f"def ship(total, full):\n    fee = [total] if full else total\n    seen = []\n{steps}    return fee\n"
    test = "from ship import ship\n\ndef test_full():\n    assert isinstance(ship(1, True), list)\n"
    assert "untried" not in adds(shop, {"ship.py": source, "test_ship.py": test}, lands=True)
