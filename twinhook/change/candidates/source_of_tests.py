"""Read from a test's source what its runs cannot show: whether it pins a value, and whether it only inspects code."""

import posixpath
import re
from collections.abc import Collection, Set

from twinhook.change.candidates.changed_uses import TestFile
from twinhook.change.project import Project
from twinhook.languages.outline import DeclaredTest, Definition
from twinhook.languages.syntax import field, parts, text, walk

_ASSERTS = re.compile(r"(?i)assert|expect|raises|refute|test_command|'(fail|fatal|verify|must_)")
_HAS_BODY = re.compile(r"(block|function|compound_statement|body_statement)\{")
_ALWAYS_TRUE = {"number", "string", "other"}
_ONLY_ASKS = re.compile(r"(?s)(hasattr|callable|isinstance|getattr|dir|(self\.)?assert[\w.]*|expect(\(.*)?)")
_REPLACES = re.compile(
    r"""(?:patch|patch\.object|setattr|spyOn|stub|method)\((?:[\w.]+, *)?["'](?:[\w.]+\.)?(\w+)["']"""
    r"|(\w+)\)?\.mock(?:Return|Resolved|Implementation)"
)
_ONLY_A_VALUE = re.compile(r"(?s)((const|let|var) )?\$?\w+ :?= .*|[\w.]+(\[[^=\n]*\]|\.\w+);?")
_INSPECTS = re.compile(r"'(hasattr|getsource\w*|__file__|__dict__|__doc__|dir|vars|typeof|toHaveProperty|include_str)'")


def pins_a_value(project: Project, file: TestFile, test: DeclaredTest | None, values: Set[str]) -> bool:
    """Say whether few values would pass a test's assertions. `values` are the kinds that the project gave it."""
    body = file.body_of(test)
    if not (test and body and file.suggester):
        return True
    strength = file.suggester.strength(body)
    if strength == "exact" or (strength == "truthy" and not (values and values <= _ALWAYS_TRUE)):
        return True
    return _has_pinning_helper(project, test)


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


def _has_pinning_helper(project: Project, test: DeclaredTest) -> bool:
    """Say whether a helper that a test uses, or one that such a helper uses, may pin a value."""
    known: set[str] = set()
    uses = set(test.code.uses)
    while names := {use.rpartition(".")[2] for use in uses} - known - {""}:
        known |= names
        homes = [file for file in project.test_code.values() if _may_define(file, names)]
        # A helper has a body, which an import of `expect` has not.
        blocks = ((file, each) for file in homes for each in file.definitions if _HAS_BODY.search(each.code.shape))
        helpers = [
            (file, each) for file, each in blocks if not names.isdisjoint(each.names) and not _is_suite(file, each)
        ]
        if any(_may_pin(file, each) for file, each in helpers):
            return True
        uses = {use for _, each in helpers for use in each.code.uses}
    return False


def _may_define(file: TestFile, names: Set[str]) -> bool:
    """Rule a file out by its text, before it is parsed."""
    either = "|".join(map(re.escape, names))
    by_keyword = rf"\b(?:def|function|func|fn|const|let|void|define)\s+(?:self\.)?(?:{either})\b"
    return re.search(rf"{by_keyword}|\b(?:{either})\([^()\n]*\)[\w\s,]*\{{", file.text) is not None


def _is_suite(file: TestFile, definition: Definition) -> bool:
    return any(names[:-1] == (*definition.scope, *definition.names) for names in file.tests_by_name)


def _may_pin(file: TestFile, helper: Definition) -> bool:
    if not (file.suggester and _ASSERTS.search(helper.code.shape)):
        return False
    bodies = [body for name, body in file.suggester.named_functions() if name in helper.names]
    return not bodies or any(file.suggester.strength(body) in ("exact", "truthy") for body in bodies)
