"""Derive small defects from code. A language's subclass names its syntax, and spells each defect and each mark."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar, NamedTuple

from tree_sitter import Node

from twinhook.languages import assertions, feared
from twinhook.languages.assertions import AssertionSyntax, Strength
from twinhook.languages.defect import WRONG, Defect, DefectKind, Mark, NamedFunction
from twinhook.languages.self_contained import Vocabulary, is_self_contained
from twinhook.languages.syntax import Grammar, field, parts, text

HITS = 200
"""A mark notes this many hits, and then one in this many, so that a hot loop stays quick."""
HITS_IN_A_TEST = 20
"""The same, where a language's marks can count afresh in each test."""

_BOUNDARIES = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
_OPPOSITES = {"==": "!=", "!=": "==", "===": "!==", "!==": "===", "and": "or", "or": "and", "&&": "||", "||": "&&"}
_ARITHMETIC = {"+": "-", "-": "+", "*": "+", "/": "*", "//": "*"}
_NOT_WORTH_PINNING = re.compile(
    r"(?i)(^|[._:])(log|logger|logging|slog|console|warnings|tracing|metrics)(\.|::)\w+$"
    r"|(^|[._:])(log|debug|warn|e?print(ln|f)?|sleep|panic|errorf)$"
)
_PROSE_OR_TUNING = re.compile(
    r"(?i)^__\w+__$|(^|_|\b)(help|description|message|msg|timeout|stacklevel|version|type_checking)$"
)


class Edit(NamedTuple):
    """A defect as a language spells it."""

    kind: DefectKind
    node: Node
    new: str
    needs: tuple[str, ...] = ()
    watched: Node | None = None
    """The expression whose mark shows that it is reached, if that is not `node`."""


@dataclass(frozen=True)
class Site:
    """What surrounds a node."""

    definition: str = ""
    function: Node | None = None
    in_loop: bool = False
    can_mark: bool = True
    named: Node | None = None
    """The innermost function that has a name."""


