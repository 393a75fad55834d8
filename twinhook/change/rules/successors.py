"""Find what has become of each control of the base, also if it was renamed, and which twins a change has to pass."""

from collections.abc import Callable

from twinhook.change.affected import affected
from twinhook.change.change import Change
from twinhook.change.policy import Policy
from twinhook.change.registries import Registries
from twinhook.registry.model import Control

Succession = tuple[Control | None, Control | None]
"""One control before and after a change. A new one has no first, and one that is gone no second."""

# Registries that do not include each other may use the same id, so the file counts first.
_SIGNS: tuple[Callable[[Control], list[object]], ...] = (
    lambda control: [(control.position.file, control.id)],
    lambda control: [control.id],
    lambda control: [control.bare],
    lambda control: [mutation.edits for mutation in control.mutations],
)


def successions(registries: Registries) -> list[Succession]:
    """Pair the controls of both sides. A registry that cannot be loaded has lost none."""
    found: list[Succession] = []
    olds, news = [] if registries.error else registries.base_controls, dict(enumerate(registries.controls))
    for signs_of in _SIGNS:
        numbers = {sign: number for number, new in news.items() for sign in signs_of(new)}
        unmatched = []
        for old in olds:
            matching = [numbers[sign] for sign in signs_of(old) if numbers.get(sign) in news]
            if matching:
                found.append((old, news.pop(matching[0])))
            else:
                unmatched.append(old)
        olds = unmatched
    return [*found, *((old, None) for old in olds), *((None, new) for new in news.values())]


def predecessors(registries: Registries) -> dict[Control, Control]:
    return {new: old for old, new in successions(registries) if old and new}


def due_twins(change: Change, policy: Policy) -> tuple[list[Control], list[Control]]:
    """Divide the affected twins into those that can be run now, and the others."""
    registries, earlier = change.registries, predecessors(change.registries)
    due: list[Control] = []
    left_out: list[Control] = []
    for control in affected(registries.affecting, registries.base_controls, change.paths):
        old = earlier.get(control)
        # A new `hook: false` or `in-place` counts from the next commit on.
        can_run = policy.can_run(control) or bool(old and old.mutations and policy.can_run(old))
        (due if can_run else left_out).append(control)
    return due, left_out
