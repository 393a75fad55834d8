"""Parse code with tree-sitter, and reduce it to what is left without comments and layout."""

import codecs
import functools
import importlib
import re
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from typing import ClassVar

import tree_sitter
from tree_sitter import Node

from twinhook.mutations.text import shared_ends

_VERBATIM = re.compile("string|heredoc|regex|char|preproc_arg|^text$")
_CLOSERS = (")", "]", "}", ">")


class Grammar:
    """One tree-sitter grammar. A subclass says what else a formatter may change in its language."""

    layout: ClassVar[frozenset[str]] = frozenset()
    """Tokens that a formatter may add or drop, because the nodes around them carry the meaning."""
    transparent: ClassVar[frozenset[str]] = frozenset()
    """Nodes that mean no more than their children, such as brackets around an expression."""

    def __init__(self, package: str, function: str = "language", directives: str = "") -> None:
        """`directives` is a regex of the comments that change what the code does."""
        self._package = package
        self._function = function
        self._directives = directives

    @functools.cached_property
    def _language(self) -> tree_sitter.Language:
        package = importlib.import_module(self._package)
        return tree_sitter.Language(getattr(package, self._function)())

    def tree(self, data: bytes) -> Node:
        """Parse bytes as they are, so that a node's offsets are those of the file. The tree may hold errors."""
        return tree_sitter.Parser(self._language).parse(data).root_node

    def plain_tree(self, data: bytes) -> Node:
        """Parse without a BOM and with LF line ends, so that the way a file was saved makes no difference."""
        return self.tree(data.removeprefix(codecs.BOM_UTF8).replace(b"\r\n", b"\n"))

    def parse(self, data: bytes) -> Node | None:
        """Give the plain tree, or None if the code has a syntax error."""
        root = self.plain_tree(data)
        return None if root.has_error else root

    def same_code(self, old: bytes, new: bytes) -> bool:
        """Say whether only comments and layout differ. Code that does not parse is never the same."""
        one, other = self.parse(old), self.parse(new)
        if one is None or other is None:
            return False
        # Most of a file is unchanged, and comparing text is much quicker than comparing tokens.
        head, tail = shared_ends([text(node) for node in one.children], [text(node) for node in other.children])
        before, after = (self.tokens(root.children[head : root.child_count - tail]) for root in (one, other))
        return all(a == b for a, b in zip_longest(before, after))

    def shape(self, nodes: Iterable[Node | None]) -> str:
        return " ".join(self.tokens(nodes))

    def tokens(self, nodes: Iterable[Node | None]) -> Iterator[str]:
        """Flatten nodes into words that keep their nesting."""
        stack: list[Node | str] = [node for node in nodes if node]
        stack.reverse()
        while stack:
            node = stack.pop()
            if isinstance(node, str):
                yield node
            elif self.is_layout(node):
                continue
            elif (word := self.word(node)) is not None:
                yield repr(word)
            elif node.type in self.transparent:
                stack += reversed(node.children)
            else:
                stack += ["}", *reversed(node.children), self.kind(node) + "{"]

    def is_layout(self, node: Node) -> bool:
        kind = node.type
        if kind in self.layout:
            return True
        if kind.endswith("comment"):
            return not (self._directives and re.search(self._directives, text(node)))
        following = node.next_sibling if kind == "," else None
        return following is not None and following.type in _CLOSERS

    def word(self, node: Node) -> str | None:
        """Give the text by which a node is compared, or None to compare it by its children."""
        whole = not node.child_count or node.type.endswith("comment") or _VERBATIM.search(node.type)
        return text(node) if whole else None

    def kind(self, node: Node) -> str:
        return node.type


def text(node: Node | None) -> str:
    return (node.text or b"").decode(errors="surrogateescape") if node else ""


def field(node: Node | None, name: str) -> Node | None:
    return node.child_by_field_name(name) if node else None


def body_of(node: Node | None) -> Node | None:
    """Give the body of a function or a class. Kotlin's grammar has no field for it, and puts it last."""
    last = node.named_children[-1] if node and node.named_child_count else None
    return last if last and last.type in ("function_body", "class_body") else field(node, "body")


def parts(node: Node | None) -> list[Node]:
    """List a node's named children, comments aside."""
    return [child for child in node.named_children if not child.is_extra] if node else []


def walk(*nodes: Node | None) -> Iterator[Node]:
    """Visit nodes and all that is in them, in the order of the source."""
    stack = [node for node in reversed(nodes) if node]
    while stack:
        node = stack.pop()
        yield node
        stack += reversed(node.children)


def ancestors(node: Node) -> Iterator[Node]:
    """List the nodes around a node, the nearest first."""
    while node.parent:
        node = node.parent
        yield node


def start(node: Node | None) -> tuple[int, int] | None:
    """Give the row and column at which a node starts."""
    return (node.start_point.row, node.start_point.column) if node else None
