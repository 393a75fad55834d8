"""Find the base's mutations that a change removes or alters, and where each of them would apply now."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace

from twinhook.change.change import Change
from twinhook.change.findings import Waiver
from twinhook.change.policy import Policy
from twinhook.change.rules.successors import due_twins, successions
from twinhook.engine.engine import Engine
from twinhook.mutations.changes import Blob, Changes, Read, Stale
from twinhook.mutations.edits import Edit, Patch
from twinhook.mutations.plan import plan
from twinhook.registry.model import Control, Mutation
from twinhook.verdict.facts import Expect

_Declared = list[tuple[Control, Mutation]]


@dataclass(frozen=True)
class Dropped:
    """A mutation of the base that no twin declares after the change, although its defect can still be made."""

    old: Control
    new: Control | None
    mutation: Mutation
    """As the base declares it."""
    edits: tuple[Edit, ...]
    """They make its defect in the changed tree."""
    is_repaired: bool
    """Its own edits no longer apply, and `edits` are the nearest that do."""

    @property
    def as_now(self) -> Mutation:
        return replace(self.mutation, edits=self.edits)


def compare_mutations(change: Change, policy: Policy, engine: Engine) -> list[Dropped | Waiver]:
    """Compare the mutations of both sides by what they do, so that a renamed, moved or repaired one is kept."""
    due = due_twins(change, policy)[0]  # A mutation that moved to one of these is judged there.
    found: list[Dropped | Waiver] = []
    doubtful = []
    for old, new in successions(change.registries):
        if old is None or (old == new and change.paths.isdisjoint(old.patches)):
            continue
        declared = [(home, each) for home in ([new, *due] if new else due) for each in home.mutations]
        for mutation in old.mutations:
            alike = [(home, each) for home, each in declared if each.edits == mutation.edits]
            if alike and change.paths.isdisjoint(_patches(mutation)):
                found += _loosened(mutation, alike)
            else:
                doubtful.append((old, new, mutation, declared))
    if doubtful:
        before, after = change.checkout(change.before), change.checkout(change.after)
        with engine.private_copy(before) as then, engine.private_copy(after) as now:
            found += [each for case in doubtful for each in _follow(change, *case, then.read, now.read)]
    return found


def _follow(
    change: Change, old: Control, new: Control | None, mutation: Mutation, declared: _Declared, then: Read, now: Read
) -> Iterator[Dropped | Waiver]:
    namesake = next((each for each in new.mutations if each.id == mutation.id), None) if new else None
    if new and namesake and not _changes(mutation.edits, then):  # It was stale, and has been mended.
        yield from _loosened(mutation, [(new, namesake)])
        return
    edits, is_repaired = _edits_for_now(change, mutation, then, now)
    effect = _changes(edits, now)
    if alike := [(home, each) for home, each in declared if effect and _changes(each.edits, now) == effect]:
        yield from _loosened(mutation, alike)
        return
    name = f"{old.id}:{mutation.id}"
    if namesake:
        yield Waiver.at(namesake.position, "altered-mutation", name, "it declares another defect")
    elif new:
        why = "its defect can still be made" if effect else "its edit no longer applies"
        yield Waiver.at(new.position, "removed-mutation", name, why)
    if effect:
        yield Dropped(old, new, replace(mutation, accepted=None), edits, is_repaired)


def _edits_for_now(change: Change, mutation: Mutation, then: Read, now: Read) -> tuple[tuple[Edit, ...], bool]:
    """Give edits that need no file of the base, and whether they had to be repaired. None apply if it is gone."""
    from twinhook.mutations.rebase_edit import rebased  # Late: few commits drop a mutation.

    patches = _patches(mutation)

    def with_old_patches(name: str) -> Blob | None:
        return then(name) if name in patches else now(name)

    for start, is_repaired in ((with_old_patches, False), (then, True)):
        try:
            return rebased(mutation.edits, start, now, change.paths), is_repaired
        except Stale:
            continue
    return (), False


def _loosened(old: Mutation, alike: _Declared) -> list[Waiver]:
    """Tell of an `expect` that may credit a red which the old one did not, unless another still expects the same."""
    waivers = [_looser_expect(home, old, new) for home, new in alike]
    return [waivers[0]] if waivers[0] and all(waivers) else []


def _looser_expect(control: Control, old: Mutation, new: Mutation) -> Waiver | None:
    was, now = (asdict(mutation.expect or Expect()) for mutation in (old, new))
    # A further key only narrows it, except for `raises`.
    keys = [key for key in was if was[key] != now[key] and (was[key] is not None or key == "raises")]
    changes = ", ".join(f"{key} {spelled(was[key])} becomes {spelled(now[key])}" for key in keys)
    return Waiver.at(new.position, "altered-mutation", f"{control.id}:{new.id}", f"expect: {changes}") if keys else None


def spelled(value: object) -> str:
    return "none" if value is None else repr(value)


def _patches(mutation: Mutation) -> list[str]:
    return [edit.file for edit in mutation.edits if isinstance(edit, Patch)]


def _changes(edits: Sequence[Edit], read: Read) -> Changes:
    """Say what edits do to a tree: nothing, if they are stale."""
    try:
        return tuple(sorted(plan(edits, read), key=lambda change: change.path))
    except Stale:
        return ()
