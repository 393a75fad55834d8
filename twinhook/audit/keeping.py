"""`audit --write`: give twins to the controls that have none, from the defects that they catch."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from twinhook.audit.controls import suggest
from twinhook.authoring.init import detected
from twinhook.authoring.past_fix import runs_tests
from twinhook.authoring.prove import open_prover
from twinhook.authoring.suggest.result import SuggestResult
from twinhook.authoring.suggest.suggest import SuggestOptions
from twinhook.engine.progress import Progress
from twinhook.engine.run import Options
from twinhook.registry.model import Registry
from twinhook.verdict.audit import AuditResult


def keep_twins(
    result: AuditResult, registry: Registry, options: Options, progress: Progress
) -> Iterator[SuggestResult]:
    """A twin is judged by its whole control in its own order, so each defect is proven once more before it is kept."""
    registry = registry if registry.files else detected(registry.root)
    defended: Sequence[Path] = sorted({registry.root / f.file for f in result.functions if f.verdict == "caught"})
    caught = {each.id for each in result.controls if each.verdict == "caught"}
    with open_prover(registry, options, progress) as prover:
        for control in (each for each in registry.controls if not options.is_in_place(each)):
            if control.id in caught:
                yield suggest(prover, control, SuggestOptions(write=True))
            elif defended and runs_tests(registry, control):
                yield suggest(prover, control, SuggestOptions(defended, write=True))
