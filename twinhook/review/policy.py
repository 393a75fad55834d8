"""Which `fixes` a change is held to. It may tighten its own rules; what it loosens counts from the next change on."""

from collections.abc import Iterator
from dataclasses import replace

from twinhook.errors import Exit
from twinhook.registry.model import Fixes, Policy

_LAXEST_FIRST: tuple[Policy, ...] = ("off", "warn", "block")


def in_force(base: Fixes | None, now: Fixes) -> Fixes:
    """`base` is None for a project's first registry, which may describe the project but not relax the defaults."""
    earlier = base or Fixes()
    return replace(
        base or now,
        weak=max(earlier.weak, now.weak, key=_LAXEST_FIRST.index),
        untested=max(earlier.untested, now.untested, key=_LAXEST_FIRST.index),
    )


def loosened(base: Fixes, now: Fixes) -> Iterator[tuple[str, str]]:
    """List each key by which less may be judged than before, with what became of it."""
    for key in ("weak", "untested"):
        old, new = getattr(base, key), getattr(now, key)
        if _LAXEST_FIRST.index(new) < _LAXEST_FIRST.index(old):
            yield key, f"{old} becomes {new}"
    if added := [name for name in now.raises if name not in base.raises]:
        yield "raises", f"also accepts {', '.join(added)}"
    if now.source and not (base.source and set(base.source) <= set(now.source)):
        yield "source", f"only {', '.join(now.source)} is source"
    # Whether another pattern or command judges less cannot be told, so a person has to look.
    if set(now.tests) != set(base.tests):
        yield "tests", f"the tests are {', '.join(now.tests) or 'found by their usual names'}"
    if now.message != base.message:
        yield "message", "other subjects claim a fix"
    if now.run != base.run:
        yield "run", "the tests run by another command"


def exit_under(policy: Policy) -> Exit:
    return Exit.REJECTED if policy == "block" else Exit.VERIFIED


def told_under(policy: Policy, text: str) -> str:
    return text if policy == "block" else f"{text}\nwarning: the change goes ahead."
