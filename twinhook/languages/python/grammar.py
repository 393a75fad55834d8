"""Python's syntax without its docstrings, quote styles and brackets."""

import ast
import contextlib
import warnings

from tree_sitter import Node

from twinhook.languages.syntax import Grammar, parts, text

_STRINGS = ("string", "concatenated_string")
_SAME_WITH_BRACKETS = {"expression_list": "tuple", "pattern_list": "tuple_pattern"}


class _PythonGrammar(Grammar):
    """Ignores what a Python formatter may change."""

    layout = frozenset({"(", ")", ";", "line_continuation", "pass_statement"})
    transparent = frozenset({"parenthesized_expression"})

    def is_layout(self, node: Node) -> bool:
        if node.type == ",":
            # A lone comma makes a tuple of `x[1,]` and of `(a,) = b`. Everywhere else the parent's type says so.
            parent = node.parent
            inside = len(parts(parent)) - (parent is not None and parent.type == "subscript")
            return not (parent and parent.type in ("subscript", "tuple_pattern", "pattern_list") and inside == 1)
        return is_prose(node) or super().is_layout(node)

    def word(self, node: Node) -> str | None:
        if node.type in _STRINGS:
            value = string_value(node)
            return None if value is None else repr(value)
        if node.type in ("string_start", "string_end"):
            return text(node).lower().rstrip("'\"")
        if node.type in ("integer", "float"):
            return text(node).lower()
        if node.type in ("string_content", "format_specifier") or not node.child_count:
            return None if node.type == "block" else text(node)
        # `f"{a = }"` prints its own spaces.
        return text(node) if node.type == "interpolation" and any(each.type == "=" for each in node.children) else None

    def kind(self, node: Node) -> str:
        return _SAME_WITH_BRACKETS.get(node.type, node.type)


GRAMMAR = _PythonGrammar("tree_sitter_python", directives=r"^#.*coding[:=]\s*(?!utf-?8|UTF-?8)\w")


def is_prose(node: Node) -> bool:
    """Say whether a statement does nothing, as a docstring or `...` does."""
    if node.type != "expression_statement" or node.child_count != 1:
        return node.type == "pass_statement"
    only = node.children[0]
    return only.type == "ellipsis" or (only.type in _STRINGS and not _interpolates(only))


def string_value(node: Node | None) -> str | bytes | None:
    """Give the value of a literal string. Anything else, an f-string too, has none."""
    if node is None or node.type not in _STRINGS or _interpolates(node):
        return None
    written = text(node)
    quotes = len(text(node.children[0]))
    if node.type == "string" and written[0] in "'\"" and "\\" not in written:
        return written[quotes:-quotes]
    with warnings.catch_warnings(action="ignore"), contextlib.suppress(SyntaxError, ValueError):
        value: str | bytes = ast.literal_eval(f"({written})")
        return value
    return None


def _interpolates(string: Node) -> bool:
    return any(
        each.type == "interpolation" or (each.type == "string" and _interpolates(each)) for each in string.children
    )
