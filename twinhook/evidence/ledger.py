"""Store each twin's verdicts over time, in SQLite."""

import contextlib
import functools
import json
import sqlite3
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, Self

from twinhook.errors import UsageError
from twinhook.evidence import canonical
from twinhook.registry.model import Control
from twinhook.verdict.facts import TwinFacts
from twinhook.verdict.twin import EXITS, TwinResult, Verdict

FORMAT = 1

# A twin is known by its registry file and its id, because one repository can hold several registries.
_TABLES = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS verdicts (
    registry TEXT NOT NULL, control TEXT NOT NULL, verdict TEXT NOT NULL, at TEXT NOT NULL, since TEXT NOT NULL
);
CREATE INDEX IF NOT EXISTS verdicts_by_twin ON verdicts (registry, control, at);
CREATE TABLE IF NOT EXISTS latest (
    registry TEXT NOT NULL, control TEXT NOT NULL, fingerprint TEXT, facts BLOB NOT NULL,
    PRIMARY KEY (registry, control)
);
CREATE TABLE IF NOT EXISTS witnesses (
    registry TEXT NOT NULL, control TEXT NOT NULL, mutation TEXT NOT NULL, test TEXT NOT NULL,
    PRIMARY KEY (registry, control, mutation)
);
PRAGMA user_version = {FORMAT};
COMMIT;
"""
# An older twinhook ignores these tables, and may share the file, so they come without a new format.
_PROOF_TABLES = """
CREATE TABLE IF NOT EXISTS proofs (
    registry TEXT NOT NULL, control TEXT NOT NULL, mutation TEXT NOT NULL,
    test TEXT NOT NULL, at TEXT NOT NULL, key TEXT NOT NULL, digest TEXT NOT NULL,
    PRIMARY KEY (registry, control, mutation)
);
CREATE TABLE IF NOT EXISTS test_files (digest TEXT PRIMARY KEY, files TEXT NOT NULL);
"""
_TWIN = "registry = ? AND control = ?"
_CLOCK_SKEW = timedelta(days=1)


class LedgerError(UsageError):
    """The ledger cannot be used. It holds history only, so a run can do without it."""


@dataclass(frozen=True)
class Record:
    """One verdict of one twin."""

    verdict: Verdict
    at: str
    since: str
    """When this verdict first appeared in its streak. Times are ISO 8601, in UTC."""


@dataclass(frozen=True)
class WitnessProof:
    """The whole control went red on a mutation, by this test."""

    witness: str
    at: datetime
    key: str
    """A digest of the mutation, the control, and its scripts, settings and shared test code."""
    test_files: dict[str, str]
    """A digest of each test file at that time."""


class Ledger:
    """Reads and adds the records in one ledger file. Use it in a `with` block."""

    def __init__(self, path: Path, write: bool = False) -> None:
        """Without `write`, a missing ledger reads as an empty one and is not created."""
        self.path = path
        self._lock = threading.Lock()
        with self._translated():
            if write:
                path.parent.mkdir(parents=True, exist_ok=True)
            self._db = sqlite3.connect(
                path if write or path.exists() else ":memory:", timeout=30, check_same_thread=False
            )
            found = self._db.execute("PRAGMA user_version").fetchone()[0]
            if found > FORMAT:
                raise UsageError(f"{path} was written by a newer twinhook (format {found}). Upgrade twinhook.")
            if found == 0:
                self._db.executescript(_TABLES)
            if write:
                self._db.executescript(_PROOF_TABLES)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._db.close()

    def history(self, control: Control, most: int = 30) -> list[Record]:
        """Newest first."""
        query = f"SELECT verdict, at, since FROM verdicts WHERE {_TWIN} ORDER BY at DESC, rowid DESC LIMIT ?"
        rows = self._rows(query, *_key(control), most)
        with self._translated():
            return [Record(_verdict(verdict), _time(at), _time(since)) for verdict, at, since in rows]

    def last(self, control: Control) -> Record | None:
        return next(iter(self.history(control, 1)), None)

    def last_verified(self, control: Control) -> str | None:
        query = f"SELECT max(at) FROM verdicts WHERE {_TWIN} AND verdict = 'verified'"
        at = self._rows(query, *_key(control))[0][0]
        with self._translated():
            return None if at is None else _time(at)

    def proofs(self, control: Control) -> dict[str, WitnessProof]:
        """Give, for each mutation, how the whole control last caught it."""
        query = f"SELECT mutation, test, at, key, files FROM proofs JOIN test_files USING (digest) WHERE {_TWIN}"
        found, parse = {}, functools.cache(json.loads)
        for mutation, test, at, key, files in self._rows(query, *_key(control)):
            with contextlib.suppress(ValueError, TypeError):  # Without it, the whole control runs again.
                found[_text(mutation)] = WitnessProof(
                    _text(test), datetime.fromisoformat(_time(at)), key, dict(parse(files))
                )
        return found

    def facts(self, control: Control, fingerprint: str) -> TwinFacts | None:
        """Those of the latest record, if it rests on exactly this fingerprint."""
        import msgspec  # Late, like the one below: hooks record nothing, and their start is measured.

        from twinhook.evidence.convert import load_twin
        from twinhook.evidence.stored import StoredTwinFacts

        rows = self._rows(f"SELECT facts FROM latest WHERE {_TWIN} AND fingerprint = ?", *_key(control), fingerprint)
        with contextlib.suppress(msgspec.ValidationError, ValueError, TypeError, RecursionError):
            return load_twin(msgspec.convert(json.loads(rows[0][0]), StoredTwinFacts)) if rows else None
        return None

    def next_record(self, control: Control, result: TwinResult, at: str | None = None) -> Record:
        """Make the record of a new result, for `add`."""
        at = at or datetime.now(UTC).isoformat(timespec="seconds")
        last = self.last(control)
        return Record(result.verdict, at, last.since if last and last.verdict == result.verdict else at)

    def add(self, control: Control, record: Record, result: TwinResult, fingerprint: str | None = None) -> None:
        import msgspec

        from twinhook.evidence.convert import store_twin

        key = _key(control)
        with self._translated(), self._lock, self._db:
            row = (*key, record.verdict, record.at, record.since)
            self._db.execute("INSERT INTO verdicts VALUES (?, ?, ?, ?, ?)", row)
            # msgspec's own encoder refuses the escapes that stand for a file name's bytes that are not UTF-8.
            facts = json.dumps(msgspec.to_builtins(store_twin(result.facts)), separators=(",", ":")).encode()
            self._db.execute("REPLACE INTO latest VALUES (?, ?, ?, ?)", (*key, fingerprint, facts))

    def keep_proofs(self, control: Control, new: Mapping[str, WitnessProof], lost: Sequence[str]) -> None:
        twin = _key(control)
        with self._translated(), self._lock, self._db:
            self._db.executemany(
                f"DELETE FROM proofs WHERE {_TWIN} AND mutation = ?", [(*twin, _storable(id)) for id in lost]
            )
            for id, proof in new.items():
                digest = canonical.digest(proof.test_files)
                row = (*twin, _storable(id), _storable(proof.witness), proof.at.isoformat(), proof.key, digest)
                self._db.execute(
                    "INSERT OR IGNORE INTO test_files VALUES (?, ?)", (digest, json.dumps(proof.test_files))
                )
                self._db.execute("REPLACE INTO proofs VALUES (?, ?, ?, ?, ?, ?, ?)", row)
            if new or lost:
                self._db.execute("DELETE FROM test_files WHERE digest NOT IN (SELECT digest FROM proofs)")

    def _rows(self, query: str, *values: object) -> list[Any]:
        with self._translated(), self._lock:
            return self._db.execute(query, values).fetchall()

    @contextlib.contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.Error, OSError, ValueError) as error:
            raise LedgerError(
                f"Cannot use the ledger {self.path}: {error}. It holds past verdicts only: "
                "move it away to start a new one, or set TWINHOOK_LEDGER to another file."
            ) from error


def _key(control: Control) -> tuple[str | bytes, str | bytes]:
    return _storable(control.position.file), _storable(control.id)


def _storable(text: str) -> str | bytes:
    """SQLite's text must be UTF-8, and a file's name need not be. Such a name is stored as bytes."""
    try:
        text.encode()
    except UnicodeEncodeError:
        return text.encode(errors="surrogatepass")
    return str(text)


def _text(stored: object) -> str:
    if isinstance(stored, bytes):
        with contextlib.suppress(UnicodeDecodeError):
            return stored.decode(errors="surrogatepass")
    return str(stored)


def _verdict(stored: object) -> Verdict:
    for verdict in EXITS:
        if verdict == stored:
            return verdict
    raise ValueError(f"it holds {stored!r:.60} in place of a verdict")


def _time(stored: object) -> str:
    """Check a stored time, and spell it in UTC. One with no zone is in UTC already, as SQLite's own times are."""
    try:
        moment = datetime.fromisoformat(str(stored))
        moment = moment.astimezone(UTC) if moment.tzinfo else moment.replace(tzinfo=UTC)
    except (ValueError, OverflowError):
        raise ValueError(f"it holds {stored!r:.60} in place of a time") from None
    if moment > datetime.now(UTC) + _CLOCK_SKEW:  # Such a record would hide every later one, and never grow old.
        raise ValueError(f"it holds a time in the future, {stored!r:.60}")
    return moment.isoformat()
