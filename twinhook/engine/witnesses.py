"""Decide whether the test that caught a mutation in an earlier run may still stand for the whole control.

An earlier test, or any code that it runs, can blind a witness: it may switch a check off, or fill a cache. So the
witness runs alone only in the same project as then. Only test files may differ, since those can be run before it.
"""

import hashlib
import posixpath
import re
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path

from twinhook import globs, locate
from twinhook.commands.affecting import FileSet
from twinhook.engine.place import outputs_of
from twinhook.evidence import canonical
from twinhook.evidence.declaration import declared
from twinhook.evidence.ledger import WitnessProof
from twinhook.languages import language_of
from twinhook.languages.files import is_test_file
from twinhook.mutations.changes import Changes
from twinhook.registry.model import Control
from twinhook.tools.launch import Part
from twinhook.verdict.facts import Expect, MutationFacts, Observation
from twinhook.verdict.test_id import TestId

LONGEST_VALID = timedelta(days=7)
"""For what git does not see change, such as installed packages."""


class Witnesses:
    """The witnesses of one twin: those that the ledger knows, and those that this run finds."""

    def __init__(
        self,
        control: Control,
        judging: FileSet,
        root: Path,
        versions: Mapping[str, str],
        known: Mapping[str, WitnessProof],
    ) -> None:
        """`versions` are those of all files at `root`, of which the `judging` ones hold the control's tests."""
        self.known = known
        self.new: dict[str, WitnessProof] = {}
        """By the id of the mutation."""
        self._texts = {path: _read(root / path) for path in judging.among(versions) if is_test_file(path)}
        self._test_files = {path: _digest(text) for path, text in self._texts.items()}
        others = [item for item in versions.items() if item[0] not in self._texts and _may_blind(item[0], control)]
        self._project = canonical.digest([declared(control.bare), _digest(repr(sorted(others)).encode())])
        self._is_imported = cache(self._may_be_imported)

    def part_for(self, mutation: MutationFacts, changes: Changes, baseline: Observation) -> Part | None:
        """Give the witness, after the changed tests that run before it. Gives None if the whole control has to run."""
        proof = self.known.get(mutation.id)
        if proof is None or proof.key != self._key(mutation, changes) or not _is_recent(proof):
            return None
        order = [test.id for test in baseline.passed]
        if proof.witness not in order or not proof.test_files.keys() <= self._test_files.keys():
            return None
        changed = {path for path, digest in self._test_files.items() if proof.test_files.get(path) != digest}
        at = order.index(TestId(proof.witness))
        if changed and (not order[at].file or any(map(self._is_imported, changed))):
            return None
        tests = (*(test for test in order[:at] if test.file in changed), order[at])
        # A changed file that comes later is loaded too, because a runner may load every file before it runs any test.
        loaded = {*changed, order[at].file} - {""}
        in_order = dict.fromkeys([*(test.file for test in order if test.file in loaded), *sorted(loaded)])
        return Part(tuple(in_order), tests)

    def note(self, mutation: MutationFacts, changes: Changes, witness: TestId) -> None:
        """Keep a catch by the whole control."""
        self.new[mutation.id] = WitnessProof(witness, datetime.now(UTC), self._key(mutation, changes), self._test_files)

    def _key(self, mutation: MutationFacts, changes: Changes) -> str:
        mutant = [[change.path, change.after and _digest(change.after.data)] for change in changes]
        return canonical.digest([self._project, (mutation.expect or Expect()).entry, mutant])

    def _may_be_imported(self, path: str) -> bool:
        """Say whether another test file may use this one, and so has changed with it."""
        language = language_of(path)
        name = language.module_name(path).encode(errors="surrogateescape") if language else b""
        # A longer word is another name, and so is one that is called, as in `def test_api(`.
        mention = re.compile(rb"(?<![A-Za-z0-9_])%b(?![A-Za-z0-9_(])" % re.escape(name))
        return any(mention.search(text) for other, text in self._texts.items() if other != path)


def _may_blind(path: str, control: Control) -> bool:
    """Rule out registries and their patches, so that a new mutation does not cost the others their witnesses."""
    if posixpath.basename(path) == locate.NAME or path == control.position.file:
        return False
    if path.endswith((".patch", ".diff")) and (path in control.patches or "twins" in path.split("/")):
        return False
    return not ((control.outputs or control.report) and globs.matches(path, outputs_of([control])))


def _is_recent(proof: WitnessProof) -> bool:
    return timedelta(0) <= datetime.now(UTC) - proof.at <= LONGEST_VALID


def _digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:16]


def _read(path: Path) -> bytes:
    try:
        return path.read_bytes() if path.is_file() else b""
    except OSError:
        return b""
