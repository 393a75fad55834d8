"""Step 5, and what earlier records save a run. Trouble with the ledger costs history, never a verdict."""

import contextlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Self

from twinhook.engine.fingerprint import Fingerprints
from twinhook.engine.selection import Chosen
from twinhook.engine.session import Session
from twinhook.evidence.ledger import Ledger, LedgerError
from twinhook.registry.model import Control
from twinhook.verdict.twin import TwinResult, judge


class Records:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._ledger: Ledger | None = None
        self._fingerprints: dict[str, str] = {}
        self._complained = False

    def __enter__(self) -> Self:
        with self._optional():
            self._ledger = Ledger(self._session.state.ledger, write=True)
        return self

    def __exit__(self, *details: object) -> None:
        if self._ledger:
            self._ledger.__exit__(*details)

    def fingerprint(self, chosen: Sequence[Chosen]) -> None:
        """Call before any control runs."""
        fingerprints = Fingerprints(self._session.root)
        self._fingerprints = {twin.control.id: fingerprints.of(twin.control) for twin in chosen if not twin.partial}

    def reusable(self, chosen: Sequence[Chosen]) -> dict[str, TwinResult]:
        results = {}
        with self._optional():
            for control in (twin.control for twin in chosen if not twin.partial):
                facts = self._ledger and self._ledger.facts(control, self._fingerprints[control.id])
                weaker = facts and self._session.sandbox and facts.isolation != "sandbox"
                if facts and not weaker and (result := judge(facts)).verdict == "verified":
                    results[control.id] = replace(result, cached=True)
        return results

    def witnesses(self, control: Control) -> dict[str, str]:
        with self._optional():
            return self._ledger.witnesses(control) if self._ledger else {}
        return {}

    def keep(self, control: Control, result: TwinResult) -> TwinResult:
        """Gives the result with the start of its streak."""
        with self._optional():
            if self._ledger:
                self._ledger.remember_witnesses(control, result)
                # A part can show that a twin is not verified, never that it is. Nor can a tree that someone edited.
                if result.verdict != "verified" or not (result.facts.partial or self._session.attention):
                    return replace(
                        result, since=self._ledger.record(control, result, self._fingerprints.get(control.id)).since
                    )
        return result

    @contextlib.contextmanager
    def _optional(self) -> Iterator[None]:
        try:
            yield
        except LedgerError as error:
            if not self._complained:
                self._session.progress.notice(f"This run is not recorded. {error}")
            self._complained = True