class Suggester:
    """Derives small defects from one file, and marks the places where they would run."""

    functions: ClassVar[tuple[str, ...]]
    open_loops: ClassVar[tuple[str, ...]]
    """Loops that end only by a condition. A defect inside one may keep it from ending."""
    left_alone: ClassVar[tuple[str, ...]]
    """Nodes with nothing in them that a test should pin: imports, types, the message of an error.

    Parameters too, because no mark can show whether a test relies on a default."""
    calls: ClassVar[tuple[str, ...]]
    operations: ClassVar[tuple[str, ...]]
    numbers: ClassVar[tuple[str, ...]]
    strings: ClassVar[tuple[str, ...]]
    not_values: ClassVar[tuple[str, ...]]
    """Nodes in which a number is an index, a size or a label. Another one there only crashes, or does not compile."""
    booleans: ClassVar[tuple[str, str]] = ("true", "false")
    sees_values: ClassVar[bool] = False
    """Its marks tell a number from a string, so a defect can wait for a run to show a value's type."""
    notes_load: ClassVar[bool] = False
    """A file may never be loaded, so its recorder notes the mark number `MARKS` when it is."""
    tells_loading: ClassVar[bool] = False
    """Its marks tell the loading of a module from a test's set-up."""
    marks: ClassVar[Mapping[str, tuple[str, str]]]
    """For each form of mark, the text before and after the code. `{file}` and `{mark}` stand for their numbers."""
    vocabulary: ClassVar[Vocabulary]
    feared_syntax: ClassVar[feared.FearedSyntax]
    assertion_syntax: ClassVar[AssertionSyntax]
    returns: ClassVar[tuple[str, ...]] = ()
    """The statements whose value `wrong_function` can take. Without one, results are changed by their type."""
    wrong_function: ClassVar[str] = ""
    """The code of the function `WRONG`, which changes every part of a value and keeps its type."""
    throws: ClassVar[Mapping[str, str]] = {}
    """The statement that raises an exception, with one that does nothing."""

    def __init__(self, grammar: Grammar, data: bytes) -> None:
        self.data = data
        self.root = grammar.tree(data)

    # What a language says of its syntax

    def condition(self, node: Node) -> Node | None:
        """Give the condition by which this node branches, if it does."""
        raise NotImplementedError

    def forced(self, condition: Node, value: bool) -> str:
        raise NotImplementedError

    def own_edits(self, node: Node, place: Site) -> Iterator[Edit]:
        """List the defects whose spelling is the language's own: returned values, and statements that are dropped."""
        raise NotImplementedError

    def name_of(self, node: Node) -> str:
        """Give the name that a node defines or assigns to, if any."""
        return text(field(node, "name"))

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

    def value_mark(self, node: Node) -> Mark:
        return Mark(node.start_byte, node.end_byte, "value")

    def start_of(self, body: Node) -> Mark:
        """Give the mark that shows that a function with this body was entered."""
        return Mark(body.start_byte + 1, body.start_byte + 1, "statement")

    def spelled(self, mark: Mark) -> tuple[str, str]:
        return self.marks[mark.form]

    def is_left_alone(self, node: Node) -> bool:
        if node.type in self.calls and _NOT_WORTH_PINNING.search(text(field(node, "function"))):
            return True
        is_prose = node.type not in self.functions and _PROSE_OR_TUNING.search(self.name_of(node))
        return node.type in self.left_alone or node.is_error or node.is_extra or bool(is_prose)

    # Defects

    def defects(self) -> list[Defect]:
        """List the file's defects in the order of the source. Each is a plain edit, which a twin can keep."""
        return [each for each in self.all_defects if each.kind != "result"]

    @cached_property
    def all_defects(self) -> list[Defect]:
        """With those of the kind `result`, which make wrong what a function gives its caller."""
        found: list[Defect] = []
        stack = [(self.root, Site())]
        while stack:
            node, place = stack.pop()
            is_left_alone = self.is_left_alone(node)
            if is_left_alone and node.type not in self._looked_at_from_outside:
                continue
            found += self._feared(node, place)
            found += (self._defect(edit, place) for edit in self._results(node, place))
            if is_left_alone:
                continue
            place = self._entered(node, place)
            found += (self._defect(edit, place) for edit in self._edits(node, place) if edit.new != text(edit.node))
            body = field(node, "body") if node.type in self.functions else None
            inside = replace(place, function=node, named=node if self._name(node) else place.named) if body else place
            stack += ((child, inside if child == body else place) for child in reversed(node.named_children))
        return list({(each.start, each.end, each.new): each for each in reversed(found)}.values())[::-1]

    def with_defects(self, defects: Iterable[Defect]) -> bytes:
        """Give the file with several defects in it, of which no two overlap."""
        edits = [(each.start, each.end, each.new) for each in defects]
        if any(WRONG.encode() in new for _, _, new in edits):
            edits.append((self.place_for_helpers(), self.place_for_helpers(), self.wrong_function.encode()))
        data = self.data
        for start, end, new in sorted(edits, reverse=True):
            data = data[:start] + new + data[end:]
        return data

    @cached_property
    def _looked_at_from_outside(self) -> set[str]:
        return {*self.feared_syntax.strings, self.feared_syntax.decorator, *self.throws}

    def _feared(self, node: Node, place: Site) -> Iterator[Defect]:
        """List a node's feared defects. One counts as reached when its function is entered."""
        for kind, start, end, new in feared.feared_in(node, self.feared_syntax):
            function = self._decorated_by(node) if node.type == self.feared_syntax.decorator else place.named
            body = field(function, "body")
            mark = self.first_statement(body) if body and place.can_mark else None
            line, last = (self.data.count(b"\n", 0, at) + 1 for at in (start, end))
            definition, named = place.definition or self._name(function), self._named(function)
            yield Defect(kind, start, end, _bytes(new), line, definition, mark, function=named, last_line=last)

    def _decorated_by(self, decorator: Node) -> Node | None:
        node: Node | None = decorator
        while node and (node.type == decorator.type or node.is_extra):
            node = node.next_named_sibling
        return node if node and node.type in self.functions else None

    def _results(self, node: Node, place: Site) -> Iterator[Edit]:
        if not (place.function and self.wrong_function):
            return
        if node.type in self.throws:
            yield Edit("result", node, self.throws[node.type], watched=next(iter(parts(node)), node))
        elif (value := self.result_of(node)) and self.literal(value) is None:
            in_brackets = f"({text(value)})" if value.type.endswith(("_list", "sequence_expression")) else text(value)
            yield Edit("result", value, f" {WRONG}({in_brackets})"[self.data[value.start_byte - 1] == ord(" ") :])

    def result_of(self, node: Node) -> Node | None:
        """Give the value that this node hands to a function's caller, if it does."""
        return next(iter(parts(node)), None) if node.type in self.returns else None

    def _name(self, function: Node | None) -> str:
        """A function may have the name of what it is assigned to."""
        if function is None:
            return ""
        return text(field(function, "name")) or (self.name_of(function.parent) if function.parent else "")

    def _named(self, function: Node | None) -> NamedFunction | None:
        if function is None:
            return None
        return NamedFunction(self._name(function), function.start_point.row + 1, function.end_point.row + 1)

    def literal(self, node: Node) -> str | None:
        """Give another literal of this one's type, or None if the node is no literal."""
        written = text(node)
        if written in self.booleans:
            return self.booleans[written == self.booleans[0]]
        if node.type in self.numbers and (number := re.fullmatch(r"(0|[1-9][\d_]*)(\.\d*)?([iuf]\d+|n)?", written)):
            whole = int(number[1].replace("_", "")[:30])
            # One above a type's highest value does not compile.
            other = whole - 1 if whole > 100 and whole & (whole + 1) == 0 else whole + 1
            return str(other) + written[number.end(1) :]
        if node.type in self.strings and (opening := re.match(r"[\"'`]+", written)):
            quotes = len(opening[0]) if len(opening[0]) < len(written) else len(written) // 2
            return f"{written[:quotes]}x{written[quotes:]}" if quotes % 2 else None
        return None

    def changed_value(self, kind: DefectKind, node: Node, forms: Mapping[tuple[str, ...], str]) -> Iterator[Edit]:
        """List the ways to make a value another of its type. `forms` has a template for each kind of value."""
        if self.is_left_alone(node) and node.type not in self.strings:
            return
        if other := self.literal(node):
            if kind == "return" or node.type not in self.strings or " " not in text(node):
                yield Edit("return" if kind == "return" else "constant", node, other)
            return
        is_one_piece = node.type in self.calls or re.fullmatch(r"[\w.]+", text(node))
        operand = text(node) if is_one_piece and not node.type.startswith("await") else f"({text(node)})"
        yield from (Edit(kind, node, form.replace("@", operand), needs) for needs, form in forms.items())

    def _entered(self, node: Node, place: Site) -> Site:
        if not place.definition and (name := self.name_of(node)):
            place = replace(place, definition=name)
        if not self.can_hold_marks(node):
            place = replace(place, can_mark=False)
        return replace(place, in_loop=True) if node.type in self.open_loops else place

    def _edits(self, node: Node, place: Site) -> Iterator[Edit]:
        yield from self.own_edits(node, place)
        if (condition := self.condition(node)) and not self._only_speaks(node):
            yield Edit("condition", condition, self.forced(condition, False), ("true",))
            yield Edit("condition", condition, self.forced(condition, True), ("false",))
        if node.type in self.operations:
            yield from self._operator_edits(node)
        is_value = node.parent is not None and node.parent.type not in self.not_values
        if is_value and node.type not in self.strings and not node.named_child_count and (other := self.literal(node)):
            yield Edit("constant", node, other)

    def _operator_edits(self, node: Node) -> Iterator[Edit]:
        if len(node.children) != 3:
            return
        left, sign, right = node.children
        written = text(sign)
        if written in _BOUNDARIES:
            yield Edit("boundary", sign, _BOUNDARIES[written], watched=node)
        elif written in _OPPOSITES:
            yield Edit("operator", sign, _OPPOSITES[written], watched=node)
        elif written in _ARITHMETIC and self.sees_values:
            yield Edit("operator", sign, _ARITHMETIC[written], ("number",), node)
        elif written in _ARITHMETIC and (written != "+" or left.type in self.numbers or right.type in self.numbers):
            yield Edit("operator", sign, _ARITHMETIC[written], watched=node)

    def _only_speaks(self, branching: Node) -> bool:
        """Say whether a branch does nothing but log."""
        statements = self.statements(field(branching, "consequence"))
        inner = [parts(each)[0] if each.type == "expression_statement" else each for each in statements]
        speaks = all(each.type in (*self.calls, "macro_invocation") and self._is_output(each) for each in inner)
        return bool(inner) and speaks and field(branching, "alternative") is None

    def _is_output(self, call: Node) -> bool:
        name = text(field(call, "function") or field(call, "macro"))
        return _NOT_WORTH_PINNING.search(name) is not None and name != "panic"

    def statements(self, block: Node | None) -> list[Node]:
        return parts(block)

    def _defect(self, edit: Edit, place: Site) -> Defect:
        node, mark = edit.node, None
        if place.function and place.can_mark and edit.kind == "condition":
            mark = Mark(node.start_byte, node.end_byte, "condition")
        elif place.function and place.can_mark:
            mark = self.value_mark(edit.watched or node)
        return Defect(
            kind=feared.kind_of(edit.kind, node, edit.needs),
            start=node.start_byte,
            end=node.end_byte,
            new=_bytes(edit.new),
            line=node.start_point.row + 1,
            definition=place.definition,
            mark=mark,
            needs=edit.needs,
            may_hang=place.in_loop and edit.kind not in ("return", "result"),
            function=self._named(place.named),
            last_line=node.end_point.row + 1,
        )

    # Tests

    def body_at(self, point: tuple[int, int]) -> Node | None:
        """Find the body of a function by the row and column at which it starts."""
        node = self.root.descendant_for_point_range(point, (point[0], point[1] + 1))
        while node and not (node.parent and node.parent.type in self.functions and node == field(node.parent, "body")):
            node = node.parent
        return node if node and node.start_point == point else None

    def is_self_contained(self, body: Node) -> bool:
        """Say whether the test with this body plainly runs, reads and starts nothing of the project."""
        return is_self_contained(body, self.helpers(), self.vocabulary)

    def assertions(self, body: Node) -> list[str]:
        """List the assertions of the test with this body, each on one line."""
        return [assertions.one_line(each) for each in assertions.assertions(body, self.assertion_syntax)]

    def strength(self, body: Node) -> Strength:
        return assertions.strength(body, self.assertion_syntax, self.vocabulary)

    def named_functions(self) -> Iterator[tuple[str, Node]]:
        """List the name and the body of each function that can hold a mark, at any depth."""
        stack = [self.root]
        while stack:
            node = stack.pop()
            if node.type in self.functions and (body := field(node, "body")) and (name := self._name(node)):
                yield from [(name, body)] if self.can_hold_marks(node) and body.type.endswith("block") else []
            stack += reversed(node.named_children)

    def is_benchmark(self, body: Node) -> bool:
        """Say whether the test with this body is there to be timed."""
        return False

    def runs_only_by_name(self, function: Node) -> bool:
        """Say whether nothing can call a function of a test file unless other code spells its name."""
        return function.type == "function_declaration" and function.parent == self.root

    def is_about_types(self, body: Node) -> bool:
        """Say whether the test with this body is there for a type checker."""
        return False

    def helpers(self) -> list[Node]:
        """List the top-level statements of a test file that its tests can lean on."""
        return parts(self.root)

    # Marks

    def marked(self, marks: Sequence[Mark], file: int, trace: str, starts: int = 0) -> bytes:
        """Give the file with these marks in it. Each notes its place in the list, and the number `file`.

        The first `starts` of them are at the starts of tests.
        """
        numbers = {"FILE": file, "MARKS": len(marks), "STARTS": starts}
        # At one offset, what closes comes before what opens, and a wider mark stands outside a narrower one.
        pieces = [((at, 1, -len(self.data), 0), _filled(code, numbers, trace)) for at, code in self.recorder()]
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


def _bytes(code: str) -> bytes:
    return code.encode(errors="surrogateescape")


def _filled(code: str, numbers: Mapping[str, int], trace: str) -> str:
    """Put the numbers and the path into a recorder. A string of JSON is one in each of the languages too."""
    values = {name: str(number) for name, number in numbers.items()} | {"TRACE": json.dumps(trace, ensure_ascii=False)}
    return re.sub("|".join(values), lambda found: values[found[0]], code)
