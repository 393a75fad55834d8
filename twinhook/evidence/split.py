"""Join the shares of one twin that shards ran apart."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from twinhook.errors import UsageError
from twinhook.evidence.convert import load_twin, store_twin
from twinhook.evidence.format import Twin
from twinhook.evidence.manifest import judged_worlds
from twinhook.registry.model import Control, Mutation
from twinhook.verdict.facts import MutationFacts, TwinFacts
from twinhook.verdict.twin import TwinResult, judge


def joined_twin(shares: Sequence[Twin], control: Control) -> Twin:
    """Give the twin as if one call had run it. It is as old as its oldest share."""
    apart = [judge(load_twin(share.facts)) for share in shares]
    result = judge(_joined_facts([each.facts for each in apart], control))
    if gained := _caught(result).difference(*map(_caught, apart)):
        # Each mutant was compared with its own shard's baseline, and here with the first shard's.
        cause = f"so `{min(gained)}` cannot be judged"
        raise UsageError(f"The baselines of `{control.id}` differ between shards, {cause}. Run it without --split.")
    at = min(share.at for share in shares)
    return Twin(result.verdict, at, False, shares[0].policy, *judged_worlds(result), store_twin(result.facts))


def _joined_facts(shares: Sequence[TwinFacts], control: Control) -> TwinFacts:
    mutations = _as_declared((mutant for share in shares for mutant in share.mutations), control.mutations)
    neutrals = _as_declared((mutant for share in shares for mutant in share.neutrals), control.neutrals)
    loose = [share.isolation for share in shares if share.isolation != "sandbox"]
    return replace(
        shares[0],
        baseline=tuple(seen for share in shares for seen in share.baseline),
        mutations=mutations,
        neutrals=neutrals,
        restored=tuple(seen for share in shares for seen in share.restored),
        partial=(len(mutations), len(neutrals)) != (len(control.mutations), len(control.neutrals)),
        isolation=loose[0] if loose else "sandbox",
        fenced=all(share.fenced for share in shares),
        seconds=sum(share.seconds for share in shares),
    )


def _as_declared(mutants: Iterable[MutationFacts], declared: Sequence[Mutation]) -> tuple[MutationFacts, ...]:
    by_id = {mutant.id: mutant for mutant in mutants}
    return tuple(by_id[mutation.id] for mutation in declared if mutation.id in by_id)


def _caught(result: TwinResult) -> set[str]:
    return {mutation.id for mutation in result.mutations if mutation.verdict == "caught"}
