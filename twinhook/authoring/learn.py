"""`run --learn`: give a red that nothing explains the `expect` that does."""

from dataclasses import replace

from twinhook.authoring.proposal import RegistryEntry
from twinhook.authoring.prove import Proof, open_prover
from twinhook.engine import run as running
from twinhook.engine.progress import Progress
from twinhook.engine.selection import choose
from twinhook.registry import writer
from twinhook.registry.model import Control, Registry
from twinhook.registry.yaml_style import YamlStyle
from twinhook.verdict.facts import Expect
from twinhook.verdict.twin import RunResult, TwinResult


def guesses(proof: Proof) -> list[RegistryEntry]:
    """Best first. A crash gets none: only the user can say that an exception is the defect."""
    return [] if proof.trouble else [expect.entry for expect in proof.result.facts.learnable]


def learn(registry: Registry, result: RunResult, options: running.Options, console: Progress) -> RunResult:
    """Write each `expect` that a second run bears out. Gives the result with those twins judged afresh."""
    if result.attention:
        return result
    controls, again = {control.id: control for control in registry.controls}, []
    for twin in result.twins:
        learned = _borne_out(registry, controls[twin.control], twin, options, console)
        for id, expect in learned.items():
            registry = writer.set_expect(registry, twin.control, id, expect)
            console.notice(f"Learned for {twin.control}:{id}  expect: {YamlStyle().flow(expect)}")
        if learned:
            worlds = [f"{twin.control}:{mutant.id}" for mutant in (*twin.facts.mutations, *twin.facts.neutrals)]
            again += worlds if twin.facts.partial else [twin.control]
    if not again:
        return result
    rerun = running.run(registry, choose(registry, again), replace(options, changed=False), console)
    fresh = {twin.control: twin for twin in rerun.twins}
    return RunResult(tuple(fresh.get(twin.control, twin) for twin in result.twins), rerun.attention)


def _borne_out(
    registry: Registry, control: Control, twin: TwinResult, options: running.Options, console: Progress
) -> dict[str, RegistryEntry]:
    untried = {p.result.id: found for p in Proof.each(twin) if p.twin.mutations and (found := guesses(p))}
    if not untried:
        return {}
    learned: dict[str, RegistryEntry] = {}
    with open_prover(registry, options, console) as prover:
        while trying := {id: rest.pop(0) for id, rest in untried.items() if rest and id not in learned}:
            proofs: list[Proof] = []
            guessed = [replace(m, expect=Expect(**trying[m.id])) for m in control.mutations if m.id in trying]
            prover.try_out(control, guessed, proofs.append)
            learned |= {proof.result.id: trying[proof.result.id] for proof in proofs if proof.holds}
    for id in (id for id in untried if id not in learned):
        console.notice(f"Nothing learned for {control.id}:{id}: a second run did not fail in the same words.")
    return learned
