"""What a control declares, as plain values under fixed names, so that a digest of it outlives a rename in the code."""

from collections.abc import Mapping
from typing import NamedTuple

from twinhook.mutations.edits import Create, DeleteLine, Edit, Move, Patch, Remove, Replace, Threshold
from twinhook.registry.model import Container, Control, Mutation
from twinhook.verdict.facts import Expect


class Declared(NamedTuple):
    """One part of a control's declaration, such as an edit, by the names that are stored."""

    kind: str
    values: dict[str, object]


def declared(control: Control) -> Declared:
    """A key that is added here must be left out while it has its default, or every stored digest would change."""
    values: dict[str, object] = {
        "id": control.id,
        "run": control.run,
        "pre_commit": control.pre_commit,
        "cwd": control.cwd,
        "env": control.env,
        "critical": control.critical,
        "exempt": control.exempt,
        "inputs": control.inputs,
        "outputs": control.outputs,
        "tags": control.tags,
        "attempts": control.attempts,
        "timeout": control.timeout,
        "setup": control.setup,
        "teardown": control.teardown,
        "green_when": control.green_when,
        "runner": control.runner,
        "report": control.report,
        "resources": control.resources,
        "rewrites": control.rewrites,
        "hook": control.hook,
        "wrap": control.wrap,
        "mutations": tuple(map(declared_mutation, control.mutations)),
        "neutrals": tuple(map(declared_mutation, control.neutrals)),
    }
    added = {
        "memory": control.memory,
        "owner": control.owner,
        "allow": (control.allow.write, control.allow.connect) if control.allow else None,
        "fence": None if control.fence else False,
        "in_place": control.in_place or None,
        "container": _container(control.container) if control.container else None,
    }
    return Declared("Control", values | _given(added))


def _container(box: Container) -> tuple[object, ...]:
    """Keys that are not given add nothing, so that they change no digest."""
    named = {"service": box.service, "compose": box.compose, "network": box.network}
    return (box.image, box.path, box.engine, *(pair for pair in named.items() if pair[1]))


def declared_mutation(mutation: Mutation) -> Declared:
    edits, expect = tuple(map(_edit, mutation.edits)), mutation.expect and _expect(mutation.expect)
    values: dict[str, object] = {"id": mutation.id, "edits": edits, "why": mutation.why, "expect": expect}
    accepted = mutation.accepted and (mutation.accepted.why, mutation.accepted.until)
    return Declared("Mutation", values | _given({"accepted": accepted, "owner": mutation.owner}))


def _given(values: Mapping[str, object]) -> dict[str, object]:
    return {key: value for key, value in values.items() if value is not None}


def _expect(expect: Expect) -> Declared:
    values: dict[str, object] = {"output": expect.output, "matches": expect.matches, "exit": expect.exit}
    return Declared("Expect", values | {"test": expect.test, "raises": expect.raises})


def _edit(edit: Edit) -> Declared:
    match edit:
        case Patch():
            return Declared("Patch", {"file": edit.file, "base": edit.base})
        case Replace():
            found: dict[str, object] = {"old": edit.old, "matching": edit.matching, "count": edit.count}
            return Declared("Replace", {"file": edit.file, "new": edit.new, **found})
        case DeleteLine():
            found = {"containing": edit.containing, "matching": edit.matching, "count": edit.count}
            return Declared("DeleteLine", {"file": edit.file, **found})
        case Threshold():
            return Declared("Threshold", {"file": edit.file, "to": edit.to, "key": edit.key, "pattern": edit.pattern})
        case Create():
            return Declared("Create", {"file": edit.file, "content": edit.content})
        case Remove():
            return Declared("Remove", {"file": edit.file})
        case Move():
            return Declared("Move", {"file": edit.file, "to": edit.to})
