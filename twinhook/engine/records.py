"""Step 5, and what earlier records save a run. Trouble with the ledger costs history, never a verdict."""

import contextlib
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import replace
from typing import Self

import msgspec

from twinhook.engine.fingerprint import Fingerprints
from twinhook.engine.selection import Chosen
from twinhook.engine.session import Session
from twinhook.evidence.ledger import Ledger, LedgerError, Record, WitnessProof
from twinhook.registry.model import Control, Registry
from twinhook.verdict.twin import TwinResult, all_green, judge
from twinhook.workspace.cached_records import CachedRecords


class _Reads(msgspec.Struct):
    """What a control's baseline has read, and the fingerprint under which the ledger has that run."""

    files: list[str]
    digest: str
    fingerprint: str


class Records:
    """The ledger, as one call uses it."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._ledger: Ledger | None = None
        self._fingerprints: dict[str, str] = {}
        self.watched: set[Control] = set()
        """The controls whose baselines are to note what they read."""
        self._reads = CachedRecords(session.state.folder / "reads-1")
        self._complained = False
        self._writer = ThreadPoolExecutor(1)
        """It waits for the disk while the next twin runs."""
        self._writes: list[Future[None]] = []
        state = session.state
        place = state.ledger.resolve()
        self._is_among_the_users_files = place.is_relative_to(state.root) and not place.is_relative_to(state.folder)

    def __enter__(self) -> Self:
        with self._optional():
            self._ledger = Ledger(self._session.state.ledger, write=True)
        return self

    def __exit__(self, *details: object) -> None:
        self._writer.shutdown()
        if self._ledger:
            self._ledger.__exit__(*details)
        for write in self._writes:
            write.result()  # Raises what nobody expected.

    def fingerprint(self, registry: Registry, chosen: Sequence[Chosen], notes_reads: bool) -> None:
        """Note what each twin rests on, before any control runs. With `notes_reads`, its baseline may narrow that."""
        self._digests = fingerprints = Fingerprints(registry)
        self.watched = {twin.control for twin in chosen if notes_reads and fingerprints.shows_its_reads(twin.control)}
        self._fingerprints = {twin.control.id: fingerprints.of(twin.control) for twin in chosen if not twin.partial}

    def reusable(self, chosen: Sequence[Chosen]) -> dict[str, TwinResult]:
        results = {}
        with self._optional():
            for control in (twin.control for twin in chosen if not twin.partial):
                facts = self._ledger and self._ledger.facts(control, self._last_fingerprint(control))
                weaker = facts and self._session.sandbox and facts.isolation != "sandbox"
                has_expired = any(each.accepted and not each.is_accepted for each in control.mutations)
                if facts and not (weaker or has_expired) and (result := judge(facts)).verdict == "verified":
                    results[control.id] = replace(result, cached=True)
        return results

    def _last_fingerprint(self, control: Control) -> str:
        """Give that of the control's last run, if all that it read then is unchanged. Otherwise give today's."""
        last = self._reads.load(control.id, _Reads) if control in self.watched else None
        holds = last and last.digest == self._digests.of_reads(control, last.files)
        return last.fingerprint if last and holds else self._fingerprints[control.id]

    def _keep_reads(self, control: Control, result: TwinResult) -> None:
        read, fingerprint = result.baseline and result.baseline.read, self._fingerprints.get(control.id)
        if read and fingerprint and control in self.watched and not self._digests.has_read_a_cache(read):
            self._reads.store(control.id, _Reads(sorted(read), self._digests.of_reads(control, read), fingerprint))

    def witnesses(self, control: Control) -> dict[str, WitnessProof]:
        with self._optional():
            return self._ledger.proofs(control) if self._ledger else {}
        return {}

    def keep_witnesses(self, control: Control, result: TwinResult, new: Mapping[str, WitnessProof]) -> None:
        """Keep the new witnesses, and drop those of the mutations that are no longer caught."""
        if not all_green(result.facts.restored) or self._session.attention:
            return
        lost = [mutation.id for mutation in result.mutations if mutation.verdict != "caught"]
        with self._optional():
            if self._ledger:
                self._ledger.keep_proofs(control, {id: proof for id, proof in new.items() if id not in lost}, lost)

    def keep(self, control: Control, result: TwinResult) -> TwinResult:
        """Record a verdict. Gives the result with the start of its streak."""
        self._keep_reads(control, result)
        with self._optional():
            # Some mutations can show that a twin is not verified, never that it is. Nor can a tree that was edited.
            is_doubtful = result.passes and (result.facts.partial or self._session.attention)
            if self._ledger and not is_doubtful:
                record = self._ledger.next_record(control, result)
                self._writes.append(self._writer.submit(self._add, control, record, result))
                if self._is_among_the_users_files:  # The next control may see it, or restore it as an output.
                    self._writes[-1].result()
                return replace(result, since=record.since)
        return result

    def _add(self, control: Control, record: Record, result: TwinResult) -> None:
        assert self._ledger
        with self._optional():
            self._ledger.add(control, record, result, self._fingerprints.get(control.id))

    @contextlib.contextmanager
    def _optional(self) -> Iterator[None]:
        try:
            yield
        except LedgerError as error:
            if not self._complained:
                self._session.progress.notice(f"This run is not recorded. {error}")
            self._complained = True
