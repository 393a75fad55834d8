"""The pure rules, against observations made up for the purpose."""

from hypothesis import example, given
from hypothesis import strategies as st

from twinhook.engine.planning import for_record
from twinhook.output.search import SPAN, Search
from twinhook.verdict.attribution import attribute
from twinhook.verdict.facts import Expect, MutationFacts, Observation, Problem, Sought, TwinFacts
from twinhook.verdict.twin import judge

GREEN = Observation("pass", 0)
RED = Observation("failure", 1, problems=(Problem("test_a", "failure"),))

problems = st.builds(
    Problem,
    id=st.sampled_from([f"test_{n}" for n in range(40)]),
    outcome=st.sampled_from(["failure", "crash", "crash", "crash", "broken"]),
    kind=st.sampled_from(["test", "finding", "script"]),
    raises=st.sampled_from([(), ("KeyError", "LookupError")]),
    certain=st.booleans(),
)
observations = st.builds(
    Observation,
    outcome=st.sampled_from(["failure", "crash", "broken", "empty", "timeout"]),
    exit=st.sampled_from([0, 1, 2]),
    direct=st.booleans(),
    problems=st.lists(problems, max_size=60).map(tuple),
    found=st.sampled_from([(), (Sought("low"),)]),
)
expects = st.none() | st.builds(
    Expect,
    output=st.sampled_from([None, "low"]),
    exit=st.sampled_from([None, 1]),
    test=st.sampled_from([None, "test_3"]),
    raises=st.sampled_from([None, "LookupError"]),
)


@given(observations, expects)
@example(Observation("failure", 0, problems=RED.problems), None)
@example(Observation("broken", 1, problems=RED.problems), None)
def test_a_catch_needs_a_red_exit_and_a_failure_or_a_declared_crash(seen, expect):
    failed = any(problem.outcome == "failure" for problem in seen.problems)
    declared = expect is not None and expect.raises is not None
    may_be_caught = {"failure": True, "crash": declared, "timeout": seen.direct and (failed or declared)}
    allowed = seen.exit != 0 and may_be_caught.get(seen.outcome, False)
    assert allowed or attribute(seen, GREEN, expect).verdict != "caught"


@given(observations, expects)
def test_a_record_keeps_all_that_the_verdict_rests_on(seen, expect):
    whole, kept = (attribute(each, GREEN, expect) for each in (seen, for_record(seen, GREEN, expect)))
    assert (kept.verdict, kept.reason) == (whole.verdict, whole.reason)


def test_every_key_of_an_expect_must_hold():
    seen = Observation("failure", 1, problems=RED.problems, found=(Sought("low"),))
    good = {"output": "low", "exit": 1, "test": "test_a"}
    assert attribute(seen, GREEN, Expect(**good)).verdict == "caught"
    for key, value in {"output": "high", "exit": 2, "test": "test_b", "raises": "KeyError", "matches": "h.gh"}.items():
        assert attribute(seen, GREEN, Expect(**{**good, key: value})).unmet == key


def test_a_finding_that_the_baseline_has_too_is_not_new():
    warning = Problem("a.py: W1", "failure", "finding")
    baseline = Observation("pass", 0, problems=(warning,))
    assert attribute(Observation("failure", 1, problems=(warning,)), baseline, None).verdict == "unattributed"
    assert attribute(Observation("failure", 1, problems=(warning, warning)), baseline, None).verdict == "caught"


def test_a_failure_that_the_tool_cannot_vouch_for_needs_an_expect():
    seen = Observation("failure", 1, problems=(Problem("test_a", "failure", certain=False),))
    assert attribute(seen, GREEN, None).verdict == "unattributed"
    assert attribute(seen, GREEN, Expect(test="test_a")).verdict == "caught"


def test_a_twin_is_not_verified_without_its_last_green():
    mutations = (MutationFacts("m", observations=(RED,)),)
    assert judge(TwinFacts("c", (GREEN,), mutations, restored=(GREEN,))).verdict == "verified"
    assert judge(TwinFacts("c", (GREEN,), mutations)).verdict == "inconclusive"


@given(st.integers(0, 12))
def test_text_is_found_across_the_pieces_of_a_stream(cut):
    search = Search([Sought("needle\nhere"), Sought("^x{3}$", regex=True)])
    for piece in ("y" + "x" * 3 + "\n" + "z" * (SPAN - 4 - cut) + "needle\nhere"[:cut], "needle\nhere"[cut:]):
        search.feed(piece)
    assert search.found == [Sought("needle\nhere")]
