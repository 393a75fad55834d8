"""`--quick` and `--passed` leave out the right tests, and no others."""

import sys

import pytest

from project import CHECKOUT

SUITE = """
    import os, subprocess, pytest

    @pytest.fixture
    def untidy():
        yield
        assert os.path.exists("installed")

    def test_function():
        assert 1 + 1 == 2

    def test_git():
        subprocess.run(["git", "--version"], check=True)

    def test_process():
        subprocess.run(["touch", "started"], check=True)

    def test_toolchain():
        if not os.path.exists("installed"):
            pytest.skip("needs it")

    def test_teardown(untidy):
        assert untidy is None
"""
CONFTEST = """
    import selection

    def pytest_addoption(parser):
        selection.add_options(parser)

    def pytest_configure(config):
        selection.configure(config)
"""


@pytest.fixture
def summary(project):
    project.write({"test_it.py": SUITE, "conftest.py": CONFTEST})
    project.env["PYTHONPATH"] = str(CHECKOUT / "tests")
    return lambda option: project.run(sys.executable, "-m", "pytest", "-q", option).stdout.splitlines()[-1]


def test_quick_stops_a_test_before_it_starts_any_process_but_git(project, summary):
    project.write({"installed": ""})
    assert summary("--quick").startswith("4 passed, 1 deselected in")
    assert not (project.root / "started").exists()


def test_a_second_run_takes_the_tests_that_were_skipped_or_failed(project, summary):
    assert summary("--passed=ids").startswith("4 passed, 1 skipped, 1 error in")
    project.write({"installed": ""})
    assert summary("--passed=ids").startswith("2 passed, 3 deselected in")
