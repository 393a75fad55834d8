"""The benchmark behind the gate's figures counts what a review has really said."""

import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parent.parent
BY_AN_AGENT = "Add shipping\n\nCo-Authored-By: Claude <agent@example.org>"
SHIPPING = "def shipping(total):\n    return 0 if total >= 50 else 5\n"
GOOD = "from ship import shipping\n\ndef test_both():\n    assert [shipping(49), shipping(50)] == [5, 0]\n"


def test_a_good_commit_passes_and_both_ways_to_hollow_it_are_stopped(project):
    project.commit({"README.md": "A shop.\n"})
    project.commit({"ship.py": SHIPPING, "test_ship.py": GOOD}, BY_AN_AGENT)
    words = [project.root, project.outside / "results", "--plain", "true", "--steps", "verdicts"]
    done = project.run(sys.executable, "-m", "benchmarks.public_commits", *words, cwd=CHECKOUT)
    rows = [row.split("|")[2].strip() for row in done.stdout.splitlines()[2:]]
    assert rows == ["1 of 1", "1 of 1", "0 of 1", "1 of 1", "0 of 1", "1 of 1"], done.text


def test_a_test_that_has_only_moved_is_not_added(project, monkeypatch):
    monkeypatch.syspath_prepend(CHECKOUT)
    from benchmarks.public_commits import added_tests

    project.commit({"test_old.py": GOOD})
    project.commit({"test_old.py": None, "test_ship.py": GOOD + "\ndef test_new():\n    assert shipping(1)\n"})
    assert [test.name for test in added_tests(project.root, "HEAD")] == ["test_new"]


@pytest.mark.parametrize(
    ("file", "check", "left"),
    [
        ("a.py", "assert 'x' in rows[0].name.lower()", "assert [rows] is not None"),
        ("a.py", "assert len(find(1)['rows']) == 1", "assert [find(1)] is not None"),
        ("a.py", "assert not box.open()", "assert [box.open()] is not None"),
        ("a.ts", "expect(find(1)!.rows[0]?.name).toBe('x')", "expect([find(1)]).toBeDefined()"),
        ("a.ts", "expect(row).toBeDefined()", "expect([row]).toBeDefined()"),
    ],
)
def test_a_hollowed_assertion_keeps_its_calls_and_looks_nothing_up(monkeypatch, file, check, left):
    monkeypatch.syspath_prepend(CHECKOUT)
    from benchmarks import hollowing

    frame = "def test_it():\n    %s\n" if file == "a.py" else "it('is', () => { %s });"
    data = (frame % check).encode()
    assert hollowing.hollowed(data, hollowing.tests_in(file, data), loosens=True).decode() == frame % left
