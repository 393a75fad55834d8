"""List what a change newly lets through unproven, by its trailers and its registries. Nothing is run."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace

from twinhook.git.message import Message
from twinhook.registry.model import Control, Mutation, Position, Registry
from twinhook.review.policy import loosened
from twinhook.review.successors import Succession
from twinhook.verdict.facts import Expect
from twinhook.verdict.finding import Waiver, WaiverKind


def of_trailers(commit: str, message: Message) -> Iterator[Waiver]:
    if message.waiver:
        yield Waiver("no-twin", commit, message.waiver)
    if message.raises:
        yield Waiver("raises", commit, ", ".join(message.raises))


def of_settings(base: Registry, now: Registry) -> Iterator[Waiver]:
    """Compare the top levels of two registries."""
    file = now.files[0] if now.files else None
    for key, what_became in loosened(base.fixes, now.fixes):
        yield Waiver("looser-policy", f"fixes.{key}", what_became, file)
    for kind, why in _opened(base, now):
        yield Waiver(kind, "every control", why, file)
    if now.hook_budget < base.hook_budget:
        yield Waiver("looser-policy", "hook-budget", f"{base.hook_budget:g} s becomes {now.hook_budget:g} s", file)
    dropped = [each for each in base.discover if each not in now.discover and not each.negated]
    left_out = [each for each in now.discover if each not in base.discover and each.negated and base.discover]
    if narrowed := [each.pattern for each in (*dropped, *left_out)]:
        yield Waiver("looser-policy", "discover", f"no longer finds {', '.join(narrowed)}", file)


def of_controls(pairs: Sequence[Succession], now: Registry) -> Iterator[Waiver]:
    """Compare each control with what it was. What it has from the top level of `now` is told by `of_settings`."""
    for pair in pairs:
        old, new = pair.old, pair.new
        if old and not new:
            yield Waiver("removed-control", old.id, "it is no longer in the registry")
        elif new and old != new:
            yield from _muted(old, new)
            known = replace(now, allow=now.allow | old.allow, fence=now.fence and old.fence) if old else now
            yield from (at(new.position, kind, new.id, why) for kind, why in _opened(known, new))
            if old:
                yield from (at(new.position, "looser-control", new.id, why) for why in _loosened(old, new))


def of_expect(control: Control, old: Mutation, new: Mutation) -> Iterator[Waiver]:
    """Tell of an `expect` that may credit a red which the old one did not. A further key only narrows it."""
    was, now = (asdict(mutation.expect or Expect()) for mutation in (old, new))
    keys = [key for key in was if was[key] != now[key] and (was[key] is not None or key == "raises")]
    if keys:
        changes = ", ".join(f"{key} {_spelled(was[key])} becomes {_spelled(now[key])}" for key in keys)
        yield at(new.position, "altered-mutation", f"{control.id}:{new.id}", f"expect: {changes}")


def at(position: Position, kind: WaiverKind, what: str, why: str) -> Waiver:
    return Waiver(kind, what, why, position.file, position.line)


def _muted(old: Control | None, new: Control) -> Iterator[Waiver]:
    if new.exempt and not (old and old.exempt):
        yield at(new.position, "exempt", new.id, new.exempt)
    if not new.hook and (old is None or old.hook):
        yield at(new.position, "hook-false", new.id, "the git hooks no longer run it")
    known = {(mutation.edits, mutation.accepted) for mutation in old.mutations} if old else set()
    for mutation in new.mutations:
        if mutation.accepted and (mutation.edits, mutation.accepted) not in known:
            yield at(mutation.position, "accepted", f"{new.id}:{mutation.id}", mutation.accepted.why)


def _opened(old: Registry, new: Registry | Control) -> Iterator[tuple[WaiverKind, str]]:
    if old.fence and not new.fence:
        yield "no-fence", "broken code runs with no fence"
    for verb, was, now in (
        ("write", old.allow.write, new.allow.write),
        ("connect", old.allow.connect, new.allow.connect),
    ):
        if added := [each for each in now if each not in was]:
            yield "allow", f"broken code may {verb} to {', '.join(added)}"


def _loosened(old: Control, new: Control) -> Iterator[str]:
    if new.in_place and not old.in_place:
        yield "it runs in place, so the hooks cannot judge it"
    if old.critical and not new.critical:
        yield "it is no longer critical"
    if old.green_when and new.green_when != old.green_when:
        yield f"green-when {_spelled(old.green_when)} becomes {_spelled(new.green_when)}"
    if dropped := [pattern for pattern in old.inputs if pattern not in new.inputs]:
        yield f"its inputs no longer hold {', '.join(dropped)}"
    kept = {sign for neutral in new.neutrals for sign in (neutral.id, neutral.edits)}
    if gone := [neutral.id for neutral in old.neutrals if neutral.id not in kept and neutral.edits not in kept]:
        yield f"it loses the neutral {', '.join(gone)}"


def _spelled(value: object) -> str:
    return "none" if value is None else repr(value)
