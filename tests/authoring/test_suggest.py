"""`suggest` for a test runner, and what all kinds of control have in common."""

import sys

import pytest

SHOP = {
    "ship.py": """
        def fee(total):
            return 0 if total >= 50 else 5

        def refund(days):
            return days <= 30

        def unused(size):
            return size + 1
    """,
    "test_ship.py": """
        from ship import fee, refund

        def test_fee():
            assert (fee(49), fee(50)) == (5, 0)

        def test_refund():
            refund(3)
    """,
}


@pytest.fixture
def shop(project):
    project.registry({"tests": {"run": "python -m pytest"}})
    project.commit(SHOP)
    return project


def places(report):
    return {(each["line"], each["verdict"], each["written"]) for each in report["suggestions"]}


def test_what_is_caught_in_executed_code_is_written_and_a_survivor_is_not(shop):
    report = shop.json("suggest", "tests", "--limit", "2", "--write", writes=True)
    assert places(report) == {(2, "caught", True), (5, "survived", False)}
    assert shop.verdicts() == ["caught"]


def test_a_second_call_shows_the_gap_and_writes_nothing_twice(shop):
    shop.twinhook("suggest", "tests", "--limit", "2", "--write", writes=True)
    said = shop.twinhook("suggest", "tests", "--limit", "2", "--write").stdout
    assert "GAPS" in said and "ship.py:5  - return days <= 30" in said and "already has 1" in said


def test_since_a_revision_the_new_lines_come_first(shop):
    shop.write({"ship.py": shop.read("ship.py").replace("30", "14")})
    assert places(shop.json("suggest", "tests", "--since", "HEAD", "--limit", "1", exit=1)) == {(5, "survived", False)}


def test_the_api_writes_nothing_unless_it_is_asked_to(shop):
    code = "import twinhook as t; print(t.suggest(t.load(), 'tests', ['ship.py'], limit=1).suggestions[0].verdict)"
    before = shop.snapshot()
    assert shop.run(sys.executable, "-c", code).text == "caught\n"
    assert shop.snapshot() == before


def test_a_dead_control_gets_nothing_and_its_cause_is_given(project):
    project.registry({"c": {"run": "echo no such table; exit 1"}})
    assert "no such table" in project.json("suggest", "c", "--write", exit=3)["dead"]


def test_a_project_with_no_registry_gets_one_with_its_first_mutation(project):
    project.commit({"app.conf": "safe\n", "check.sh": "#!/bin/sh\ngrep -q safe app.conf || { echo unsafe; exit 1; }\n"})
    project.twinhook("suggest", "check.sh")
    project.twinhook("suggest", "check.sh", "--write", writes=True)
    assert set(project.verdicts()) == {"caught"}


def test_a_control_that_coverage_found_is_declared_with_its_twin(project):
    project.registry({}, discover=["make:*"])
    project.commit(
        {"app.conf": "safe\n", "Makefile": b"verify:\n\t@grep -q safe app.conf || { echo unsafe; exit 1; }\n"}
    )
    project.twinhook("suggest", "make:verify", "--write", writes=True)
    assert [(each["id"], each["status"]) for each in project.json("coverage")["controls"]] == [
        ("make-verify", "twinned")
    ]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["tets"], "did you mean `tests`"),
        (["tests", "gone.py"], "does not exist"),
        (["tests", ".."], "holds no file"),
        (["tests", ".env"], "that git does not ignore"),
        (["tests", "--since", "nowhere"], "Unknown revision"),
        (["tests", "--since", "HEAD"], "has changed since HEAD"),
        (["tests", "--limit", "0"], "from 1 to 500"),
    ],
)
def test_a_bad_call_names_its_cause(shop, words, cause):
    shop.commit({".gitignore": ".env\n", ".env": "A=1\n"})
    assert cause in shop.twinhook("suggest", *words, exit=2).stderr
