"""pytest, as the probe sees it."""

import os
from pathlib import Path

from project import replace, require
from shop import NO_DISCOUNT, PRICES, PYTEST, PYTHON_SHOP, TYPO

KINDS = """
    import os, unittest, pytest
    from kind import KIND

    @pytest.fixture
    def checked():
        assert KIND != "fixture"

    @pytest.fixture
    def late():
        assert KIND != "late"

    def test_it(checked, request):
        request.getfixturevalue("late")
        if KIND == "fail":
            pytest.fail("no")
        if KIND == "exit":
            os._exit(1)
        with pytest.raises(KeyError):
            {"silent": 1}[KIND]

    class Case(unittest.TestCase):
        def setUp(self):
            assert KIND != "setUp"

        def test_sub(self):
            with self.subTest():
                self.assertNotEqual(KIND, "subTest")
"""


def test_only_an_assertion_in_a_tests_body_is_a_failure(project):
    project.write({"kind.py": "KIND = 'none'\n", "test_kinds.py": KINDS})
    credited, accidents = ["fail", "silent", "subTest"], ["fixture", "late", "setUp", "exit"]
    project.control(PYTEST, *(replace("kind.py", "none", kind) for kind in credited + accidents))
    assert project.verdicts("--no-shortcuts", exit=1) == ["caught"] * 3 + ["unattributed/crash"] * 4


def test_an_assertions_message_is_output_and_its_source_is_not(project):
    project.write(PYTHON_SHOP)
    expected = ("no bulk discount", "def test_bulk")
    project.control(PYTEST, *({**NO_DISCOUNT, "expect": {"output": text}} for text in expected))
    assert project.verdicts(exit=1) == ["caught", "unattributed/unexpected"]


def test_pytest_is_read_under_make_with_a_pythonpath_of_its_own(project):
    require("make")
    project.write(
        {
            "src/prices.py": PRICES,
            "tests/test_prices.py": "import extra\n" + PYTHON_SHOP["test_prices.py"].replace("\n    ", "\n"),
        }
    )
    project.write({"lib/extra.py": "", "pytest.ini": "[pytest]\npythonpath = lib\n"})
    project.write({"Makefile": b"test:\n\tPYTHONPATH=src python -m pytest -q\n"})
    project.control("make test", *({"replace": {**m["replace"], "file": "src/prices.py"}} for m in (NO_DISCOUNT, TYPO)))
    assert project.verdicts(exit=1) == ["caught", "unattributed/crash"]


def test_a_pytest_that_a_test_starts_is_not_the_control(project):
    inner = """
        import subprocess, sys

        def test_inner_fails(tmp_path):
            (tmp_path / "test_red.py").write_text("def test_red(): assert False")
            assert subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path).returncode == 1
    """
    project.write({**PYTHON_SHOP, "test_inner.py": inner})
    project.control(PYTEST, NO_DISCOUNT)
    assert project.verdicts() == ["caught"]


def test_the_probes_work_on_python_3_8(project, request):
    require("python3.8")
    venv = Path(request.config.cache.mkdir("python3.8"))
    if not (venv / "bin/pytest").exists():
        for step in (("python3.8", "-m", "venv", venv), (venv / "bin/pip", "install", "--quiet", "pytest")):
            assert project.run(*step, timeout=600).returncode == 0
    project.commit({**PYTHON_SHOP, "test_a.py": "import time\ndef test_slow():\n    time.sleep(0.25)\n"})
    project.env["PATH"] = os.pathsep.join([str(venv / "bin"), project.env["PATH"]])
    project.control(PYTEST, replace("prices.py", "count * 9", "count * 8"), TYPO)
    project.twinhook("run", "--isolate", exit=1)
    first, second = project.json("run", "--isolate", exit=1)["twins"][0]["mutations"]
    assert (first["verdict"], first["executed"], second["reason"]) == ("caught", 1, "crash")


def test_a_suite_that_skips_everything_is_dead(project):
    project.write({"prices.py": PRICES, "test_off.py": "import pytest\ndef test_it():\n    pytest.skip()\n"})
    project.control(PYTEST, NO_DISCOUNT)
    (twin,) = project.json("run", exit=3)["twins"]
    assert (twin["verdict"], twin["baseline"]["outcome"]) == ("dead", "empty")
