"""Decide which part of a control may stand for the whole on a later run.

A proof says that the whole control, in its own order, went red on a mutation by one witness. From then on that witness
may run without the rest, as long as nothing has changed that could blind it.
"""

import hashlib
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cache, cached_property
from pathlib import Path

from twinhook.commands.affecting import FileSet
from twinhook.engine.fingerprint import project_files
from twinhook.evidence import canonical
from twinhook.evidence.declaration import declared, declared_mutation
from twinhook.evidence.ledger import WitnessProof
from twinhook.languages import language_named, language_of
from twinhook.languages.files import is_test_file
from twinhook.registry.model import Control, Mutation
from twinhook.tools.launch import Part
from twinhook.verdict.facts import Observation
from twinhook.verdict.test_id import TestId

LONGEST_VALID = timedelta(days=7)


@dataclass(frozen=True)
class _Code:
    """Digests of what decides how a control judges."""

    test_files: dict[str, str]
    shared: dict[str, str]
    """Scripts, settings, helpers and fixtures."""


class Proofs:
    """The proofs of one twin. Make it while the tree at `root` holds no mutation."""

    def __init__(
        self, control: Control, judging: FileSet, root: Path, known: Mapping[str, WitnessProof], language: str | None
    ) -> None:
        self.new: dict[str, WitnessProof] = {}
        """By the id of the mutation."""
        self._control = control
        self._known = known
        self._is_imported = cache(self._may_be_imported)
        files = list(project_files(root))
        self._texts = dict(_inline_tests(root, files, language))
        self._texts |= {path: data for path in judging.among(files) if (data := _read(root / path))}
        digests = {path: hashlib.sha256(data).hexdigest()[:16] for path, data in self._texts.items()}
        tests = {path: digest for path, digest in digests.items() if is_test_file(path)}
        self._code = _Code(tests, {path: digest for path, digest in digests.items() if path not in tests})

    def part_for(self, mutation: Mutation, baseline: Observation) -> Part | None:
        """Give the witness, after the changed tests that run before it. Gives None if the whole control has to run."""
        proof = self._known.get(mutation.id)
        if proof is None or proof.key != self._key(mutation) or not _is_recent(proof):
            return None
        order = [test.id for test in baseline.passed]
        if proof.witness not in order or not proof.test_files.keys() <= self._code.test_files.keys():
            return None
        changed = {path for path, digest in self._code.test_files.items() if proof.test_files.get(path) != digest}
        at = order.index(TestId(proof.witness))
        if changed and (not order[at].file or any(map(self._is_imported, changed))):
            return None
        tests = (*(test for test in order[:at] if test.file in changed), order[at])
        # A changed file that comes later is loaded too, because a runner may load every file before it runs any test.
        loaded = {*changed, order[at].file} - {""}
        in_order = dict.fromkeys([*(test.file for test in order if test.file in loaded), *sorted(loaded)])
        return Part(tuple(in_order), tests)

    def note(self, mutation: Mutation, witness: TestId) -> None:
        """Keep a catch by the whole control."""
        self.new[mutation.id] = WitnessProof(witness, datetime.now(UTC), self._key(mutation), self._code.test_files)

    def _key(self, mutation: Mutation) -> str:
        return canonical.digest([self._shared_digest, declared_mutation(replace(mutation, why=None))])

    @cached_property
    def _shared_digest(self) -> str:
        return canonical.digest([declared(self._control.bare), self._code.shared])

    def _may_be_imported(self, path: str) -> bool:
        """Say whether another test file may use this one, and so has changed with it."""
        language = language_of(path)
        name = language.module_name(path).encode(errors="surrogateescape") if language else b""
        # A longer word is another name, and so is one that is called, as in `def test_api(`.
        mention = re.compile(rb"(?<![A-Za-z0-9_])%b(?![A-Za-z0-9_(])" % re.escape(name))
        return any(mention.search(self._texts[other]) for other in self._code.test_files if other != path)


def _inline_tests(root: Path, files: Iterable[str], name: str | None) -> Iterator[tuple[str, bytes]]:
    """List the test code inside source files. It can blind a witness as any other can."""
    if name and language_named(name).has_inline_tests:
        for path in files:
            language = language_of(path)
            if language and language.name == name and (code := language.inline_tests(_read(root / path) or b"")):
                yield path, code


def _is_recent(proof: WitnessProof) -> bool:
    return timedelta(0) <= datetime.now(UTC) - proof.at <= LONGEST_VALID


def _read(path: Path) -> bytes | None:
    try:
        return path.read_bytes() if path.is_file() else None
    except OSError:
        return None
