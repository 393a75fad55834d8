"""Runs for the tests of evidence and reports: a real one with every verdict, and generated ones."""

import json
from pathlib import Path

from hypothesis import strategies as st

from twinhook.evidence import canonical, manifest
from twinhook.evidence.format import Selection
from twinhook.registry.model import Control, Mutation, Registry
from twinhook.verdict.facts import Expect, MutationFacts, Observation, Problem, Sought, Staleness, TwinFacts
from twinhook.verdict.test_id import TestId
from twinhook.verdict.twin import RunResult, judge

from project import replace

HOSTILE = "<img src=x id=injected> ]]> `|` ``` [a](b) {0} @all \x01\x1b[31m\ufffe\n::error::x\n# y </pre></script>"
GREEN = Observation("pass", 0)
RAISED = replace("my app.conf", "limit = 10", "limit = 99", output="too high")
LIMIT = """
    #!/bin/bash
    grep -q 'limit = 10' 'my app.conf' && exit
    echo "too high in $PWD/my app.conf, says $(command -v bash), at $(date +%N)"
    printf '\\033[31m<img src=x id=injected> ]]> \\001\\n'
    exit 1
"""


def every_verdict(project):
    """Each control is named for what happens to it."""
    poisoned = (
        '[ ! -e "$OUTSIDE/poison" ] || { rm "$OUTSIDE/poison"; exit 1; }; ./limit.sh || ! touch "$OUTSIDE/poison"'
    )
    added = {"create": {"file": "new.txt", "content": "x"}}
    reworded = replace("my app.conf", "# Limits", "# Bounds")
    project.registry(
        {
            "good": {"run": "./limit.sh", "twin": {"raised": RAISED}, "neutral": {"reworded": reworded}},
            "blind": {"run": "true", "twin": {"raised": RAISED, "added": added}},
            "vague": {"run": "./limit.sh", "twin": {"raised": replace("my app.conf", "10", "99")}},
            "touchy": {
                "run": "./limit.sh && grep -q Limits my*",
                "twin": {"raised": RAISED},
                "neutral": {"reworded": reworded},
            },
            "dead": {"run": "./moved.sh", "twin": {"raised": RAISED}, "env": {"TOKEN": "a-secret"}},
            "stale": {"run": "./limit.sh", "twin": {"gone": replace("my app.conf", "size", "x")}},
            "poisoned": {"run": poisoned, "twin": {"raised": RAISED}},
            "bare": {"run": "true"},
            "exempt": {"run": "true", "exempt": "Seen in review"},
        }
    )
    project.commit({"my app.conf": "# Limits\nlimit = 10\n", "limit.sh": LIMIT})


def registry_of(result, root=Path("/nowhere/shop")):
    worlds = {twin.control: tuple(Mutation(m.id, ()) for m in twin.mutations) for twin in result.twins}
    return Registry(root, ("twinhook.yaml",), tuple(Control(id, "true", mutations=ms) for id, ms in worlds.items()))


def manifest_of(result):
    registry = registry_of(result)
    return manifest.of_run(result, registry, manifest.source(registry), Selection(), {})


def resealed(source, target, edit):
    """A manifest after a careful edit, which renews its artifact digest."""
    document = json.loads(source.read_text())
    edit(document)
    target.write_text(json.dumps(document | {"artifact_digest": canonical.artifact_digest(document)}))
    return target


def saying(text, control=None):
    """A rejected twin with `text` wherever a user or a control has a say."""
    red = Observation("failure", 1, problems=(Problem(TestId(text), "failure", message=text),), lines=(text,))
    diff = f"diff --git a/f b/f\n--- a/f\n+++ b/f\n@@ -1 +1 @@\n-{text}\n+x\n"
    mutants = (
        MutationFacts(text, text, observations=(GREEN,), diff=diff, file=text, line=1),
        MutationFacts(f"{text}2", observations=(red,)),
        MutationFacts(f"{text}3", expect=Expect(output=text), observations=(red,)),
    )
    return judge(TwinFacts(control or text, (GREEN,), mutants, restored=(GREEN,)))


def _few(items, least=0, **how):
    return st.lists(items, min_size=least, max_size=2, **how).map(tuple)


_names = st.sampled_from(["t.py::a", "t.py::b[/usr/lib/x]", "t.py::é", "/nowhere/shop/t.py::é"])
_problems = st.builds(
    Problem, _names.map(TestId), st.sampled_from(["failure", "crash"]), raises=_few(st.just("KeyError"))
)
_seen = st.builds(
    Observation,
    st.sampled_from(["failure", "pass", "crash", "broken", "empty", "timeout"]),
    st.sampled_from([1, 0, None]),
    direct=st.booleans(),
    problems=_few(_problems),
    found=_few(st.just(Sought("/usr/lib/x"))),
    seconds=st.floats(0, 9),
)
_mostly_green = _few(st.one_of(st.just(GREEN), st.just(GREEN), _seen), 1)
_expect = st.sampled_from([None, Expect(output="/usr/lib/x"), Expect(test="shop/t.py"), Expect(raises="KeyError")])
_stale = st.sampled_from([None, None, None, Staleness("no-match", "gone")])
_trials = st.builds(MutationFacts, st.sampled_from("abc"), expect=_expect, stale=_stale, observations=_few(_seen, 1))
_facts = st.builds(
    TwinFacts,
    st.sampled_from("xyz"),
    _mostly_green,
    _few(_trials, 1, unique_by=lambda mutant: mutant.id),
    _few(st.builds(MutationFacts, st.just("n"), observations=_mostly_green), unique_by=lambda mutant: mutant.id),
    _mostly_green,
)
runs = _few(_facts.map(judge), 1, unique_by=lambda twin: twin.control).map(RunResult)
