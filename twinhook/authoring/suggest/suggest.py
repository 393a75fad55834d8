"""Find ideas for a control, prove them, and keep those that it catches."""

import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from twinhook.authoring import edit_form
from twinhook.authoring.learn import guesses
from twinhook.authoring.proposal import Proposal, free_id, relative
from twinhook.authoring.prove import Proof, Prover
from twinhook.authoring.rehearsal import Rehearsal
from twinhook.authoring.suggest.for_linters import ideas_for_linter, linters_of
from twinhook.authoring.suggest.for_scripts import ScriptSearch, files_read
from twinhook.authoring.suggest.for_tests import ideas_for_tests
from twinhook.authoring.suggest.idea import FILE_END, Idea, in_turns
from twinhook.authoring.suggest.result import Suggested, SuggestResult
from twinhook.authoring.suggest.scope import Scope, scope_of
from twinhook.authoring.target import Target
from twinhook.engine import planning
from twinhook.engine.scout import Scout
from twinhook.errors import UsageError
from twinhook.languages import language_of
from twinhook.reports import advice
from twinhook.verdict.twin import MutationResult

_TRIED_FOR_ONE = 2
"""A suggestion that only crashes shows nothing, so another takes its place, up to this many times the limit."""


@dataclass(frozen=True)
class SuggestOptions:
    """Where `suggest` looks, how many defects it tries, and whether it writes them."""

    paths: Sequence[Path] = ()
    since: str | None = None
    limit: int = 10
    write: bool = False


