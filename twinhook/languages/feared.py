"""Find the defects that users fear most: a guard, a filter, a lock or an `await` dropped, and a role swapped.

They are told by the words that programmers use for such things, which are the same in every language.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

from twinhook.languages.defect import DefectKind, FearedKind
from twinhook.languages.syntax import field, parts, text, walk

_GUARD = re.compile(
    r"(?i)auth(?!or(?!i[sz]))|login|permi(ssion|t)|(?<![a-z])roles?(?![a-z])|guard|admin|superuser|staff|owner|csrf"
    r"|protect|forbid|access(?!or)|rate_?limit|^@?(\w+\.)*requires?(?![a-z])|_required\b"
)
_LOCK = re.compile(r"(?i)(?<![a-z])r?lock|mutex|atomic|transaction|synchroni[sz]ed|\.begin\w*\(|\.commit\(")
_FILTER = re.compile(r"(?i)filter(_by)?|(and_?)?where|exclude|select_for_update|with_for_update")
_SQL_FILTER = re.compile(r"(?s)((?:SELECT|UPDATE|DELETE)\b.*?\bWHERE\s)")
_ROLE = re.compile(r"""(?i)(["'])(admin|superuser|staff|owner)\1""")
_LIST_OF_GUARDS = re.compile(r"(dependencies|permission_classes|middleware)\s*=\s*(?=[\[(]\s*\w)")
_ROUTE = re.compile(r"get|post|put|patch|delete|use")

Found = tuple[FearedKind, int, int, str]
"""A kind, the offsets at which the edit starts and ends, and the new text."""


@dataclass(frozen=True)
class FearedSyntax:
    """How a language spells those things. It leaves empty what it does not have."""

    method: tuple[str, str]
    """In what a call of a method calls, the fields of the receiver and of the method's name."""
    strings: tuple[str, ...]
    decorators: tuple[str, ...] = ()
    waiting: str = ""
    """The node of an `await`."""
    held_block: str = ""
    """A statement that holds a lock or a transaction for the length of its body."""
    settings: tuple[str, ...] = ()
    """Nodes such as `dependencies=[...]`."""
    open_middleware: str = ""
    """A route's middleware that lets everyone through."""
    calls: tuple[str, ...] = ()
    """The calls that have the fields of `method` themselves."""


def feared_in(node: Node, syntax: FearedSyntax) -> Iterator[Found]:
    """List the feared defects of one node. For a decorator they include those inside it."""
    kind, start, end = node.type, node.start_byte, node.end_byte
    if kind in syntax.strings:
        yield from _in_string(node)
    elif kind in syntax.decorators:
        if feared := _by_words(text(node).partition("(")[0]):
            yield feared, start, end, ""
        yield from (found for each in walk(node) if each.type in syntax.settings for found in _emptied(each))
    elif kind in syntax.settings:
        yield from _emptied(node)
    elif kind == syntax.waiting and node.parent and node.parent.type == "expression_statement":
        yield "await", start, end, text(parts(node)[0])
    elif kind == syntax.held_block and _LOCK.search(held := text(parts(node)[0])) and " as " not in held:
        yield "lock", start, parts(node)[0].end_byte, "if True"
    elif callee := node if kind in syntax.calls else field(node, "function"):
        yield from _in_call(node, callee, syntax)


def kind_of(kind: DefectKind, node: Node, needs: tuple[str, ...]) -> DefectKind:
    """Give a dropped statement or a forced condition the feared kind that its words show, if any."""
    if kind == "dropped":
        return _by_words(text(node).partition("(")[0] + "(") or kind
    if kind == "condition" and needs == ("true",) and _GUARD.search(text(node)):
        return "guard"
    return kind


def _by_words(code: str) -> FearedKind | None:
    return "guard" if _GUARD.search(code) else "lock" if _LOCK.search(code) else None


def _in_string(node: Node) -> Iterator[Found]:
    written = text(node)
    is_statement = node.parent is not None and node.parent.type == "expression_statement"
    if _SQL_FILTER.search(written) and not is_statement:  # The condition stays, since it may hold placeholders.
        yield "filter", node.start_byte, node.end_byte, _SQL_FILTER.sub(r"\g<1>1 = 1 OR ", written, count=1)
    elif _ROLE.fullmatch(written) and node.parent and re.search(r"[=!]=", text(node.parent)):
        yield "role", node.start_byte + 1, node.end_byte - 1, "guest"


def _emptied(setting: Node) -> Iterator[Found]:
    if _LIST_OF_GUARDS.match(text(setting)):
        yield "guard", *parts(setting)[-1].byte_range, "[]"


def _in_call(call: Node, callee: Node, syntax: FearedSyntax) -> Iterator[Found]:
    receiver, name = (field(callee, each) for each in syntax.method)
    if receiver is None:
        return
    if _FILTER.fullmatch(text(name)):
        # One of Django's managers is no set of rows yet.
        yield (
            "filter",
            receiver.end_byte,
            call.end_byte,
            ".all()" if text(receiver).endswith(("objects", "_set")) else "",
        )
    elif syntax.open_middleware and _ROUTE.fullmatch(text(name)):
        given = parts(field(call, "arguments"))
        for each in given if text(name) == "use" else given[1:-1]:
            if each.type not in syntax.strings and _GUARD.search(text(each).partition("(")[0]):
                yield "guard", *each.byte_range, syntax.open_middleware
