"""Derive small defects from code. A language's subclass names its syntax, and spells each defect and each mark."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from typing import ClassVar, NamedTuple

from tree_sitter import Node

from twinhook.languages import feared
from twinhook.languages.defect import WRONG, Defect, DefectKind, FunctionBody, Mark, NamedFunction
from twinhook.languages.source_of_tests import SourceOfTests
from twinhook.languages.syntax import ancestors, body_of, field, parts, text, walk

_BOUNDARIES = {"<": "<=", "<=": "<", ">": ">=", ">=": ">"}
_OPPOSITES = {"==": "!=", "!=": "==", "===": "!==", "!==": "===", "and": "or", "or": "and", "&&": "||", "||": "&&"}
_ARITHMETIC = {"+": "-", "-": "+", "*": "+", "/": "*", "//": "*"}
_NOT_WORTH_PINNING = re.compile(
    r"(?i)(^|[._:$@>\\])(log|logger|logging|slog|console|warnings|tracing|metrics)(\.|::|->)\w+$"
    r"|(^|[._:])(log|debug|warn|e?print(ln|f)?|sleep|panic|errorf)$"
)
_PROSE_OR_TUNING = re.compile(
    r"(?i)^__\w+__$|(^|_|\b)(help|description|message|msg|timeout|stacklevel|version|type_checking)$"
    r"|^(indent|encoding|keepends|exist_ok|flush)$"
)
_DOES_NOTHING = re.compile(
    r"(?is)(pass|\.\.\.|(return)? ?(none|nil|null|undefined)?;?|(raise|throw)[^;]*"
    r"(not ?implemented|unsupportedoperation)[^;]*;?|(todo|unimplemented)!.*)"
)
"""The body of a function that is a placeholder."""
_NAMES = frozenset({"identifier", "property_identifier"})
_HOLDS_NAMES = frozenset(
    {"attribute", "member_expression", "call", "call_expression", "arguments", "argument_list", "keyword_argument"}
    | {"assignment", "variable_declarator", "pair"}
)
"""A name in one of these has no defect of its own. Such names are a third of all nodes, so it pays to pass them by."""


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


class Suggester(SourceOfTests):
    """Derives small defects from one file. A file's marks and tests are read through it too."""

    open_loops: ClassVar[tuple[str, ...]]
    """Loops that end only by a condition. A defect inside one may keep it from ending."""
    left_alone: ClassVar[tuple[str, ...]]
    """Nodes with nothing in them that a test should pin: imports, types, the message of an error.

    Parameters too, because no mark can show whether a test relies on a default."""
    operations: ClassVar[tuple[str, ...]]
    numbers: ClassVar[tuple[str, ...]]
    strings: ClassVar[tuple[str, ...]]
    not_values: ClassVar[tuple[str, ...]]
    """Nodes in which a number is an index, a size or a label. Another one there only crashes, or does not compile."""
    booleans: ClassVar[tuple[str, str]] = ("true", "false")
    runs_from_the_top: ClassVar[bool] = False
    """Its files are programs, so what stands outside their functions is not merely loaded."""
    feared_syntax: ClassVar[feared.FearedSyntax]
    returns: ClassVar[tuple[str, ...]] = ()
    """The statements whose value `wrong_function` can take. Without one, results are changed by their type."""
    wrong_function: ClassVar[str] = ""
    """The code of the function `WRONG`, which changes every part of a value and keeps its type."""
    only_for_tests: ClassVar[str] = ""
    """The argument with which that function spares the project's own calls. Its marks then note `GIVEN`."""
    throws: ClassVar[Mapping[str, str]] = {}
    """The statement that raises an exception, with one that does not."""

    # What a language says of its syntax

    def condition(self, node: Node) -> Node | None:
        """Give the condition by which this node branches, if it does."""
        raise NotImplementedError

    def forced(self, condition: Node, value: bool) -> str:
        """Spell a condition that always has this value."""
        return f"({text(condition)}) {'|| true' if value else '&& false'}"

    def own_edits(self, node: Node, place: Site) -> Iterator[Edit]:
        """List the defects whose spelling is the language's own: returned values, and statements that are dropped."""
        raise NotImplementedError

    def early_return(self, body: Node) -> str:
        """Spell what ends a function with an empty result. It goes at the mark of its first statement."""
        raise NotImplementedError

    def is_left_alone(self, node: Node) -> bool:
        if node.type in self.calls and _NOT_WORTH_PINNING.search(self.called(node)):
            return True
        # A class or a function may have such a name too.
        is_prose = _PROSE_OR_TUNING.search(self.name_of(node)) and not any(
            each.type in self.functions for each in walk(node)
        )
        return node.type in self.left_alone or node.is_error or node.is_extra or bool(is_prose)

    # Defects

    def defects(self) -> list[Defect]:
        """List the file's defects in the order of the source. Each is a plain edit, which a twin can keep."""
        return [each for each in self.all_defects if each.kind != "result"]

    @cached_property
    def all_defects(self) -> list[Defect]:
        """With those of the kind `result`, which make wrong what a function gives its caller."""
        found: list[Defect] = []
        stack = [(self.root, Site(function=self.root if self.runs_from_the_top else None))]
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
            body = body_of(node) if node.type in self.functions else None
            inside = replace(place, function=node, named=node if self._name(node) else place.named) if body else place
            passed_by = _NAMES if node.type in _HOLDS_NAMES else ()
            inner = (each for each in reversed(node.named_children) if each.type not in passed_by)
            stack += ((child, inside if child == body else place) for child in inner)
        return list({(each.start, each.end, each.new): each for each in reversed(found)}.values())[::-1]

    def for_tests(self, defect: Defect) -> Defect | None:
        """Give the form of a wrong result that only a test gets, and in which a text of JSON can still be read.

        The project, or the test's own parser, may crash on the usual form before any assertion.
        """
        if not (self.only_for_tests and defect.mark and WRONG.encode() in defect.new):
            return None
        new = defect.new.removesuffix(b")") + f", {self.only_for_tests})".encode()
        return replace(defect, new=new, mark=defect.mark.when_given)

    @cached_property
    def bodies(self) -> list[FunctionBody]:
        """List the functions that do anything, in the order of the source."""
        found = []
        for name, body in self.named_functions():
            mark, around = self.first_statement(body), list(ancestors(body))
            if mark and not _DOES_NOTHING.fullmatch(self._code_of(body)) and not self.is_test_code(around):
                names = [each for each in map(self.name_of, reversed(around[1:])) if each]
                function = self._named(body.parent)
                assert function
                new = _bytes(self.early_return(body))
                defect = Defect("body", mark.start, mark.end, new, function.first, name, mark, function=function)
                found.append(FunctionBody(".".join(dict.fromkeys([*names, name])), body.byte_range, defect))
        return found

    def is_test_code(self, around: Sequence[Node]) -> bool:
        """Say whether code of a source file, with these nodes around it, is only there for its tests."""
        return False

    def _code_of(self, body: Node) -> str:
        """Give a body's statements, without comments and docstrings."""
        statements = (text(each) for each in self.statements(body))
        return "; ".join(each for each in statements if not re.match(r'[rRuU]?("""|\'\'\')', each))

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
        return {*self.feared_syntax.strings, *self.feared_syntax.decorators, *self.throws}

    def _feared(self, node: Node, place: Site) -> Iterator[Defect]:
        """List a node's feared defects. One counts as reached when its function is entered."""
        for kind, start, end, new in feared.feared_in(node, self.feared_syntax):
            function = self._decorated_by(node) if node.type in self.feared_syntax.decorators else place.named
            body = body_of(function)
            mark = self.first_statement(body) if body and place.can_mark else None
            line, last = (self.data.count(b"\n", 0, at) + 1 for at in (start, end))
            definition, named = place.definition or self._name(function), self._named(function)
            yield Defect(kind, start, end, _bytes(new), line, definition, mark, function=named, last_line=last)

    def _decorated_by(self, decorator: Node) -> Node | None:
        if owner := next((each for each in islice(ancestors(decorator), 3) if self._is_head_of(decorator, each)), None):
            return owner
        node: Node | None = decorator
        while node and (node.type == decorator.type or node.is_extra):
            node = node.next_named_sibling
        return node if node and node.type in self.functions else None

    def _is_head_of(self, node: Node, function: Node) -> bool:
        body = body_of(function) if function.type in self.functions else None
        return body is not None and node.end_byte <= body.start_byte

    def _results(self, node: Node, place: Site) -> Iterator[Edit]:
        if not (place.function and self.wrong_function):
            return
        if harmless := self.without_throw(node):
            thrown = node if node.type in self.calls else next(iter(parts(node)), node)
            yield Edit("result", node, harmless, watched=thrown)
        elif (value := self.result_of(node)) and self.literal(value) is None:
            in_brackets = f"({text(value)})" if value.type.endswith(("_list", "sequence_expression")) else text(value)
            yield Edit("result", value, f" {WRONG}({in_brackets})"[self.data[value.start_byte - 1] == ord(" ") :])

    def without_throw(self, node: Node) -> str | None:
        """Give what does nothing in place of this node, if it raises an exception."""
        return self.throws.get(node.type)

    def result_of(self, node: Node) -> Node | None:
        """Give the value that this node hands to a function's caller, if it does."""
        return next(iter(parts(node)), None) if node.type in self.returns else None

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
        name = self.called(call) or text(field(call, "macro"))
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


def _bytes(code: str) -> bytes:
    return code.encode(errors="surrogateescape")
