"""Tell from a test's source that it runs, reads and starts nothing of its project. In doubt, it does."""

import functools
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tree_sitter import Node

from twinhook.languages.syntax import field, parts, text, walk

_STATEMENTS_KEPT = 4096
"""Each test of a file asks for the names in all its other statements."""
_NAMES = {"identifier", "type_identifier", "shorthand_property_identifier", "this", "import", "super"}
_NAMES |= {"name", "constant", "instance_variable", "global_variable", "command_name", "namespace_identifier"}


@dataclass(frozen=True)
class Vocabulary:
    """What a language's tests can say without touching their project."""

    names: str
    """A regex of the builtins and the globals of test runners that neither read nor start anything."""
    imports: str
    """A regex of the statements that import only such things."""
    declarations: Mapping[str, str]
    """The nodes that make a name, each with the field that holds it. An empty field is the whole node."""
    members: Mapping[str, str]
    """The nodes in which a name is a member or a keyword, each with the field that holds it."""


def is_self_contained(body: Node, helpers: Sequence[Node], words: Vocabulary) -> bool:
    """`helpers` are the top-level statements of the test's file that it may lean on."""
    imports = [each for each in helpers if re.fullmatch(words.imports, text(each).strip())]
    harmless = {text(node) for node in walk(*imports) if node.type.endswith(("identifier", "identifier_pattern"))}
    others = {each: _all_names(each) for each in helpers if each not in imports and not _holds(each, body)}
    reached = [body]
    for node in reached:  # It grows on the way.
        for name in free_names(node, words) - harmless:
            mentions = [each for each, names in others.items() if name in names]
            makers = [each for each in mentions if name in _made_by(each, words)]
            if not makers and not re.fullmatch(words.names, name):
                return False
            # A statement that defines nothing may still put something of the project into the name.
            changers = [each for each in mentions if makers and not _made_by(each, words)]
            reached += [each for each in dict.fromkeys([*makers, *changers]) if each not in reached]
    return True


@functools.lru_cache(maxsize=_STATEMENTS_KEPT)
def _all_names(node: Node) -> frozenset[str]:
    return frozenset(text(each) for each in walk(node) if each.type in _NAMES)


def _declared(node: Node, words: Vocabulary) -> set[str]:
    found: set[str] = set()
    for each in walk(node):
        if each.type in words.declarations:
            target = field(each, words.declarations[each.type]) if words.declarations[each.type] else each
            is_plain = target is not None and not any(part.type in words.members for part in walk(target))
            found |= _all_names(target) if target and is_plain else set()
    return found


def free_names(node: Node, words: Vocabulary) -> set[str]:
    inside = list(walk(node))
    members = {field(each, words.members[each.type]) for each in inside if each.type in words.members}
    used = set()
    for each in inside:
        if each.type in _NAMES and each not in members:
            # What a test reaches through its class may come from any base class.
            is_receiver = text(each) == "self" and each.parent is not None and each.parent.type in words.members
            used.add(text(each.parent if is_receiver else each))
    return used - _declared(node, words)


def _holds(outer: Node, inner: Node) -> bool:
    return outer.start_byte <= inner.start_byte and inner.end_byte <= outer.end_byte


def _made_by(statement: Node, words: Vocabulary) -> set[str]:
    """List the names that a top-level statement defines, without those inside its functions."""
    if name := field(statement, "name"):
        return {text(name)}
    targets = (
        field(each, words.declarations[each.type]) for each in parts(statement) if each.type in words.declarations
    )
    return {text(target) for target in targets if target and target.type in _NAMES}
