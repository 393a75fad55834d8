"""Join the manifests of the shards of a run or an audit, and record a run's in the ledger."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TypeVar

from msgspec import structs

from twinhook.errors import UsageError
from twinhook.evidence import manifest as manifests
from twinhook.evidence import reading, replay
from twinhook.evidence.convert import load_twin
from twinhook.evidence.convert_audit import load_audit
from twinhook.evidence.format import AuditManifest, Manifest, RunManifest, Twin
from twinhook.evidence.ledger import Ledger
from twinhook.evidence.split import joined_twin
from twinhook.locate import NAME
from twinhook.registry.model import Control, Registry
from twinhook.verdict import audit
from twinhook.verdict.twin import judge

Sharded = TypeVar("Sharded", RunManifest, AuditManifest)

_CLOCKS_MAY_DIFFER = timedelta(hours=1)


def read(files: Sequence[Path]) -> list[tuple[Path, RunManifest | AuditManifest]]:
    return [(path, _shard(path)) for path in map(reading.locate, files)]


def shards(found: Sequence[tuple[Path, Manifest]], registry: Registry, kind: type[Sharded]) -> list[Sharded]:
    """Give every shard of one run or one audit of this registry, once."""
    own = [(path, shard) for path, shard in found if isinstance(shard, kind)]
    if other := [path for path, shard in found if not isinstance(shard, kind)]:
        raise UsageError(f"{other[0]} and {own[0][0]} are from a run and an audit. Merge each kind by itself.")
    first_path, first = own[0]
    seen: dict[int, Path] = {}
    for path, shard in own:
        if shard.source.registry != manifests.registry_digest(registry, shard.schema):
            raise UsageError(
                f"{path} is from another registry than {(*registry.files, NAME)[0]}. Merge at the shards' commit."
            )
        if difference := _difference(shard, first):
            raise UsageError(f"{path} is {difference} than {first_path}. Merge the shards of one run.")
        index = shard.selection.shard
        if index in seen:
            raise UsageError(f"Shard {index}/{shard.selection.shards} is repeated: {seen[index]} and {path}.")
        seen[index] = path
    count = first.selection.shards
    if missing := [f"{index}/{count}" for index in range(1, count + 1) if index not in seen]:
        listed = ", ".join(missing[:10]) + (", ..." if missing[10:] else "")
        raise UsageError(f"A shard is missing: {listed}. Run it with --shard and --out, and name its manifest too.")
    return [shard for _, shard in own]


def joined(shards: Sequence[RunManifest], registry: Registry) -> RunManifest:
    """As if one call had run them all."""
    _account_for_twins(shards, registry)
    modified = any(shard.source.modified for shard in shards)
    return manifests.of_twins(
        [twin for _, twin, _ in _twins(shards, registry)],
        structs.replace(shards[0].source, registry=manifests.registry_digest(registry), modified=modified),
        structs.replace(shards[0].selection, shard=1, shards=1, split=False),
        [text for shard in shards for text in shard.attention],
    )


def joined_audit(shards: Sequence[AuditManifest], root: Path) -> AuditManifest:
    in_order = sorted(shards, key=lambda shard: shard.selection.shard)
    result = audit.joined([load_audit(shard.audit) for shard in in_order])
    source = structs.replace(shards[0].source, modified=any(shard.source.modified for shard in shards))
    return manifests.of_audit(result, root, source, structs.replace(shards[0].selection, shard=1, shards=1))


def record(shards: Sequence[RunManifest], registry: Registry, ledger: Ledger) -> None:
    for control, twin, was_edited in _twins(shards, registry):
        # As in a run: a part of a twin, or a tree that someone edited, cannot show that it is verified.
        if twin.verdict not in ("verified", "accepted") or not (twin.facts.partial or was_edited):
            _record(twin, control, ledger)


def _twins(shards: Sequence[RunManifest], registry: Registry) -> Iterator[tuple[Control, Twin, bool]]:
    """List each twin that the shards hold, and whether a tree that it ran in needed attention."""
    shares = _shares(shards)
    edited = {twin.facts.control for shard in shards if shard.attention for twin in shard.twins}
    for control in registry.twinned:
        if own := shares.get(control.id):
            yield control, joined_twin(own, control) if shards[0].selection.split else own[0], control.id in edited


def _shares(shards: Sequence[RunManifest]) -> dict[str, list[Twin]]:
    """Give what the shards hold of each twin, by its control's id."""
    shares: dict[str, list[Twin]] = {}
    for shard in sorted(shards, key=lambda shard: shard.selection.shard):
        for twin in shard.twins:
            shares.setdefault(twin.facts.control, []).append(twin)
    return shares


def _record(twin: Twin, control: Control, ledger: Ledger) -> None:
    at, result = twin.at.astimezone(UTC).isoformat(timespec="seconds"), judge(load_twin(twin.facts))
    history = ledger.history(control, most=-1)
    # It is there already after an earlier merge, or if the shard ran with this ledger.
    if any((past.at, past.verdict) == (at, twin.verdict) for past in history):
        return
    ledger.add(control, ledger.next_record(control, result, at), result)


def _shard(path: Path) -> RunManifest | AuditManifest:
    replayed = replay.replay(path)
    if not replayed.valid:
        raise UsageError(f"{path} is not a valid manifest. {' '.join(replayed.problems)}")
    if not isinstance(shard := replayed.manifest, RunManifest | AuditManifest):
        raise UsageError(f"{path} is the manifest of a fix. Only those of `run` and `audit` can be merged.")
    twins = shard.twins if isinstance(shard, RunManifest) else ()
    if any(twin.at > datetime.now(UTC) + _CLOCKS_MAY_DIFFER for twin in twins):
        raise UsageError(f"{path} is dated in the future, so `status --max-age` would trust it. Set the clocks.")
    return shard


def _difference(shard: Sharded, first: Sharded) -> str | None:
    ours, theirs = shard.selection, first.selection
    if shard.source.commit != first.source.commit:
        return f"from another commit ({(shard.source.commit or 'none')[:12]})"
    if ours.shards != theirs.shards:
        return f"from another division (into {ours.shards}, not {theirs.shards})"
    if ours.split != theirs.split:
        return f"from another division (of the {'mutations' if ours.split else 'twins'})"
    return "from another choice of twins" if structs.replace(ours, shard=theirs.shard) != theirs else None


def _account_for_twins(shards: Sequence[RunManifest], registry: Registry) -> None:
    selection = shards[0].selection
    twins = [twin for shard in shards for twin in shard.twins]
    if selection.split:
        declared = Counter(f"{c.id}:{m.id}" for c in registry.twinned for m in (*c.mutations, *c.neutrals))
        held = Counter(f"{twin.facts.control}:{m.id}" for twin in twins for m in (*twin.mutations, *twin.neutrals))
    else:
        declared = Counter(control.id for control in registry.twinned)
        held = Counter(twin.facts.control for twin in twins)
    everything = not (selection.names or selection.tags or selection.since)
    odd = held - declared or [name for name in declared if everything and name not in held]
    if odd:
        raise UsageError(f"The shards do not hold each twin once: see `{next(iter(odd))}`. Run them all again.")
