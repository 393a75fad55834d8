"""Read from a test's source what its runs cannot show: whether it pins a value, and whether it only inspects code."""

import posixpath
import re
from collections.abc import Collection, Set

from twinhook.change.candidates.changed_uses import TestFile
from twinhook.change.candidates.helpers_of_tests import has_pinning_helper
from twinhook.change.project import Project
from twinhook.languages.assertions import one_line
from twinhook.languages.outline import DeclaredTest
from twinhook.languages.syntax import field, parts, text, walk

_ALWAYS_TRUE = {"number", "string", "other"}
_ONLY_ASKS = re.compile(r"(?s)(hasattr|callable|isinstance|getattr|dir|(self\.)?assert[\w.]*|expect(\(.*)?)")
_REPLACES = re.compile(
    r"""(?:patch|patch\.object|setattr|spyOn|stub|method)\((?:[\w.]+, *)?["'](?:[\w.]+\.)?(\w+)["']"""
    r"|(\w+)\)?\.mock(?:Return|Resolved|Implementation)"
)
_ONLY_A_VALUE = re.compile(r"(?s)((const|let|var) )?\$?\w+ :?= .*|[\w.]+(\[[^=\n]*\]|\.\w+);?")
_TAKES_A_PART = re.compile(r"[\w)\]]\[|\.get\(|(?<!expect)\.(?!(not|to|be|resolves)\b)[a-zA-Z_]\w*\b(?![(.])")
_OF_A_TYPE = re.compile(r"(?i)instance_?(of)?\b|type_?of|\btype\(|isArray")
_TEXT = re.compile(r""""[^"]*"|'[^']*'""")
_INSPECTS = re.compile(r"'(hasattr|getsource\w*|__file__|__dict__|__doc__|dir|vars|typeof|toHaveProperty|include_str)'")


def pins_a_value(project: Project, file: TestFile, test: DeclaredTest | None, values: Set[str]) -> bool:
    """Say whether few values would pass a test's assertions. `values` are the kinds that the project gave it."""
    body = file.body_of(test)
    if not (test and body and file.suggester):
        return True
    strength = file.suggester.strength(body)
    if strength == "exact" or (strength == "truthy" and not (values and values <= _ALWAYS_TRUE)):
        return True
    return has_pinning_helper(project, file, test, body)


def only_asks_for_names(file: TestFile, test: DeclaredTest | None) -> bool:
    """Say whether a test calls nothing, and asserts no more than that names exist."""
    body = file.body_of(test)
    if not (body and file.suggester and file.suggester.strength(body) == "loose"):
        return False
    called = (file.suggester.called(node) or text(field(node, "constructor")) for node in walk(body))
    takes_fixtures = text(field(body.parent, "parameters")).strip("()") not in ("", "self")
    return not takes_fixtures and all(_ONLY_ASKS.fullmatch(callee) for callee in called if callee)


def calls_its_own_mock(file: TestFile, test: DeclaredTest | None) -> bool:
    """Say whether a test calls a function that it has itself replaced."""
    body = file.body_of(test)
    whole = body.parent if body else None
    is_decorated = whole is not None and whole.parent is not None and whole.parent.type == "decorated_definition"
    code = text(whole.parent if whole and is_decorated else whole)
    replaced = {name for found in _REPLACES.findall(code) for name in found if name}
    return not replaced.isdisjoint(called_names(file, test))


def ends_with_a_value(file: TestFile, test: DeclaredTest | None) -> bool:
    """Say whether a test's last statement only looks a value up, or keeps one in a variable."""
    last = parts(file.body_of(test))[-1:]
    return bool(last) and _ONLY_A_VALUE.fullmatch(text(last[0])) is not None


def asks_for_a_type(file: TestFile, test: DeclaredTest | None) -> bool:
    return any(map(_OF_A_TYPE.search, file.assertions_of(test)))


def looks_inside(file: TestFile, test: DeclaredTest | None) -> bool:
    """Say whether a test's assertions, or else its last statement, take an item or a field of something."""
    last = [one_line(each) for each in parts(file.body_of(test))[-1:]]
    return any(_TAKES_A_PART.search(_TEXT.sub("''", code)) for code in file.assertions_of(test) or last)


def called_names(file: TestFile, test: DeclaredTest | None) -> set[str]:
    """List the functions and methods that a test calls."""
    body = file.body_of(test)
    return {file.suggester.callee(node) for node in walk(body)} - {""} if file.suggester else set()


def may_inspect(file: TestFile, test: DeclaredTest | None, paths: Collection[str]) -> bool:
    """Say whether a test seems to look at these source files as text, or at the names in them."""
    shapes = [test.code.shape if test else file.text]
    shapes += [each.code.shape for each in file.definitions if not test or not test.code.uses.isdisjoint(each.names)]
    names = [posixpath.basename(path) for path in paths]
    return any(_INSPECTS.search(shape) or any(name in shape for name in names) for shape in shapes)
