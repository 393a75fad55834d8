"""Store the triggers of the rules, so that the next hook can tell that it is idle without loading any of them."""

import contextlib
import json
import re
from dataclasses import replace

from twinhook import globs
from twinhook.change.judge import BEFORE_COMMIT, ON_MESSAGE
from twinhook.change.registries import Registries
from twinhook.change.trigger import Trigger
from twinhook.git import staged
from twinhook.hooks import idle
from twinhook.mutations.changes import Blob
from twinhook.workspace import files
from twinhook.workspace.state import State

RULES = {"pre-commit": BEFORE_COMMIT, "commit-msg": ON_MESSAGE}
HELD_BLOCK = "left-to-commit-msg"
"""A file in which the pre-commit stage names a tree that only a trailer can let through."""


def save(state: State, registries: Registries) -> None:
    """Write the table for the staged registries. A broken one gets none, so that every commit hears of it."""
    if registries.error:
        return
    # The table is for commits that leave the registries alone. Any other wakes both stages.
    registries = replace(registries, base=registries.now)
    of_registries = Trigger(registries.own_files.paths, registries.own_files.patterns)
    read = sorted(registries.consulted)
    read_globs = [[_ending(glob), globs.regex((glob,)).pattern] for glob in sorted(registries.consulted_globs)]
    table = {
        "code": idle.code_version(),
        "key": idle.key(staged.rows(registries.root), read, read_globs),
        "read": read,
        "globs": read_globs,
    }
    triggers = {
        stage: [vars(each) for each in (of_registries, *(rule.trigger(registries) for rule in rules))]
        for stage, rules in RULES.items()
    }
    triggers["commit-msg"].append(vars(Trigger(patterns=[("", "")], state_file=HELD_BLOCK)))
    with contextlib.suppress(OSError):  # Without it, the next hook is only slower.
        files.write(state.folder / idle.TABLE, Blob(json.dumps(table | triggers).encode()))


def _ending(glob: str) -> str:
    """Say how the names of all files that a glob covers end. One that may name a folder covers any name."""
    return re.split(r"[*?\]}]", glob)[-1] if "." in glob.rpartition("/")[2] else ""
