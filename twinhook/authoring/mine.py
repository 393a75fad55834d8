"""`mine`: put the defects of past fixes back on today's code, and see which the control still catches."""

import functools
import re
import threading
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from twinhook.authoring import edit_form, save
from twinhook.authoring.mine_cache import MineCache
from twinhook.authoring.mined_fix import MinedFix, MineVerdict
from twinhook.authoring.past_fix import CheckedFiles, PastFix, runs_tests
from twinhook.authoring.proposal import Proposal, slug
from twinhook.authoring.prove import Proof, Prover
from twinhook.engine import planning
from twinhook.errors import Exit, TwinhookError, UsageError
from twinhook.git.commits import Commits
from twinhook.git.revision import Commit
from twinhook.mutations.changes import Changes, Stale
from twinhook.registry.model import Control, Registry
from twinhook.reports.advice import Advice
from twinhook.reports.text import count
from twinhook.tools.messages import LINTER_WORDS
from twinhook.verdict.twin import MutationResult

_VERDICTS: dict[str, MineVerdict] = {"caught": "caught", "survived": "survived", "unattributed": "unattributed"}
_NO_BUG = re.compile(
    r'^Revert "|(?i:\bfix\w*\W+(\w+\W+){0,2}'
    rf"(lint(er|ing)?|{LINTER_WORDS}|type (hint|annotation)s?)\b)"
)
"""Undoing what a linter asked for brings no bug back, so it would only raise a false alarm."""
_FIXES_READ, _COMMITS_READ = 10, 1000
"""For each fix that is asked for. The older a fix is, the less likely it still applies, so the search has to end."""


class DeadControl(TwinhookError):
    """The control is not green on today's code, so no past fix can be tried."""

    exit = Exit.DEAD_OR_STALE


@dataclass(frozen=True)
class MineOptions:
    """How far `mine` looks back, and whether it writes what it finds."""

    limit: int = 20
    """Fixes whose defect can still be put back."""
    since: str | None = None
    write: bool = False
    fresh: bool = False
    """Reuse nothing from an earlier call."""


def default_control(registry: Registry) -> Control:
    controls = registry.controls
    testing = [control for control in controls if runs_tests(registry, control)]
    for group in ([control for control in controls if control.id in ("tests", "test")], testing, controls):
        if len(group) == 1:
            return group[0]
    if not controls:
        raise UsageError(f"{registry.files[0]} has no control. Add the command that runs your tests under `controls`.")
    names = ", ".join(control.id for control in (testing or controls)[:20])
    raise UsageError(f"Name the control that should catch old defects, with --control. Choose from: {names}.")


