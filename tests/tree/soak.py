"""Kill `twinhook run` at random moments, and require a whole tree each time.

    .venv/bin/python tests/tree/soak.py [KILLS] [SEED]

A third of the kills are a signal that can be handled, a third `kill -9`, and a third take the guardian too. It does so
in place, and then in a private copy.
"""

import collections
import contextlib
import random
import signal
import sys
import tempfile
import time
from pathlib import Path

import psutil

sys.path.insert(0, str(Path(__file__).parents[1]))

from tree.held import ORIGINAL

from twinhook.workspace.lock import tree_lock
from twinhook.workspace.recovery import recover
from twinhook.workspace.state import State

from project import Project, alive, replace, wait_for

WAYS = ("signal", "kill -9", "kill -9 with the guardian")
CHECK = "mkdir -p out/deep; cp app.conf out/deep/new; echo >> out/old; grep -q 5 app.conf && ! test -e new"
EDITS = [
    replace("app.conf", "5", "9"),
    {"remove": {"file": "tool"}},
    {"move": {"file": "notes/untracked", "to": "new/place/notes"}},
    {"create": {"file": "new/a.py", "content": "x = 1\n"}},
]


def prepared(base):
    project = Project(base)
    project.env["TMPDIR"] = str(base)
    project.commit({"app.conf": "committed\n", "tool": "#!/bin/sh\n", "out/old": "built\n"})
    project.write({"app.conf": ORIGINAL, "notes/untracked": "never committed\n"})
    project.control(CHECK, *[{"edits": EDITS, "expect": {"exit": 1}}] * 25, outputs=["out"])
    return project


def strike(project, options, way, dice):
    """Gives whether the run had a journal open when it was hit, and the seconds until its guardian was done."""
    state = State.of(project.root)
    watched = state if options else copy_state(project)
    run = project.start("run", *options)
    while not watched.journal.exists():
        assert run.poll() is None, run.stdout.read()
        time.sleep(0.001)
    children = psutil.Process(run.pid).children()
    guardian = min(children, key=lambda child: (child.create_time(), child.pid))
    time.sleep(dice.uniform(0, 0.1))
    if way == WAYS[2]:
        guardian.kill()
    number = dice.choice([signal.SIGINT, signal.SIGTERM, signal.SIGHUP]) if way == WAYS[0] else signal.SIGKILL
    in_a_world, began = watched.journal.exists(), time.monotonic()
    run.send_signal(number)
    said = run.communicate(timeout=60)[0]
    assert run.returncode == (128 + number if way == WAYS[0] else -number), said
    wait_for(lambda: not alive(guardian))
    seconds = time.monotonic() - began
    if way == WAYS[2]:
        wait_for(lambda: not working_in(watched.root))  # Nobody is left to end the control.
        with tree_lock(state, "restoring"):
            recover(state)
    assert not state.journal.exists() and not working_in(watched.root)
    return in_a_world, seconds


def copy_state(project):
    """The state of the project's private copy, without the journal that the last kill may have left there."""
    (slot,) = (project.outside / "cache/copies").glob("*/work-0")
    state = State(slot / "tree" / project.root.name, slot)
    state.journal.unlink(missing_ok=True)
    return state


def working_in(root):
    for process in psutil.process_iter():
        with contextlib.suppress(psutil.Error):
            if process.cwd() == str(root):
                return True
    return False


def soak(place, options, kills, seed):
    dice, hits, slowest = random.Random(seed), collections.Counter(), collections.Counter()
    with tempfile.TemporaryDirectory() as base:
        project = prepared(Path(base).resolve())
        project.twinhook("run")
        before = project.snapshot()
        for number in range(kills):
            way = WAYS[number % 3]
            in_a_world, seconds = strike(project, options, way, dice)
            assert project.snapshot() == before, f"kill {number} ({way})"
            hits[way] += in_a_world
            slowest[way] = max(slowest[way], seconds)
        project.twinhook("run", *options)
    print(f"{kills} kills {place}. The tree was whole after each, and the next run verified its twin.")
    for way in WAYS:
        print(f"{way}: {hits[way]} with a journal open; all had ended within {slowest[way]:.2f} s")


def main(kills=500, seed=0):
    soak("in place", ["--in-place"], kills, seed)
    soak("in a copy", [], kills, seed)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
