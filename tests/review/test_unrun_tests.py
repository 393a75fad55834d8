"""Functions that a change writes as tests, and that nothing runs."""

import pytest

from shop import PYTHON_SHOP

HEAD = "from prices import price\n\n"
TEST = "def test_two():\n    assert price(2) == 20\n"
IN_CLASS = "class Prices:\n    def test_two(self):\n        assert price(2) == 20\n"


@pytest.mark.parametrize(
    ("files", "verdicts"),
    [
        ({"tests/prices_checks.py": HEAD + TEST}, ["not-run"]),
        ({"tests/prices_checks.py": HEAD + TEST, "Makefile": "test:\n\tpytest tests/prices_checks.py\n"}, ["caught"]),
        ({"test_more.py": HEAD + IN_CLASS}, ["not-run"]),
        ({"test_more.py": HEAD + IN_CLASS + "class TestPrices(Prices):\n    pass\n"}, ["caught"]),
        ({"test_more.py": HEAD + IN_CLASS, "pytest.ini": "[pytest]\npython_classes = Prices\n"}, ["caught"]),
    ],
    ids=["file", "file that is named", "class", "mixin", "class that settings collect"],
)
def test_a_test_is_not_run_only_if_nothing_leads_a_runner_to_it(project, files, verdicts):
    project.commit(PYTHON_SHOP)
    project.write(files)
    report = project.json("review", "HEAD", exit=int("not-run" in verdicts))
    assert [test["verdict"] for test in report["tests"]] == verdicts
