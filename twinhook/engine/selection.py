"""Which twins, and which of their mutations, a call asks for."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from twinhook.errors import UsageError
from twinhook.registry.model import Control, Mutation, Registry
from twinhook.spelling import choices


@dataclass(frozen=True)
class Chosen:
    """A twin, or the part of it that is to run."""

    control: Control
    mutations: tuple[Mutation, ...]
    neutrals: tuple[Mutation, ...]
    is_share: bool = False
    """Other shards may hold more of this twin, so only `merge` can say that it is verified."""

    @classmethod
    def whole(cls, control: Control) -> "Chosen":
        return cls(control, control.mutations, control.neutrals)

    @property
    def partial(self) -> bool:
        return self != Chosen.whole(self.control)


@dataclass(frozen=True)
class Shard:
    """One even share of the twins or of their mutations."""

    index: int
    """From 1."""
    count: int
    split: bool = False
    """Take a share of the mutations, and not of the twins."""

    def __post_init__(self) -> None:
        if not 1 <= self.index <= self.count:
            raise UsageError(f"There is no shard {self.index}/{self.count}. Write I/N with I from 1 to N, as in 1/4.")


def choose(
    registry: Registry, names: Sequence[str] = (), tags: Sequence[str] = (), shard: Shard | None = None
) -> list[Chosen]:
    """`names` are `CONTROL` or `CONTROL:MUTATION`. A twin is chosen if it is named or has one of the `tags`."""
    twinned = {control.id: control for control in registry.twinned}
    if not twinned:
        raise UsageError(f"{registry.files[0]} declares no twin. Give a control a `twin:`, or try `twinhook mine`.")
    for tag in tags:
        known = {known for control in twinned.values() for known in control.tags}
        if tag not in known:
            raise UsageError(f"No twin has the tag `{tag}`{choices(tag, known)}")
    whole = {id for id, control in twinned.items() if not (names or tags) or set(tags) & set(control.tags)}
    parts: dict[str, set[str]] = {}
    for name in names:
        control, mutation = find(registry, name)
        if mutation:
            parts.setdefault(control.id, set()).add(mutation.id)
        else:
            whole.add(control.id)
    chosen = [
        Chosen.whole(control) if id in whole else _part(control, parts[id])
        for id, control in twinned.items()
        if id in whole or id in parts
    ]
    if shard and shard.split:
        return _split(chosen, twinned.values(), shard)
    share = _share(twinned.values(), shard) if shard else twinned.keys()
    return [twin for twin in chosen if twin.control.id in share]


def control_named(registry: Registry, name: str) -> Control:
    """Find a control, with or without a twin."""
    controls = {control.id: control for control in registry.controls}
    if name not in controls:
        raise UsageError(f"There is no control `{name}`{choices(name, controls)}")
    return controls[name]


def find(registry: Registry, name: str) -> tuple[Control, Mutation | None]:
    """The twinned control, and the mutation or neutral, that `CONTROL[:MUTATION]` names."""
    control_id, colon, mutation_id = name.partition(":")
    control = control_named(registry, control_id)
    if not control.mutations:
        raise UsageError(f"`{control_id}` has no twin. Declare one at {control.position.file}:{control.position.line}.")
    worlds = {mutation.id: mutation for mutation in (*control.neutrals, *control.mutations)}
    if colon and mutation_id not in worlds:
        raise UsageError(f"`{control_id}` has no mutation `{mutation_id}`{choices(mutation_id, worlds)}")
    return control, worlds.get(mutation_id)


def _part(control: Control, ids: set[str]) -> Chosen:
    mutations, neutrals = (tuple(m for m in group if m.id in ids) for group in (control.mutations, control.neutrals))
    if not mutations:
        raise UsageError(
            f"A neutral proves nothing alone. Also name a mutation of `{control.id}`, or the whole control."
        )
    return Chosen(control, mutations, neutrals)


def _share(controls: Iterable[Control], shard: Shard) -> set[str]:
    """Dealt out largest first, so that shares are even in number and close in work."""
    ordered = sorted(controls, key=lambda control: (-len(control.mutations) - len(control.neutrals), control.id))
    return {control.id for control in ordered[shard.index - 1 :: shard.count]}


def _split(chosen: Sequence[Chosen], controls: Iterable[Control], shard: Shard) -> list[Chosen]:
    """Deal out the registry's mutations in turn. A twin's neutrals go to the shards that hold its chosen mutations."""
    every = sorted((control.id, mutation.id) for control in controls for mutation in control.mutations)
    holder = {name: number % shard.count + 1 for number, name in enumerate(every)}
    shares = []
    for twin in chosen:
        id = twin.control.id
        holders = sorted({holder[id, mutation.id] for mutation in twin.mutations})
        if shard.index in holders:
            mutations = tuple(mutation for mutation in twin.mutations if holder[id, mutation.id] == shard.index)
            neutrals = twin.neutrals[holders.index(shard.index) :: len(holders)]
            shares.append(replace(twin, mutations=mutations, neutrals=neutrals, is_share=True))
    return shares
