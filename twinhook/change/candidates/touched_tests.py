"""Find the tests of the base that a change deletes, skips, hides or alters, and the settings that may deselect any."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from twinhook import tools
from twinhook.change.candidates import changed_tests
from twinhook.change.candidates.never_run import UnrunTest
from twinhook.change.change import Change
from twinhook.git import trees
from twinhook.languages.outline import Wanted

_CHOOSES_TESTS = re.compile(
    r"(?i)ignore|deselect|exclude|include|testpaths|python_(files|classes|functions)|norecursedirs|addopts|modifyitems"
    r"""|test(Match|Regex|NamePattern)|roots|["']test["']\s*:"""
)


def touched_tests(change: Change, wanted: Sequence[Wanted], unrun: Sequence[UnrunTest]) -> list[Wanted]:
    """List them as the base has them. `wanted` are the change's candidates, and `unrun` its tests that nothing runs."""
    base = change.reversed
    # Seen backwards, a deleted test is an added one. A skip mark that is only added shows in the forward direction.
    backwards = changed_tests.find(changed_tests.test_side(base))
    altered = [(each.file, each.names) for each in wanted if not each.added and not each.rows]
    hidden = [(each.file, each.names) for each in unrun if each.cause == "hidden"]
    found = {(each.file, each.names): each for each in backwards}
    for path, names in (*altered, *hidden, *_no_longer_collected(change, unrun)):
        if path in base.test_code and (not names or names in base.test_code[path].tests_by_name):
            found.setdefault((path, names), Wanted(path, names, expected=False))
    return list(found.values())


def changed_selections(change: Change) -> list[str]:
    """List the changed settings of test runners in which a line has changed that may choose tests."""
    names = {posixpath.basename(name) for runner in tools.test_runners() for name in runner.settings}
    found = []
    for difference in change.differences:
        file = change.test_code.get(difference.path) if change.is_test(difference.path) else None
        if posixpath.basename(difference.path) in names or (file and file.language.sets_up_folder(file.path)):
            blobs = trees.blobs(change.root, (entry.id for entry in difference.entries if entry.is_file))
            old, new = (set(choosing_lines(blobs.get(each.id, b"") if each else b"")) for each in difference.sides)
            found += [difference.path] if old != new else []
    return found


def settings_patterns() -> list[tuple[str, str]]:
    """Give the trigger's patterns for the files that `changed_selections` looks at, apart from test code."""
    names = {posixpath.basename(name) for runner in tools.test_runners() for name in runner.settings}
    return [("", rf"(?s)(.*/)?({'|'.join(map(re.escape, sorted(names)))})\Z")]


def choosing_lines(data: bytes) -> Iterator[str]:
    """List the lines that name such a setting, and those that are indented below one."""
    depth, is_ours = None, True
    for line in data.decode(errors="replace").splitlines():
        indent = len(line) - len(line.lstrip())
        if line.startswith("["):
            is_ours = any(runner.name in line for runner in tools.test_runners())  # A section of another tool is not.
        if not (depth is not None and indent > depth):
            depth = indent if is_ours and _CHOOSES_TESTS.search(line.partition("=")[0]) else None
        if depth is not None:
            yield line.strip()


def _no_longer_collected(change: Change, unrun: Sequence[UnrunTest]) -> Iterator[tuple[str, tuple[str, ...]]]:
    """A test that is moved into a class or a file that nothing collects has not only moved."""
    lost = {each.names[-1] for each in unrun}
    for path in filter(change.reversed.test_code.__contains__, change.paths) if lost else ():
        yield from ((path, names) for names in change.reversed.test_code[path].tests_by_name if names[-1] in lost)
