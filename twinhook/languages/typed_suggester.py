"""Suggestions for a language with C's statements, in which a function declares the type of its result.

No expression could hold a mark of any type there, so marks stand before statements. A defect keeps the code that it
turns off, because an unused name may not compile.
"""

import re
from collections.abc import Iterator, Mapping
from typing import ClassVar

from tree_sitter import Node

from twinhook.languages.defect import Mark
from twinhook.languages.suggester import Edit, Site, Suggester
from twinhook.languages.syntax import ancestors, field, parts, text


class TypedSuggester(Suggester):
    """A subclass has a table of types."""

    effects: ClassVar[tuple[str, ...]]
    """The expressions that are worth dropping as statements."""
    results: ClassVar[Mapping[str, str]]
    """For a regex of types, how to make the result `@` another."""
    binds_names: ClassVar[str]
    """A regex of the conditions that declare or assign something, and have to stay as they are."""

    def result_type(self, function: Node | None) -> str:
        return text(field(function, "type"))

    def condition(self, node: Node) -> Node | None:
        is_branch = node.type in ("if_statement", "ternary_expression", "conditional_expression")
        condition = field(node, "condition") if is_branch else None
        if condition is None or re.search(self.binds_names, text(condition)) or text(node).startswith("if constexpr"):
            return None
        return parts(condition)[-1] if node.type == "if_statement" else condition

    def forced(self, condition: Node, value: bool) -> str:
        return f"({text(condition)}) {'|| 1 == 1' if value else '&& 1 == 0'}"

    def own_edits(self, node: Node, place: Site) -> Iterator[Edit]:
        inner = next(iter(parts(node)), None)
        if inner and node.type == "return_statement":
            yield from self.changed_result(inner, place)
        elif node.type in ("variable_declarator", "init_declarator") and (value := field(node, "value")):
            yield from self.changed_value("value", value, {})
        elif inner and node.type == "expression_statement" and inner.type in self.effects:
            is_in_block = node.parent is not None and node.parent.type in self.blocks
            if is_in_block and place.function and not self.is_left_alone(inner):
                yield Edit("dropped", node, f"if (1 == 0) {{ {text(node)} }}")

    def changed_result(self, value: Node, place: Site) -> Iterator[Edit]:
        name = self.result_type(place.function)
        form = next((form for pattern, form in self.results.items() if re.fullmatch(pattern, name)), None)
        return self.changed_value("return", value, {(): form} if form else {})

    def value_mark(self, node: Node) -> Mark | None:
        statement = next(
            (each for each in (node, *ancestors(node)) if each.parent and each.parent.type in self.blocks), None
        )
        return Mark(statement.start_byte, statement.start_byte, "statement") if statement else None
