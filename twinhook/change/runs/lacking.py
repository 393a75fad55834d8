"""Tell whether a test ended on the old code only because that lacks a name or an argument. That is never the bug."""

import functools
import itertools
import math
import re

from tree_sitter import Node

from twinhook.change.change import Change
from twinhook.change.runs.traced_tests import declaration
from twinhook.engine.trace import suggester_of
from twinhook.languages import language_of
from twinhook.languages.outline import Wanted
from twinhook.languages.suggester import Suggester
from twinhook.languages.syntax import field, parts, text, walk
from twinhook.verdict.facts import Problem

_LACKS_FIELD = re.compile(
    r"^KeyError: ['\"]|no such (table|column)|has no column named|(relation|column) \S+ does not exist|Unknown column"
)
_OPTION = re.compile(r"""(?<=["' ])--[a-z][\w-]+""")


def is_for_something_new(change: Change, test: Wanted, problem: Problem) -> bool:
    """Say so of one of a test's problems on the old code."""
    language = language_of(test.file)
    if problem.outcome != "crash" or language is None:
        return False
    if re.search(language.lacks_name, problem.message):
        return True
    if language.ignores_extra_arguments and _passes_new_argument(change, test):
        return True
    # What the source itself misses may be the bug. A parser of options ends the program on purpose.
    if any(map(change.kinds.is_source, problem.frames)) and "SystemExit" not in problem.raises:
        return False
    return bool(_LACKS_FIELD.search(problem.message)) or _lacks_file(change, problem) or _has_new_option(change, test)


def _lacks_file(change: Change, problem: Problem) -> bool:
    message = re.sub(r"\\+", "/", problem.message)
    added = (each.path for each in change.put_back if not each.old)
    return "no such file" in message.lower() and any(path in message for path in added)


@functools.lru_cache(maxsize=1)  # Each case of a test may crash, and would search the tree again.
def _has_new_option(change: Change, test: Wanted) -> bool:
    """Say whether a test starts a program with an option that only the new source has."""
    _, body = _source_of(change, test)
    options = set(_OPTION.findall(text(body)))
    return any(_has_option(change, each) and not _has_option(change.reversed, each) for each in options)


def _has_option(side: Change, option: str) -> bool:
    return any(map(side.kinds.is_source, side.mentioning([option])))


def _passes_new_argument(change: Change, test: Wanted) -> bool:
    """The old code then fails later on, and does not name the argument. So the test's source has to show it."""
    suggester, body = _source_of(change, test)
    calls = [(suggester.callee(node), len(parts(field(node, "arguments")))) for node in walk(body) if suggester]
    before, now = _most_arguments(change.reversed), _most_arguments(change)
    return any(before[name] < given <= now.get(name, 0) for name, given in calls if name in before)


@functools.lru_cache(maxsize=2)
def _most_arguments(side: Change) -> dict[str, float]:
    """Say for the name of each function in the changed files how many arguments it can take."""
    files = (path for path in side.paths if path in side.entries and side.entries[path].is_file)
    source = [path for path in files if side.kinds.is_source(path) and language_of(path)]
    found: dict[str, float] = {}
    for suggester in filter(None, itertools.starmap(suggester_of, side.contents(source).items())):
        for name, body in suggester.named_functions():
            parameters = parts(field(body.parent, "parameters"))
            takes_any = any(text(each).startswith(("*", "...")) for each in parameters)
            found[name] = max(found.get(name, 0), math.inf if takes_any else len(parameters))
    return found


def _source_of(change: Change, test: Wanted) -> tuple[Suggester | None, Node | None]:
    """Give the file of a test as it is parsed, and the test's body."""
    if test.file not in change.test_code:
        return None, None
    file, declared = declaration(change, test)
    return file.suggester, file.body_of(declared)
