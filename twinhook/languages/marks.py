"""Put marks into code, which note in a file that a run came to them."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import ClassVar

from tree_sitter import Node

from twinhook.languages.defect import Mark
from twinhook.languages.syntax import Grammar, body_of, field, text

HITS = 200
"""A mark notes this many hits, and then one in this many, so that a hot loop stays quick."""
FRESH_RUNS = 10
"""Other marks note their first hit, their second, fourth, eighth and so on. They count afresh in each test, and in so
many cases of one test."""


class Marker:
    """One parsed file, and how its language spells marks."""

    functions: ClassVar[tuple[str, ...]]
    blocks: ClassVar[tuple[str, ...]] = ()
    """The nodes whose children are statements. If any are named, a function with another body can hold no mark."""
    calls: ClassVar[tuple[str, ...]]
    sees_values: ClassVar[bool] = False
    """Its marks tell a number from a string, so a defect can wait for a run to show a value's type."""
    notes_load: ClassVar[bool] = False
    """A file may never be loaded, so its recorder notes the mark number `MARKS` when it is."""
    tells_loading: ClassVar[bool] = False
    """Its marks tell the loading of a module from a test's set-up."""
    marks: ClassVar[Mapping[str, tuple[str, str]]]
    """For each form of mark, the text before and after the code. `{file}` and `{mark}` stand for their numbers."""

    def __init__(self, grammar: Grammar, data: bytes) -> None:
        self.data = data
        self.root = grammar.tree(data)

    def name_of(self, node: Node) -> str:
        """Give the name that a node defines or assigns to, if any."""
        return text(field(node, "name"))

    def called(self, node: Node) -> str:
        """Spell what a node calls, with its receiver. It is empty for a node that is no call."""
        if callee := field(node, "function"):
            return text(callee)
        name = (field(node, "name") or field(node, "method")) if node.type in self.calls else None
        return text(node)[: name.end_byte - node.start_byte] if name else ""

    def recorder(self) -> list[tuple[int, str]]:
        """Give the code that marks call, with the offset of each piece. It appends `FILE MARK VALUE LANE` to a file.

        The lane is the process or thread. In the code, `TRACE` stands for that file, `FILE` for the number of this one,
        `MARKS` for how many marks it has, and `STARTS` for how many of the first ones start a test.
        """
        raise NotImplementedError

    def place_for_helpers(self) -> int:
        """Give the offset at which a function of twinhook's own can be defined."""
        return len(self.data)

    def first_statement(self, body: Node) -> Mark | None:
        """Give a mark that shows that a function of the project was entered, and leaves its docstring in place."""
        return self.start_of(body)

    def can_hold_marks(self, node: Node) -> bool:
        return True

    def value_mark(self, node: Node) -> Mark | None:
        return Mark(node.start_byte, node.end_byte, "value")

    def start_of(self, body: Node) -> Mark:
        """Give the mark that shows that a function with this body was entered."""
        return Mark(body.start_byte + 1, body.start_byte + 1, "statement")

    def spelled(self, mark: Mark) -> tuple[str, str]:
        return self.marks[mark.form]

    def _name(self, function: Node | None) -> str:
        """A function may have the name of what it is assigned to."""
        if function is None:
            return ""
        return text(field(function, "name")) or (self.name_of(function.parent) if function.parent else "")

    def named_functions(self) -> Iterator[tuple[str, Node]]:
        """List the name and the body of each function that can hold a mark, at any depth."""
        stack = [self.root]
        while stack:
            node = stack.pop()
            body = body_of(node) if node.type in self.functions else None
            if body and (body.type in self.blocks or not self.blocks) and (name := self._name(node)):
                yield from [(name, body)] if self.can_hold_marks(node) else []
            stack += reversed(node.named_children)

    def marked(self, marks: Sequence[Mark], file: int, trace: str, starts: int = 0) -> bytes:
        """Give the file with these marks in it. Each notes its place in the list, and the number `file`.

        The first `starts` of them are at the starts of tests.
        """
        values = {"FILE": str(file), "MARKS": str(len(marks)), "STARTS": str(starts), "TRACE": self.quoted(trace)}
        helpers = ((at, re.sub("|".join(values), lambda found: values[found[0]], code)) for at, code in self.recorder())
        # At one offset, what closes comes before what opens, and a wider mark stands outside a narrower one.
        pieces = [((at, 1, -len(self.data), 0), code) for at, code in helpers]
        for number, mark in enumerate(marks):
            before, after = (
                each.replace("{file}", str(file)).replace("{mark}", str(number)) for each in self.spelled(mark)
            )
            width = len(self.data) - 1 if mark.form == "statement" else mark.end - mark.start
            depth = number + (0 if mark.form == "condition" else len(marks))
            pieces += [((mark.start, 1, -width, depth), before), ((mark.end, 0, width, -depth), after)]
        result, done = [], 0
        for (at, *_), code in sorted(pieces):
            result += [self.data[done:at], code.encode(errors="surrogateescape")]
            done = at
        return b"".join([*result, self.data[done:]])

    def quoted(self, path: str) -> str:
        """Spell a path as a string of this language."""
        return json.dumps(path, ensure_ascii=False)


def in_single_quotes(path: str) -> str:
    """Spell a string for a language in which double quotes would expand a `$` or a `#`."""
    return "'" + path.replace("\\", "\\\\").replace("'", "\\'") + "'"