class Suggest:
    """One call of `suggest`, from the first idea to the written twin."""

    def __init__(
        self, prover: Prover, target: Target, options: SuggestOptions, on_result: Callable[[Suggested], None]
    ) -> None:
        self._prover = prover
        self._target = target
        self._control = target.control
        self._options = options
        self._on_result = on_result
        self._read = functools.cache(prover.read)
        self._ids = {mutation.id for mutation in (*self._control.mutations, *self._control.neutrals)}
        self._ideas: dict[str, Idea] = {}
        self._silent_rules: tuple[str, ...] = ()
        self._results: dict[str, tuple[Proposal, Suggested]] = {}

    def run(self) -> SuggestResult:
        prover, control, options = self._prover, self._control, self._options
        with prover.engine.whole_tree("copying"):
            scope = scope_of(prover.registry, control, options.paths, options.since, self._read)
            self._known = {planning.planned(mutation, self._read)[1]: mutation.id for mutation in control.mutations}
        with prover.worker(control) as worker:
            scout = Scout(worker, control, [*scope.paths, control.position.file])
            if scout.twin.verdict == "dead":
                worker.place.mention_missing_data()
                return SuggestResult(control.id, dead=advice.for_twin(scout.twin))
            ideas = self._find(scout, scope)
        self._prove(self._proposals(ideas))
        shown = self._shown()
        if options.write:
            reads_registry = scout.opened is None or control.position.file in scout.opened or self._target.is_new
            rehearsal = Rehearsal(prover, self._target) if reads_registry else None
            shown = [(proposal, self._written(proposal, result, rehearsal)) for proposal, result in shown]
        note = None if shown else _why_nothing(scout, scope)
        return SuggestResult(control.id, tuple(result for _, result in shown), None, note, self._silent_rules)

    def _find(self, scout: Scout, scope: Scope) -> list[Idea]:
        """A control may be several things at once, as `make check` often is. Each gets its turn."""
        groups = [ideas_for_linter(scout, scope, linter) for linter in linters_of(scout)]
        if runners := scout.resolved.runners:
            languages = {name for runner in runners for name in runner.reads or [runner.language]}
            own = [p for p in scope.paths if (each := language_of(p)) and {each.name, None} & languages]
            groups.insert(0, ideas_for_tests(scout, scope, own))
        elif not groups:
            executed = ideas_for_tests(scout, scope, files_read(scout, scope))
            groups = [executed or self._for_script(ScriptSearch(scout, scope))]
        return list(itertools.islice(in_turns(groups), self._options.limit * _TRIED_FOR_ONE))

    def _for_script(self, search: ScriptSearch) -> list[Idea]:
        ideas = search.ideas(self._options.limit)
        self._silent_rules = tuple(search.silent_rules())
        return ideas

    def _proposals(self, ideas: Sequence[Idea]) -> Iterator[Proposal]:
        registry, control = self._prover.registry, self._control
        for idea in ideas:
            id = self._known.get(idea.changes) or free_id(idea.name, self._ids)
            if id in self._ideas:
                continue
            self._ids.add(id)
            self._ideas[id] = idea
            if idea.appended:
                edit = {"file": relative(control, idea.changes[0].path), "matching": FILE_END, "new": idea.appended}
                proposal = Proposal(id, {"replace": edit})
            else:
                try:
                    proposal = edit_form.propose(registry, control, id, idea.changes, self._read)
                except UsageError:  # The user has changed the file meanwhile.
                    continue
            yield proposal.having(why=idea.why, expect=idea.rule and {"test": idea.rule})

    def _prove(self, proposals: Iterator[Proposal]) -> None:
        while batch := list(itertools.islice(proposals, self._options.limit - len(self._decided()))):
            self._prover.prove(self._control, batch, guesses, self._proved)

    def _proved(self, proposal: Proposal, proof: Proof) -> None:
        result, idea = proof.result, self._ideas[proposal.id]
        assert isinstance(result, MutationResult)
        is_no_defect = result.verdict == "stale" or (result.reason == "broken" and not idea.rule)
        if is_no_defect or (idea.is_guess and result.verdict == "survived"):
            return
        found = Suggested(
            id=proposal.id,
            why=idea.why,
            file=idea.changes[0].path,
            line=result.facts.line or 1,
            diff=planning.shown_diff(idea.changes),
            verdict="inconclusive" if proof.trouble else result.verdict,
            reason="flaky" if proof.trouble else result.reason,
            by=result.by[:3] if proof.holds else (),
            expect=proposal.entry.get("expect"),
            advice=proof.objection,
            known=idea.changes in self._known,
        )
        self._results[proposal.id] = proposal, found
        if found.verdict in ("caught", "survived"):
            self._on_result(found)

    def _decided(self) -> list[str]:
        return [id for id, (_, result) in self._results.items() if result.verdict in ("caught", "survived")]

    def _shown(self) -> list[tuple[Proposal, Suggested]]:
        """Those with no verdict fill what is left of the limit."""
        decided = self._decided()
        ids = sorted((id for id in self._ideas if id in self._results), key=lambda id: id not in decided)
        return [self._results[id] for id in ids[: self._options.limit]]

    def _written(self, proposal: Proposal, result: Suggested, rehearsal: Rehearsal | None) -> Suggested:
        if result.verdict != "caught" or result.known:
            return result
        kept = rehearsal.harmless_spelling(proposal) if rehearsal else proposal
        if isinstance(kept, advice.Advice):
            return replace(result, advice=kept)
        self._target.write(kept)
        return replace(result, written=True)


def _why_nothing(scout: Scout, scope: Scope) -> str:
    among = " that you named" if scope.is_chosen else ""
    source = (language_of(path) for path in scope.paths if scope.is_source(path))
    if scout.resolved.runners and not any(language and language.has_suggestions for language in source):
        return f"No source file{among} is in a language that twinhook has suggestions for."
    if scout.resolved.runners:
        return (
            f"Its tests execute no source file{among} that twinhook has suggestions for. "
            "They may be running an installed copy of the code."
        )
    if linters_of(scout):
        return f"No file{among} is of a kind that twinhook has ready-made defects for."
    if not (read := files_read(scout, scope)):
        return "It opens no file of the project but its own code, so its green says nothing about them."
    if scout.opened is None or scope.is_chosen or not scout.opened.issuperset(read):
        return f"It objected to no edit in {scout.runs} runs."
    names = ", ".join(read[:3]) + (f" and {len(read) - 3} more" if read[3:] else "")
    return f"It reads {names}, but objected to no edit in {scout.runs} runs."
