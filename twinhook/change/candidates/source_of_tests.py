"""Read from a test's source what its runs cannot show: whether it pins a value, and whether it only inspects code."""

import posixpath
import re
from collections.abc import Collection, Set

from twinhook.change.candidates.changed_uses import TestFile
from twinhook.change.change import Change
from twinhook.languages.outline import DeclaredTest
from twinhook.languages.syntax import field, text, walk

_ASSERTS = re.compile(r"(?i)assert|expect|raises|'(fail|fatal)")
_ALWAYS_TRUE = {"number", "string", "other"}
_ONLY_ASKS = re.compile(r"(?s)(hasattr|callable|isinstance|getattr|dir|(self\.)?assert[\w.]*|expect(\(.*)?)")
_INSPECTS = re.compile(r"'(hasattr|getsource\w*|__file__|__dict__|__doc__|dir|vars|typeof|toHaveProperty|include_str)'")


def pins_a_value(change: Change, file: TestFile, test: DeclaredTest | None, values: Set[str]) -> bool:
    """Say whether few values would pass a test's assertions. `values` are the kinds that the project gave it."""
    body = file.body_of(test)
    if not (test and body and file.suggester):
        return True
    strength = file.suggester.strength(body)
    if strength == "exact" or (strength == "truthy" and not (values and values <= _ALWAYS_TRUE)):
        return True
    return _uses_asserting_helper(change, test)


def only_asks_for_names(file: TestFile, test: DeclaredTest | None) -> bool:
    """Say whether a test calls nothing, and asserts no more than that names exist."""
    body = file.body_of(test)
    if not (body and file.suggester and file.suggester.strength(body) == "loose"):
        return False
    called = (field(node, "function") or field(node, "constructor") for node in walk(body))
    takes_fixtures = text(field(body.parent, "parameters")).strip("()") not in ("", "self")
    return not takes_fixtures and all(_ONLY_ASKS.fullmatch(text(callee)) for callee in called if callee)


def may_inspect(file: TestFile, test: DeclaredTest | None, paths: Collection[str]) -> bool:
    """Say whether a test seems to look at these source files as text, or at the names in them."""
    shapes = [test.code.shape if test else file.text]
    shapes += [each.code.shape for each in file.definitions if not test or not test.code.uses.isdisjoint(each.names)]
    names = [posixpath.basename(path) for path in paths]
    return any(_INSPECTS.search(shape) or any(name in shape for name in names) for shape in shapes)


def _uses_asserting_helper(change: Change, test: DeclaredTest) -> bool:
    names = {use.rpartition(".")[2] for use in test.code.uses} - {""}
    defined = re.compile(rf"\b(?:def|function|func|fn|const|let)\s+(?:{'|'.join(map(re.escape, names))})\b")
    homes = (file for file in change.test_code.values() if names and defined.search(file.text))
    helpers = (each for file in homes for each in file.definitions if not names.isdisjoint(each.names))
    # A helper has a block, which an import of `expect` has not.
    return any("block{" in each.code.shape and _ASSERTS.search(each.code.shape) for each in helpers)
