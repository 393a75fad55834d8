import pytest

from twinhook.evidence.convert import load_fix, store_fix
from twinhook.reports import fix
from twinhook.verdict.facts import Observation, Passed, Problem
from twinhook.verdict.fix import Candidate, FixFacts, FixPolicy, FixRun, Worlds, judge_fix
from twinhook.verdict.test_id import TestId

TEST = TestId("t.py::test_a", "t.py", ["test_a"])
FILE = TestId("t.py", "t.py")
PASS = Observation("pass", 0, "pytest", passed=(Passed(TEST),))
HANG = Observation("timeout", None, "pytest")


def red(outcome, id=TEST, exit=1, **facts):
    return Observation(
        "timeout" if exit is None else outcome, exit, "pytest", problems=(Problem(id, outcome, **facts),)
    )


def facts(before, after=(PASS,), neutral=(), base=(), raises=()):
    worlds = {"after": after, "before": before, "neutral": neutral}
    runs = [FixRun(world, n, seen, (TEST,)) for world, group in worlds.items() for n, seen in enumerate(group)]
    runs += [FixRun("before", 1, seen) for seen in base]
    candidates = (Candidate(TEST, "t.py"),)
    return FixFacts(
        Worlds("a", "b"), FixPolicy(raises=raises), candidates=candidates, runs=tuple(runs), source=("s.py",)
    )


FAIL = red("failure")
THROWN = red("crash", raises=("KeyError", "LookupError"), frames=("t.py", "s.py"))


@pytest.mark.parametrize(
    ("seen", "verdict", "said"),
    [
        (facts([FAIL, FAIL]), "verified", "fails by assertion on the old code"),
        (facts([FAIL], after=[PASS, FAIL], base=[FAIL]), "dead", "does not pass on the fix"),
        (facts([FAIL], base=[FAIL], neutral=[FAIL]), "inconclusive", "a base test fails"),
        (facts([FAIL], neutral=[FAIL]), "rejected", "on the neutral"),
        (facts([FAIL, PASS]), "inconclusive", "fails by assertion, then passes"),
        (facts([HANG]), "inconclusive", "A hang is no catch"),
        (facts([red("crash", exit=None, raises=("Error",))], raises=("Error",)), "inconclusive", "timed out"),
        (facts([PASS]), "rejected", "pass without the fix"),
        (facts([red("failure", exit=0)]), "rejected", "loses its exit code"),
        (facts([red("broken", FILE)], raises=("source",)), "rejected", "cannot be loaded"),
        (facts([red("failure", FILE)]), "rejected", "exception"),
        (facts([THROWN]), "rejected", "--raises KeyError"),
        (facts([THROWN], raises=("LookupError",)), "verified", "1 of 1"),
        (facts([THROWN], raises=("source",)), "verified", "1 of 1"),
        (facts([red("crash", raises=("KeyError",), frames=("t.py",))], raises=("source",)), "rejected", "is not"),
        (facts([red("crash", raises=("ImportError",), frames=("s.py",))], raises=("source",)), "rejected", "exception"),
        (FixFacts(Worlds("a", "b")), "rejected", "no test was added"),
    ],
)
def test_the_first_rule_that_applies_gives_the_verdict_and_its_words(seen, verdict, said):
    result = judge_fix(load_fix(store_fix(seen)))
    assert result.verdict == fix.document(result)["verdict"] == verdict
    assert said in fix.terminal(result)
