"""The rule that names what a change newly lets through unproven, by its trailers and its registries. Nothing is run."""

from collections.abc import Iterator
from dataclasses import replace

from twinhook.change.change import Change, CommitInChange
from twinhook.change.findings import Finding, NewWaivers, RuleName, Waiver, WaiverKind
from twinhook.change.policy import Policy
from twinhook.change.registries import Registries
from twinhook.change.rules.dropped import compare_mutations, spelled
from twinhook.change.rules.successors import successions
from twinhook.change.trigger import Trigger
from twinhook.engine.engine import Engine
from twinhook.registry.model import LAXEST_FIRST, Control, Fixes, Registry

NAME: RuleName = "waiver"


def trigger(registries: Registries) -> Trigger:
    patches = {patch for control in registries.controls for patch in control.patches}
    return Trigger(registries.own_files.paths | patches, registries.own_files.patterns)


def judge(change: Change, policy: Policy, engine: Engine) -> Iterator[Finding]:
    registries = change.registries
    waivers = [waiver for commit in change.commits for waiver in _of_trailers(commit)]
    if not registries.error:
        waivers += _of_controls(registries)
        waivers += [each for each in compare_mutations(change, policy, engine) if isinstance(each, Waiver)]
        waivers += _of_settings(registries.main_of_base, registries.main)
    if waivers:
        yield NewWaivers(tuple(waivers), rule=NAME, is_warning=False)


def _of_trailers(commit: CommitInChange) -> Iterator[Waiver]:
    id, message = commit.snapshot.head or "", commit.message
    if message.waiver:
        yield Waiver("no-twin", id, message.waiver)
    if message.raises:
        yield Waiver("raises", id, ", ".join(message.raises))


def _of_settings(base: Registry, now: Registry) -> Iterator[Waiver]:
    """Compare the top levels of two registries."""
    file = now.files[0] if now.files else None
    for key, what_became in _looser_fixes(base.fixes, now.fixes):
        yield Waiver("looser-policy", f"fixes.{key}", what_became, file)
    for kind, why in _opened(base, now):
        yield Waiver(kind, "every control", why, file)
    if now.hook_budget < base.hook_budget:
        yield Waiver("looser-policy", "hook-budget", f"{base.hook_budget:g} s becomes {now.hook_budget:g} s", file)
    dropped = [each for each in base.discover if each not in now.discover and not each.negated]
    left_out = [each for each in now.discover if each not in base.discover and each.negated and base.discover]
    if narrowed := [each.pattern for each in (*dropped, *left_out)]:
        yield Waiver("looser-policy", "discover", f"no longer finds {', '.join(narrowed)}", file)


def _looser_fixes(base: Fixes, now: Fixes) -> Iterator[tuple[str, str]]:
    """List each key by which less may be judged than before, with what became of it."""
    for key in ("weak", "gaps", "untested"):
        old, new = getattr(base, key), getattr(now, key)
        if LAXEST_FIRST.index(new) < LAXEST_FIRST.index(old):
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


def _of_controls(registries: Registries) -> Iterator[Waiver]:
    """Compare each control with what it was. What it has from the registry's top level is told by `_of_settings`."""
    top = registries.main
    for old, new in successions(registries):
        if old and not new:
            yield Waiver("removed-control", old.id, "it is no longer in the registry")
        elif new and old != new:
            yield from _muted(old, new)
            known = replace(top, allow=top.allow | old.allow, fence=top.fence and old.fence) if old else top
            known = replace(known, container=old.container) if old and _has_network(old) else known
            yield from (Waiver.at(new.position, kind, new.id, why) for kind, why in _opened(known, new))
            if old:
                yield from (Waiver.at(new.position, "looser-control", new.id, why) for why in _loosened(old, new))


def _muted(old: Control | None, new: Control) -> Iterator[Waiver]:
    if new.exempt and not (old and old.exempt):
        yield Waiver.at(new.position, "exempt", new.id, new.exempt)
    if not new.hook and (old is None or old.hook):
        yield Waiver.at(new.position, "hook-false", new.id, "the git hooks no longer run it")
    known = {(mutation.edits, mutation.accepted) for mutation in old.mutations} if old else set()
    for mutation in new.mutations:
        if mutation.accepted and (mutation.edits, mutation.accepted) not in known:
            yield Waiver.at(mutation.position, "accepted", f"{new.id}:{mutation.id}", mutation.accepted.why)


def _has_network(settings: Registry | Control) -> bool:
    return settings.container is not None and settings.container.network


def _opened(old: Registry, new: Registry | Control) -> Iterator[tuple[WaiverKind, str]]:
    if old.fence and not new.fence:
        yield "no-fence", "broken code runs with no fence"
    if _has_network(new) and not _has_network(old):
        yield "allow", "broken code in its container may reach the network"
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
        yield f"green-when {spelled(old.green_when)} becomes {spelled(new.green_when)}"
    if dropped := [pattern for pattern in old.inputs if pattern not in new.inputs]:
        yield f"its inputs no longer hold {', '.join(dropped)}"
    kept = {sign for neutral in new.neutrals for sign in (neutral.id, neutral.edits)}
    if gone := [neutral.id for neutral in old.neutrals if neutral.id not in kept and neutral.edits not in kept]:
        yield f"it loses the neutral {', '.join(gone)}"
