"""The traps of pytest, unittest, ruff and mypy."""

import pytest

from twinhook.tools.launch import Part
from twinhook.verdict.facts import Expect

from project import require

CASES = """
    import subprocess, sys, unittest, stock

    class Stock(unittest.TestCase):
        def test_sub(self):
            for number in (1, 2):
                with self.subTest(number):
                    self.assertEqual(number, 1)

        def test_throws(self):
            stock.take()

        def test_nests(self):
            assert subprocess.run([sys.executable, "-m", "unittest", "inner"], capture_output=True).returncode

        @unittest.skip("later")
        def test_skipped(self): pass

    class Prepared(unittest.TestCase):
        def setUp(self): self.fail()
        def test_it(self): pass
"""
FILES = {
    "src/stock.py": "def take():\n    raise KeyError()\n",
    "test_stock.py": CASES,
    "inner.py": "import unittest\nclass T(unittest.TestCase):\n    def test(self): self.fail()\n",
}


@pytest.mark.parametrize("python", ["python", "python3.8", "python3.13"])
def test_unittest_collects_subtests_and_reads_the_frames(bench, python):
    require(python)
    bench.write(FILES | {"src/sitecustomize.py": "print('own site')"})
    seen = bench.see(f"PYTHONPATH=src {python} -m unittest -b")
    assert bench.results(seen) == {
        "test_stock.Stock.test_sub": "failure",
        "test_stock.Stock.test_throws": "crash",
        "test_stock.Stock.test_nests": "pass",
        "test_stock.Prepared.test_it": "crash",
    }
    assert (seen.problems[-1].raises[:2], seen.problems[-1].frames) == (
        ("KeyError", "LookupError"),
        ("test_stock.py", "src/stock.py"),
    )
    assert bench.log(seen).count("own site") == 1


def test_unittest_honours_a_focus_also_outside_its_own_selection(bench):
    bench.write(FILES | {"test_other.py": "(", "ci.sh": "#!/bin/sh\npython -m unittest\n"})
    bench.project.env["PYTHONPATH"] = "src"
    wanted = ("test_stock.Stock.test_sub", "inner.T.test")
    seen = bench.see("./ci.sh", runner="unittest", part=Part(("test_stock.py", "inner.py"), wanted))
    assert bench.results(seen) == dict.fromkeys(wanted, "failure")
    assert bench.see("python -m unittest", part=Part(("test_other.py",))).outcome == "broken"


def test_pytest_tells_its_kinds_of_failed_apart(bench):
    tests = """
        import time, pytest
        def test_fails(): pytest.fail("no")
        def test_does_not_raise():
            with pytest.raises(KeyError): pass
        @pytest.mark.timeout(0.01)
        def test_slow(): time.sleep(60)
    """
    bench.write(FILES | {"test_more.py": tests})
    assert bench.results(bench.see("python -m pytest -p pytest_timeout -o pythonpath=src")) == {
        "test_more.py::test_fails": "failure",
        "test_more.py::test_does_not_raise": "failure",
        "test_more.py::test_slow": "timeout",
        "test_stock.py::Stock::test_sub": "failure",
        "test_stock.py::Stock::test_throws": "crash",
        "test_stock.py::Stock::test_nests": "pass",
        "test_stock.py::Prepared::test_it": "crash",
    }


@pytest.mark.parametrize("runner", ["pytest", "unittest"])
def test_a_test_that_ends_the_process_with_0_is_not_green(bench, runner):
    bench.write({"test_a.py": "import os, unittest\nclass T(unittest.TestCase):\n    def test(self): os._exit(0)\n"})
    assert list(bench.results(bench.see(f"python -m {runner}")).values()) == ["crash"]


def test_a_linters_own_format_flags_do_not_break_it_and_its_messages_stay_readable(bench):
    bench.write({"a.py": "print(lfet)\n"})
    for command, finding, said in (
        ("ruff check -n --output-format github --statistics *.py", "a.py: F821", "a.py:1:7: F821 Undefined name"),
        ("python -m mypy --pretty --hide-error-codes a.py", "a.py: name-defined", 'a.py:1: error: Name "lfet"'),
        ("mypy -O json a.py", "a.py: name-defined", "is not defined"),
    ):
        seen = bench.see(command, Expect(output=said))
        assert (bench.results(seen), len(seen.found)) == ({finding: "failure"}, 1)


def test_a_missing_file_or_import_is_no_finding(bench):
    bench.write({"a.py": "import nothing_of_the_kind\nprint(lfet)\n"})
    assert bench.see("ruff check -n a.py gone.py").outcome == "broken"
    assert bench.results(bench.hear("mypy a.py", "a.py:1: error: Cannot find it  [import-not-found]\n", 1)) == {
        "a.py: import-not-found": "broken"
    }


def test_ruff_is_read_under_a_script_that_names_it_and_still_says_that_all_is_well(bench):
    bench.write({"a.py": "print(lfet)\n", "b.py": "", "lint.sh": '#!/bin/sh\nruff check -n "$1"\n'})
    assert bench.results(bench.see("./lint.sh a.py", runner="ruff")) == {"a.py: F821": "failure"}
    assert bench.see("./lint.sh b.py", runner="ruff").lines == ("All checks passed!",)


def test_an_unexpected_success_is_uncertain_under_pytest_and_does_not_end_the_run_early(bench):
    tests = """
        import unittest
        class T(unittest.TestCase):
            @unittest.expectedFailure
            def test_a(self): pass
            def test_b(self): self.fail()
            def test_c(self): pass
    """
    bench.write({"test_a.py": tests})
    seen = bench.see("python -m pytest", part=Part(stop_at=Expect()))
    assert bench.results(seen) == {"test_a.py::T::test_a": "failure?", "test_a.py::T::test_b": "failure"}


def test_an_installed_copy_of_the_source_counts_as_the_source_and_a_namesake_does_not(bench):
    fees, rates = "import rates\ndef fee():\n    rates.rate()\n", "def rate():\n    return {}[1]\n"
    installed = {"env/site-packages/fees.py": fees, "env/site-packages/rates.py": rates}
    bench.write(
        {**installed, "src/fees.py": fees, "src/rates.py": "", "test_a.py": "import fees\ndef test_a(): fees.fee()"}
    )
    seen = bench.see("python -m pytest -o pythonpath=env/site-packages test_a.py")
    assert seen.problems[0].frames == ("test_a.py", "src/fees.py")


@pytest.mark.parametrize("runner", ["pytest", "unittest"])
def test_an_assertion_is_read_while_the_test_has_the_file_system_mocked(bench, runner):
    tests = """
        import unittest.mock

        class Mocked(unittest.TestCase):
            def test_it(self):
                patch = unittest.mock.patch("os.path.realpath")
                patch.start()
                self.addCleanup(patch.stop)
                self.fail()
    """
    bench.write({"test_a.py": tests})
    (problem,) = bench.see(f"python -m {runner}").problems
    assert (problem.outcome, problem.frames) == ("failure", ("test_a.py",))