class Mine:
    """Puts the defects of past fixes back, one after another."""

    def __init__(
        self, prover: Prover, control: Control, options: MineOptions, on_result: Callable[[MinedFix], None]
    ) -> None:
        self._prover = prover
        self._control = control
        self._options = options
        self._on_result = on_result
        self._past = Commits(prover.engine.root)
        self._results: dict[str, MinedFix] = {}
        self._fixes: dict[str, tuple[PastFix, Proposal]] = {}
        """By the id of the mutation."""
        self._lock = threading.Lock()

    def run(self) -> list[MinedFix]:
        """Give each fix's result, newest first."""
        prover, control = self._prover, self._control
        with prover.engine.whole_tree("copying"):
            self._cache = MineCache(prover.registry, control, prover.options.sandbox)
            if not self._options.fresh:
                self._cache.load()
            order = list(self._propose())
        due = [proposal for fix, proposal in self._fixes.values() if fix.commit.id not in self._cache.known]
        earlier = [self._cache.known[id] for id in order if id in self._cache.known and id not in self._results]
        resumed = f"; {len(earlier)} more were tried before, and nothing has changed since" if earlier else ""
        prover.engine.progress.notice(f"Putting back {count(len(due), 'old defect')} for {control.id}{resumed}.")
        for mined in earlier:
            self._found(mined)
        prover.prove(control, due, lambda proof: self._fixes[proof.result.id][0].guesses(proof), self._proved)
        if self._options.write:
            with prover.engine.whole_tree("copying"):
                self._write()
        return [self._results[id] for id in order]

    def _propose(self) -> Iterator[str]:
        """List the commits looked at. Each gets a proposed mutation, or a verdict if it needs no run."""
        read, left = functools.cache(self._prover.read), self._options.limit
        ids = [mutation.id for mutation in self._control.mutations]
        made = {planned: m.id for m in self._control.mutations if (planned := planning.planned(m, read)[1])}
        for fix in self._past_fixes():
            commit, id = fix.commit, _id(fix.commit)
            yield commit.id
            try:
                known = next((taken for taken in ids if taken.endswith(commit.id[:7])), None)
                changes: Changes = () if known else fix.put_back(read)
                if made.get(changes) in self._fixes:
                    raise Stale("no-change", f"it comes to the same change as {made[changes]}")
                if known := known or made.get(changes):
                    self._results[commit.id] = MinedFix(commit, "known", known)
                else:
                    proposal = edit_form.propose(self._prover.registry, self._control, id, changes, read)
                    self._fixes[id], made[changes] = (fix, proposal.having(why=commit.subject)), id
            except (Stale, UsageError) as error:
                self._results[commit.id] = MinedFix(commit, "not-applicable", id, advice=Advice(str(error)))
                continue
            left -= 1
            if not left:
                return

    def _past_fixes(self) -> Iterator[PastFix]:
        registry = self._prover.registry
        checked = CheckedFiles(registry, self._control)
        for commit in self._claimed_fixes():
            self._prover.engine.stop.check()
            self._prover.engine.progress.world("history", f"{commit.date} {commit.subject}")
            if not self._past.has_parent(commit.id):
                continue
            if (fix := PastFix(self._past, checked, commit)).source:
                yield fix
        if self._past.is_shallow:
            self._prover.engine.progress.notice(
                "This clone is shallow, so older fixes are missing: `git fetch --unshallow`."
            )

    def _claimed_fixes(self) -> Iterator[Commit]:
        """List the newest commits whose subject claims a fix, and say so if older ones are left unread."""
        limit, claim = self._options.limit, self._prover.registry.fixes.message
        commits = self._past.commits(limit * _COMMITS_READ, self._options.since)
        claimed = [each for each in commits if re.search(claim, each.subject) and not _NO_BUG.search(each.subject)]
        read = claimed[: limit * _FIXES_READ]
        yield from read
        if read != claimed or len(commits) == limit * _COMMITS_READ:
            oldest = read[-1] if read != claimed else commits[-1]
            self._prover.engine.progress.notice(
                f"History before {oldest.date} was not read. A higher --limit reads more."
            )

    def _proved(self, proposal: Proposal, proof: Proof) -> None:
        result, commit = proof.result, self._fixes[proposal.id][0].commit
        assert isinstance(result, MutationResult)
        if proof.verdict == "dead" and proof.trouble:
            cause = replace(proof.trouble, actions=("Make it green, then mine again.", f"Log: {proof.trouble.log}"))
            raise DeadControl(f"{self._control.id} is dead, so it can catch nothing: {cause}")
        verdict, expect = _VERDICTS.get(proof.verdict, "inconclusive"), proposal.entry.get("expect")
        reason = "flaky" if proof.trouble else result.reason
        mined = MinedFix(commit, verdict, proposal.id, reason, result.by[:3], expect, proof.objection)
        with self._lock:
            if reason != "flaky":
                self._cache.known[commit.id] = mined
                self._cache.save()
            self._found(mined)

    def _found(self, mined: MinedFix) -> None:
        self._results[mined.commit.id] = mined
        self._on_result(mined)

    def _write(self) -> None:
        if self._cache.fingerprint_now() != self._cache.fingerprint:
            self._prover.engine.progress.notice(
                "Files have changed since the proofs began. Check them with `twinhook run`."
            )
            self._cache.known = {}
        for fix, proposal in self._fixes.values():
            if (mined := self._results[fix.commit.id]).verdict == "caught":
                save.add(self._prover.registry, self._control, proposal.having(expect=mined.expect))
                self._results[fix.commit.id] = replace(mined, written=True)
        # New entries and patches change nothing that was found.
        self._cache.fingerprint = self._cache.fingerprint_now()
        self._cache.save()


def _id(commit: Commit) -> str:
    """Make a mutation's id. It ends in the commit, by which a later call knows it."""
    words = re.sub(r"(?i)^(bug ?)?fix(e[sd])?\b(\([^)]*\))?|\(?#\d+\)?", " ", commit.subject)
    return f"{slug(words) or 'fix'}-{commit.id[:7]}"
