"""The rule that no mutant of a run in place gets committed."""

import hashlib
from collections.abc import Iterator

from twinhook.change.change import Change
from twinhook.change.findings import Finding, LiveMutation, RuleName
from twinhook.change.policy import Policy
from twinhook.change.registries import Registries
from twinhook.change.trigger import Trigger
from twinhook.engine.engine import Engine
from twinhook.errors import Exit
from twinhook.git import staged
from twinhook.workspace import journal
from twinhook.workspace.state import State

NAME: RuleName = "tree"


def trigger(registries: Registries) -> Trigger:
    return Trigger(patterns=[("", "")], state_file=State.of(registries.root).journal.name)


def judge(change: Change, policy: Policy, engine: Engine) -> Iterator[Finding]:
    """Refuse a staged file of a running world: if it is not the original, it may hold a part of the mutant."""
    record = journal.read(engine.state)
    for entry in record.entries if record else ():
        if record and entry.path in change.paths and (entry.mutant or not entry.output):
            data = staged.content(change.root, entry.path)
            digest = None if data is None else hashlib.sha256(data).hexdigest()
            if digest != (entry.original.sha256 if entry.original else None):
                yield LiveMutation(entry.path, record.world, rule=NAME, exit=Exit.ATTENTION)
