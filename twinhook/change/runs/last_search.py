"""Remember how the last search for gaps ended, so that the review after a further test repeats little of it.

It holds while only test files change. It never says that a defect is noticed: the test that did so is run again.
"""

import hashlib
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property

import msgspec

from twinhook.change.change import Change
from twinhook.engine.suggestions import Suggestion
from twinhook.languages.files import is_test_file
from twinhook.languages.language import among_data
from twinhook.languages.outline import Names, Wanted
from twinhook.workspace.cached_records import CachedRecords
from twinhook.workspace.state import State

_FOLDER, _RECORD = "last-search-1", "outcome"


class _Outcome(msgspec.Struct):
    """What became of each defect, by its key."""

    rest_of_tree: str = ""
    """A digest of all files that hold no tests."""
    versions: dict[str, str] = {}
    """For each test file that had its say, the id of its blob."""
    survivors: set[str] = set()
    tests: dict[str, tuple[str, Names]] = {}
    """The test that noticed a defect, or else the one to extend."""


class LastSearch:
    """Knows nothing if a file that holds no tests has changed since."""

    def __init__(self, state: State, change: Change) -> None:
        self._records = CachedRecords(state.folder / _FOLDER)
        self._change = change

    def tests_of(self, defects: Iterable[Suggestion]) -> list[Wanted]:
        """List the tests that decided on these defects, as far as they are still there."""
        tests, code = self._outcome.tests, self._change.test_code
        found = dict.fromkeys(tests[key] for key in map(_key, defects) if key in tests)
        still_there = ((path, names) for path, names in found if path in code and names in code[path].tests_by_name)
        return [Wanted(path, names, expected=False) for path, names in still_there]

    def has_let_through(self, test_file: str, defect: Suggestion) -> bool:
        """Say whether a test file, as it is now, is known not to notice a defect."""
        outcome = self._outcome
        return (
            outcome.versions.get(test_file) == self._change.entries[test_file].id and _key(defect) in outcome.survivors
        )

    def note(self, survivors: Collection[Suggestion], asked: Iterable[str], tests: Mapping[Suggestion, Wanted]) -> None:
        """Keep that none of the `asked` test files noticed the `survivors`, and which test decided on each defect."""
        outcome = _Outcome(
            self._rest_of_tree,
            versions={path: self._change.entries[path].id for path in asked},
            survivors=set(map(_key, survivors)),
            tests={_key(defect): (test.file, test.names) for defect, test in tests.items()},
        )
        self._records.store(_RECORD, outcome)

    @cached_property
    def _outcome(self) -> _Outcome:
        kept = self._records.load(_RECORD, _Outcome)
        return kept if kept and kept.rest_of_tree == self._rest_of_tree else _Outcome()

    @cached_property
    def _rest_of_tree(self) -> str:
        entries = self._change.entries.items()
        rest = [(path, entry.mode, entry.id) for path, entry in entries if not is_test_file(path) or among_data(path)]
        return _digest(rest)


def _key(suggestion: Suggestion) -> str:
    return _digest((suggestion.file, suggestion.defect.start, suggestion.defect.end, suggestion.defect.new))


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()[:16]
