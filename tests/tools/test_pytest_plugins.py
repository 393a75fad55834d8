"""pytest with the plugins that change what a run means, and at its oldest supported version."""

import pytest

from twinhook.tools.launch import Part

from project import replace, require

FEE = "def fee(total):\n    return 5 if total < 50 else 0\n"
FAULTY = FEE.replace("5 if", "6 if")
DEARER = replace("fee.py", "5 if", "6 if")
MISSPELT = replace("fee.py", "total <", "totl <")


def test_a_coverage_floor_does_not_fail_a_run_of_some_tests(project):
    other = {
        "tip.py": "def tip(total):\n    share = total / 10\n    return round(share)\n",
        "test_tip.py": "from tip import tip\ndef test_tip():\n    assert tip(10) == 1\n",
        "pytest.ini": "[pytest]\naddopts = -p pytest_cov --cov=. --cov-fail-under=95\n",
        ".gitignore": "__pycache__/\n.*_cache/\n.coverage\n",
    }
    project.commit({**other, "fee.py": FAULTY})
    fix = project.commit(
        {"fee.py": FEE, "test_fee.py": "from fee import fee\ndef test_fee():\n    assert fee(1) == 5\n"}
    )
    assert project.json("check", fix, "--base-test", "test_tip.py")["verdict"] == "verified"


def test_a_fall_below_the_coverage_floor_is_no_failed_test(project):
    project.write({"fee.py": FEE, "test_fee.py": "from fee import fee\ndef test_fee():\n    assert fee(1)\n"})
    unused = replace("fee.py", "def fee", "def unused():\n    pass\ndef fee")
    project.control("python -m pytest -p pytest_cov --cov=fee --cov-fail-under=100", unused, outputs=[".coverage"])
    assert project.verdicts(exit=1) == ["unattributed/unexpected"]


def test_a_fake_file_system_hides_neither_the_report_nor_the_frames(bench):
    tests = """
        from fee import fee
        def test_asserts(fs_session):
            assert fee(1) == 6
        def test_throws(fs_session):
            fee(None)
    """
    bench.write({"fee.py": FEE, "test_fee.py": tests})
    seen = bench.see("python -m pytest -p pyfakefs.pytest_plugin")
    assert [(problem.outcome, problem.frames) for problem in seen.problems] == [
        ("failure", ("test_fee.py",)),
        ("crash", ("test_fee.py", "fee.py")),
    ]


def test_a_failure_that_passes_when_it_is_run_again_is_no_catch(project):
    tests = """
        from fee import fee
        tries = []
        def test_fee():
            tries.append(1)
            assert fee(1) == 5 or len(tries) > 1
    """
    project.write({"fee.py": FEE, "test_fee.py": tests})
    project.control("python -m pytest -p pytest_rerunfailures --reruns 1", DEARER)
    assert project.verdicts(exit=1) == ["survived/weak"]


def test_a_failure_in_every_rerun_is_a_catch(project):
    project.write({"fee.py": FEE, "test_fee.py": "from fee import fee\ndef test_fee():\n    assert fee(1) == 5\n"})
    project.control("python -m pytest -p pytest_rerunfailures --reruns 2", DEARER, MISSPELT)
    assert project.verdicts(exit=1) == ["caught", "unattributed/crash"]


@pytest.mark.parametrize("runner", ["pytest", "unittest"])
def test_a_test_that_skips_itself_under_the_mutant_is_named(project, runner):
    tests = """
        import unittest
        from fee import fee

        class Fee(unittest.TestCase):
            def test_some(self):
                self.assertTrue(fee(1))

            def test_gated(self):
                if fee(1) != 5:
                    self.skipTest("another tariff")
    """
    project.write({"fee.py": FEE, "test_fee.py": tests})
    project.control(f"python -m {runner}", DEARER)
    assert "test_gated" in project.twinhook("run", exit=1).text


IN_CLASS = """
    import pytest
    from fee import fee

    class TestFee(object):
        @pytest.mark.parametrize("total", [1, 99])
        def test_fee(self, total):
            assert fee(total) in (0, 5)
"""
OLD_PYTEST = ["pytest-3.10", "-p", "no:cacheprovider"]


def test_pytest_3_judges_a_twin_and_then_its_witness_alone(project):
    require("pytest-3.10")
    project.write({"fee.py": FEE, "test_fee.py": IN_CLASS})
    project.control(OLD_PYTEST, DEARER, MISSPELT)
    assert project.verdicts(exit=1) == project.verdicts(exit=1) == ["caught", "unattributed/crash"]


def test_pytest_3_finds_a_fixs_test_in_a_class(project):
    require("pytest-3.10")
    project.commit({"fee.py": FAULTY})
    report = project.json("check", project.commit({"fee.py": FEE, "test_fee.py": IN_CLASS}), "--run", "pytest-3.10")
    assert {test["id"]: test["verdict"] for test in report["tests"]} == {
        "test_fee.py::TestFee::()::test_fee[1]": "caught",
        "test_fee.py::TestFee::()::test_fee[99]": "survived",
    }


@pytest.mark.parametrize("runner", ["pytest", "unittest"])
def test_the_floor_of_a_later_coverage_report_does_not_fail_a_run_of_some_tests(bench, runner):
    test = "import unittest\nclass Case(unittest.TestCase):\n    def test_it(self):\n        import {}\n"
    bench.write({"a.py": "A = 1\n", "b.py": "B = 1\n", "test_a.py": test.format("a"), "test_b.py": test.format("b")})
    command = f"python -m coverage run --source=. -m {runner} && python -m coverage report --fail-under=100"
    assert bench.see(command, part=Part(("test_a.py",))).outcome == "pass"
    bench.write({"untested.py": "C = 1\n"})
    assert bench.see(command).outcome == "failure"


def test_a_fake_file_system_does_not_hide_unittests_report(bench):
    tests = """
        from pyfakefs.fake_filesystem_unittest import TestCase

        class Faked(TestCase):
            @classmethod
            def setUpClass(cls):
                cls.setUpClassPyfakefs()

            def test_passes(self):
                pass

            def test_fails(self):
                self.assertEqual(1, 2)
    """
    bench.write({"test_a.py": tests})
    seen = bench.see("python -m unittest")
    assert bench.results(seen) == {"test_a.Faked.test_passes": "pass", "test_a.Faked.test_fails": "failure"}
    assert seen.problems[0].frames == ("test_a.py",)
