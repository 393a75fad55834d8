"""Choose the older test files that are to meet the defects which a change's own tests have left."""

import math
from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cached_property

from twinhook.change.candidates.tested_source import naming
from twinhook.change.runs.benches import Benches
from twinhook.engine.suggestions import Suggestion
from twinhook.languages.outline import Wanted

_FEW_DEFECTS = 6
"""Of more than these, one is most likely a gap. To show that takes all tests anyway."""
_SMALL_SHARE = 1 / 3


class OlderTests:
    """The test files that no bench has whole."""

    def __init__(
        self, benches: Benches, defects: Sequence[Suggestion], survivors: Collection[Suggestion], is_exact: bool
    ) -> None:
        """A test has come to the `survivors` among the defects. An answer that `is_exact` may block a change."""
        self._benches = benches
        self._map = benches.map
        self._defects = defects
        self._source = {each.file for each in defects}
        self._files = list(filter(self._is_new, benches.test_files(self._source)))
        self._is_exact = is_exact
        self._survivors = survivors

    @cached_property
    def needed(self) -> list[str]:
        """The files that may come to one of the defects."""
        return self._needed_of(self._files, self._defects)

    def skipped(self) -> list[Wanted]:
        """List the tests that the map knows nothing of, since they did not run."""
        return self._map.skipped(self._files)

    def near(self, lonely: Sequence[Suggestion]) -> list[str]:
        """Choose a few files that may settle all defects, and so spare the rest.

        A gap names the test to extend, so a `lonely` defect gets a file of its function, even if that goes another way.
        """
        near = self._map.cheapest(self.needed, self._defects)
        to_extend = self._map.cheapest(self._files, lonely, exactly=False)
        if not (near or to_extend) and (self._is_exact or len(self._defects) <= _FEW_DEFECTS):
            return naming(self.needed, self._source)
        is_worth_a_start = self._map.seconds(near) < self._map.seconds(self.needed) * _SMALL_SHARE
        return sorted({*to_extend, *(near if is_worth_a_start else ())})

    def to_trace(
        self, files: Sequence[str], survivors: Sequence[Sequence[Suggestion]]
    ) -> tuple[list[str], list[Wanted]]:
        """Give the files that may come to an unreached defect, and the other tests that fail under the `survivors`."""
        if self._is_exact:  # Where a test meets several defects at once, one may hide another.
            return list(files), []
        unreached = set(self._defects).difference(*survivors)
        whole = set(self._map.may_reach(files, unreached) if unreached else ())
        whole.update(path for path in files if self._map.seconds([path]) == math.inf)
        moved: list[Wanted] = []
        for group in survivors:
            moved += self._benches.moved_by(
                group, self._needed_of([path for path in files if path not in whole], group)
            )
            whole.update(each.file for each in moved if not each.names)
        single = dict.fromkeys(each for each in moved if each.file not in whole)
        return [path for path in files if path in whole], list(single)

    def _needed_of(self, files: Sequence[str], defects: Sequence[Suggestion]) -> list[str]:
        """Leave out the files that are known to come to none of these defects, or to let through those they come to."""
        if self._is_exact:
            return self._map.may_reach(files, defects, surely=True)
        last, by_open_defects = self._benches.last_search, defaultdict[tuple[Suggestion, ...], list[str]](list)
        for path in files:
            still_open = (
                each for each in defects if not (each in self._survivors and last.has_let_through(path, each))
            )
            by_open_defects[tuple(still_open)].append(path)
        found = {path for own, paths in by_open_defects.items() if own for path in self._map.may_reach(paths, own)}
        return [path for path in files if path in found]

    def _is_new(self, test_file: str) -> bool:
        """Say whether a file may hold a test that no bench has."""
        if test_file in self._benches.whole_files:
            return False
        wanted = (each for bench in self._benches.all for each in bench.suite.suite.wanted)
        own = {each.names for each in wanted if each.file == test_file and not each.rows}
        if not own:  # Most files are such, and need not be parsed.
            return True
        declared = self._benches.change.test_code[test_file].tests_by_name
        return () not in own and not (declared and own.issuperset(declared))
