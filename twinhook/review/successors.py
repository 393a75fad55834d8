"""Find what has become of each control of the base, also if it was renamed."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from twinhook.registry.model import Control


@dataclass(frozen=True)
class Succession:
    """One control before and after a change. `old` is None for a new control, and `new` for one that is gone."""

    old: Control | None
    new: Control | None


def successions(base: Sequence[Control], now: Sequence[Control]) -> list[Succession]:
    # Registries that do not include each other may use the same id, so the file counts first.
    signs: tuple[Callable[[Control], list[object]], ...] = (
        lambda control: [(control.position.file, control.id)],
        lambda control: [control.id],
        lambda control: [control.bare],
        lambda control: [mutation.edits for mutation in control.mutations],
    )
    found = []
    olds, news = list(base), dict(enumerate(now))
    for signs_of in signs:
        numbers = {sign: number for number, new in news.items() for sign in signs_of(new)}
        unmatched = []
        for old in olds:
            matching = [numbers[sign] for sign in signs_of(old) if numbers.get(sign) in news]
            if matching:
                found.append(Succession(old, news.pop(matching[0])))
            else:
                unmatched.append(old)
        olds = unmatched
    return [*found, *(Succession(old, None) for old in olds), *(Succession(None, new) for new in news.values())]
