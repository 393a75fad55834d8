"""Read from a test's source how much its assertions pin down. In doubt, they pin a value."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Literal

from tree_sitter import Node

from twinhook.languages.self_contained import Vocabulary, free_names
from twinhook.languages.syntax import field, parts, text

Strength = Literal["none", "loose", "truthy", "exact"]
"""`loose` holds for nearly any value, as `is not None` does. `truthy` is loose for a number, but not for a list."""

_LOOKUP = r"\.(?:find\w*|get|match|search|query\w*)\(|\bnext\("
IN_BRACKETS = r"\((?:[^()]|\((?:[^()]|\([^()]*\))*\))*\)"
OPERAND = rf"(?:(?! and | or |&&|\|\||[=!]=|(?:{_LOOKUP})(?:[^()]|{IN_BRACKETS})*\)(?![.\[]))[^()]|{IN_BRACKETS})+"
"""A regex of one plain value. A lookup is none, because that it finds anything may be the very thing to test."""
_DEEPEST = 3
"""As many brackets as `OPERAND` can be read through."""
_LOOKS_LIKE_CODE = re.compile(r"[(),[\]{}]|[=!]=|&&|\|\|| (and|or|for|if) ")
_TEXTS = re.compile(r"string|regex|heredoc|char")
_SWALLOWS = re.compile(r"(?s)(catch\b|except\s*(:|\(?(Base)?Exception\b|.*?\bAssertionError\b[^\n]*:))")
_THROWS = re.compile(r"(?is)(throw|raise)\b(?!.*(assert|should|must|unexpected|never|not (be )?called))")
"""With no word that it must not happen."""
_OBJECTS = re.compile(r"\b(raise|throw|fail|assert|expect)")


@dataclass(frozen=True)
class AssertionSyntax:
    """How a language's tests assert. The regexes see code on one line, with single spaces."""

    forms: Mapping[str, str]
    """For each kind of node, a regex of how one starts that can fail a test."""
    loose: str
    truthy: str = "(?!)"
    of_condition: str = "(?!)"
    """An assertion that a condition holds. The group that matches is that condition, and any message after it."""
    plainest: str = "%s"
    """How `loose` spells an assertion of a condition."""


def assertions(body: Node, syntax: AssertionSyntax) -> Iterator[Node]:
    """List a test's assertions, less those whose failure a handler would swallow."""
    stack = [body]
    while stack:
        node = stack.pop()
        if node.type in syntax.forms and re.match(syntax.forms[node.type], one_line(node)):
            yield from () if _is_a_stub(node, body) else [node]
        else:
            muted = field(node, "body") if node.type == "try_statement" and _swallows(node) else None
            stack += (each for each in reversed(node.named_children) if each != muted)


def strength(body: Node, syntax: AssertionSyntax, words: Vocabulary) -> Strength:
    """Give that of a test's strongest assertion."""
    found = {_strength_of(each, syntax, words) for each in assertions(body, syntax)}
    strongest_first: tuple[Strength, ...] = ("exact", "truthy", "loose")
    return next((each for each in strongest_first if each in found), "none")


def one_line(node: Node) -> str:
    return _tidied(text(node))


def _tidied(code: str) -> str:
    return re.sub(r"(?<=\() |,? (?=[).])", "", " ".join(code.split()))


def _skeleton(assertion: Node) -> str:
    """Spell an assertion so that a regex can read it: numbers stand for deep brackets and for texts that hold any."""
    numbers: dict[str, int] = {}
    data, start = assertion.text or b"", assertion.start_byte
    stack = [(assertion, 0)]
    while stack:  # From the end to the start, so that a replacement moves nothing that is still to come.
        node, depth = stack.pop()
        is_text = _TEXTS.search(node.type) and _LOOKS_LIKE_CODE.search(text(node))
        depth += any(child.type == "(" for child in node.children)
        if is_text or depth == _DEEPEST:
            number = numbers.setdefault(text(node), len(numbers))
            hidden = b'"%d"' % number if is_text else b"(%d)" % number
            data = data[: node.start_byte - start] + hidden + data[node.end_byte - start :]
        else:
            stack += ((child, depth) for child in node.children)
    return _tidied(data.decode(errors="replace"))


def _strength_of(assertion: Node, syntax: AssertionSyntax, words: Vocabulary) -> Strength:
    code = _skeleton(assertion)
    # `assert 1 == 1` names nothing, and nor does a `fail()` whose whole point is to be reached.
    is_constant = all(re.fullmatch(words.names, name) for name in free_names(assertion, words))
    if _is_loose(code, syntax) or (is_constant and re.search(r"(?i)==|equal|_eq|tobe\(|same\(", code)):
        return "loose"
    return "truthy" if re.fullmatch(syntax.truthy, code) else "exact"


def _is_loose(code: str, syntax: AssertionSyntax) -> bool:
    """A condition of several parts is loose if all parts of one of its alternatives are."""
    found = re.fullmatch(syntax.of_condition, code)
    condition = _split(found[found.lastindex or 0], ", ")[0] if found else ""
    if re.fullmatch(IN_BRACKETS, condition) and not _split(condition[1:-1], ", | for ")[1:]:
        condition = condition[1:-1]
    if not condition or _split(condition, r" if | \? ")[1:]:
        return re.fullmatch(syntax.loose, code) is not None
    alternatives = (_split(each, " and | && ") for each in _split(condition, r" or | \|\| "))
    return any(all(re.fullmatch(syntax.loose, syntax.plainest % part) for part in parts) for parts in alternatives)


def _split(code: str, separator: str) -> list[str]:
    """Split code wherever a separator stands outside all brackets."""
    pieces, start, depth = [], 0, 0
    for found in re.finditer(rf"([(\[{{])|([)\]}}])|{separator}", code):
        depth += bool(found[1]) - bool(found[2])
        if not (depth or found[1] or found[2]):
            pieces.append(code[start : found.start()])
            start = found.end()
    return [*pieces, code[start:]]


def _is_a_stub(node: Node, body: Node) -> bool:
    """Say whether a statement is that of a function which a test writes to stand in for one that fails."""
    function = node.parent.parent if node.parent and node.parent != body else None
    return function is not None and "function" in function.type and _THROWS.match(text(node)) is not None


def _swallows(statement: Node) -> bool:
    return any(_SWALLOWS.match(text(each)) and not _OBJECTS.search(text(each)) for each in parts(statement)[1:])
