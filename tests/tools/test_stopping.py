"""The Python and Rust runners end at the first attributed failure, and later run the witness alone."""

import json
import sys

import pytest

from twinhook.tools.launch import Part
from twinhook.verdict.facts import Expect

from project import replace, require

IN_ORDER = """
    import unittest

    class Shop(unittest.TestCase):
        def test_1_crashes(self):
            raise KeyError("lost")

        def test_2_asserts(self):
            self.assertEqual(1, 2)

        def test_3_asserts_in_a_subtest(self):
            with self.subTest():
                self.assertEqual(1, 2)

        def test_4_passes(self):
            pass
"""
COUNTED = {
    "fees.py": "FEE = 5\n",
    "test_fees.py": """
        import os, unittest, fees

        class Fees(unittest.TestCase):
            def setUp(self):
                with open(os.environ["OUTSIDE"] + "/tests", "a") as file:
                    print(self._testMethodName, file=file)

            def test_before(self):
                pass

            def test_fee(self):
                self.assertEqual(fees.FEE, 5)

            def test_later(self):
                pass
    """,
    ".gitignore": "__pycache__/\n.*_cache/\n.tox/\n",
}
FREE = replace("fees.py", "5", "0")
DJANGO = {
    "settings.py": "SECRET_KEY = 'x'\n",
    "manage.py": """
        import os, sys
        from django.core.management import execute_from_command_line

        os.environ["DJANGO_SETTINGS_MODULE"] = "settings"
        execute_from_command_line(sys.argv)
    """,
}
STARTERS = {
    **DJANGO,
    "package.json": json.dumps({"scripts": {"test": "python -m pytest"}}),
    "tox.ini": f"""
        [testenv:unit]
        skip_install = true
        allowlist_externals = *
        pass_env = OUTSIDE, PYTEST_DISABLE_PLUGIN_AUTOLOAD
        commands = {sys.executable} -m pytest
    """,
    "noxfile.py": """
        import nox

        @nox.session(python=False)
        def unit(session):
            session.run("python", "-m", "pytest")
    """,
}
CRATE = {
    ".gitignore": "target/\nCargo.lock\n",
    "Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n',
    "src/lib.rs": """
        pub const FEE: u32 = 5;
        #[cfg(test)]
        mod tests {
            use std::env::*;
            #[test] fn before() {}
            #[test] fn fee() { assert!(var("LAX").is_ok() || super::FEE == 5); }
        }
    """,
    "tests/later-on.rs": "#[test] fn later() {}\n#[test] fn latest() {}\n",
}


def executed(project):
    path = project.outside / "tests"
    names = [name.removeprefix("test_") for name in path.read_text().split()]
    path.unlink()
    return names


@pytest.mark.parametrize(
    ("expect", "count"),
    [(Expect(), 2), (Expect(test="subtest"), 3), (Expect(raises="builtins.LookupError"), 1), (Expect(test="no"), 4)],
)
def test_unittest_ends_at_the_failure_that_is_asked_for(bench, expect, count):
    bench.write({"test_shop.py": IN_ORDER})
    seen = bench.see("python -m unittest", part=Part(stop_at=expect))
    assert (seen.executed, seen.stopped) == (count, count < 4)


def test_djangos_other_workers_are_ended_and_do_not_count_as_crashed(bench):
    tests = """
        import time, unittest

        class Fails(unittest.TestCase):
            def test_it(self):
                self.assertEqual(1, 2)

        class Waits(unittest.TestCase):
            def test_it(self):
                time.sleep(1000)
    """
    bench.write({**DJANGO, "test_shop.py": tests})
    seen = bench.see("python manage.py test --parallel 2", part=Part(stop_at=Expect()))
    assert (seen.stopped, bench.results(seen)) == (True, {"test_shop.Fails.test_it": "failure"})


@pytest.mark.parametrize("command", ["python -m unittest", "python manage.py test", "npm test", "tox -e unit", "nox"])
def test_a_first_run_ends_at_the_witness_and_a_later_one_needs_nothing_else(project, command):
    require(command.split()[0])
    project.write({**COUNTED, **STARTERS})
    project.control(command, FREE)
    whole = ["before", "fee", "later"]
    project.twinhook("run", writes=True)
    assert executed(project) == [*whole, "before", "fee", *whole]
    project.twinhook("run", writes=True)
    assert executed(project) == [*whole, "fee", "fee", "fee"]


def test_a_witness_that_failfast_never_comes_to_earns_nothing(project):
    project.write({**COUNTED, "fees.py": "FEE = 5\ndef share():\n    pass\n"})
    project.write({"test_fees.py": project.read("test_fees.py").replace("pass", "fees.share()", 1)})
    project.control("python -m unittest -f", FREE)
    assert project.verdicts() == ["caught"]
    project.write({"fees.py": "FEE = 5\ndef share():\n    return 1 / FEE\n"})
    assert project.verdicts(exit=1) == ["unattributed/crash"]


def test_cargo_starts_no_other_test_program_after_a_red_one(bench):
    require("cargo")
    bench.write(CRATE)
    with bench.edited("src/lib.rs", "u32 = 5", "u32 = 0"):
        seen = bench.see("cargo test --offline --no-fail-fast", part=Part(stop_at=Expect()))
    assert (seen.stopped, bench.results(seen)) == (True, {"tests::before": "pass", "tests::fee": "failure"})


def test_cargo_builds_only_the_test_program_of_a_witness(bench):
    require("cargo")
    bench.write(CRATE)
    witness = next(test.id for test in bench.see("cargo test --offline").passed if test.id == "later")
    with bench.edited("src/lib.rs", "fn before() {}", "fn before() { missing }"):
        assert bench.results(bench.see("cargo test --offline", part=Part.of_ids([witness]))) == {"later": "pass"}


def test_a_known_witness_earns_nothing_once_an_inline_test_blinds_it(project):
    require("cargo")
    project.write(CRATE)
    project.control("cargo test --offline -- --test-threads=1", replace("src/lib.rs", "u32 = 5", "u32 = 0"))
    project.twinhook("run", writes=True)
    assert project.json("run", writes=True)["twins"][0]["mutations"][0]["part"] == ["tests::fee"]
    project.write({"src/lib.rs": project.read("src/lib.rs").replace("before() {}", 'before() { set_var("LAX", "1") }')})
    assert project.verdicts(exit=1, writes=True) == ["survived/weak"]
