"""Go's suggestions and marks. A defect keeps the code that it turns off, because an unused name does not compile."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from twinhook.languages.assertions import OPERAND, AssertionSyntax, Strength
from twinhook.languages.defect import Mark
from twinhook.languages.feared import FearedSyntax
from twinhook.languages.marks import HITS
from twinhook.languages.self_contained import Vocabulary
from twinhook.languages.suggester import Edit, Site, Suggester
from twinhook.languages.syntax import field, parts, text

_BY_TYPE = {r"bool": "!@", r"u?int\d*|float\d+": "@ + 1", r"string": '@ + "x"', r"\[\].*": "@[:0]"}
_DROPPED = ("expression_statement", "assignment_statement", "inc_statement", "dec_statement")

_IMPORTS = '; import (twinhookOS "os"; twinhookFmt "fmt"; twinhookAtomic "sync/atomic")'
# The files of a package share their names, so each file's have its number in them.
_RECORDER = """
var twinhookHitsFILE [MARKS][2]int32

func twinhookReachFILE(mark int, value bool) bool {
	hits := &twinhookHitsFILE[mark][0]
	if value {
		hits = &twinhookHitsFILE[mark][1]
	}
	if count := twinhookAtomic.AddInt32(hits, 1); count <= HITS || count%HITS == 0 {
		flags := twinhookOS.O_WRONLY | twinhookOS.O_APPEND | twinhookOS.O_CREATE
		if trace, err := twinhookOS.OpenFile(TRACE, flags, 0600); err == nil {
			twinhookFmt.Fprintln(trace, FILE, mark, value, 0)
			trace.Close()
		}
	}
	return value
}
""".replace("HITS", str(HITS))


class GoSuggester(Suggester):
    """Derives small defects from Go."""

    functions = ("function_declaration", "method_declaration", "func_literal")
    open_loops = ("for_statement",)
    left_alone = ("import_declaration", "type_declaration", "array_type", "defer_statement")
    calls = ("call_expression",)
    operations = ("binary_expression",)
    numbers = ("int_literal", "float_literal")
    strings = ("interpreted_string_literal",)
    not_values = ("index_expression", "expression_list", "unary_expression")
    marks = {  # noqa: RUF012
        "condition": (" twinhookReach{file}({mark}, ", ")"),
        "statement": ("twinhookReach{file}({mark}, true); ", ""),
    }
    vocabulary = Vocabulary(
        names=r"t|assert|require|strings|errors|reflect|fmt|len|append|make|bool|string|error|u?int\d*|float\d+|_",
        imports=r"(?!)",
        declarations={"short_var_declaration": "left", "var_spec": "name", "const_spec": "name", "range_clause": "left"}
        | {"function_declaration": "name", "parameter_declaration": "name"},
        members={"selector_expression": "field"},
    )
    feared_syntax = FearedSyntax(("operand", "field"), ("interpreted_string_literal", "raw_string_literal"))
    assertion_syntax = AssertionSyntax(
        forms={
            "if_statement": r"if [^{]*\{ \w+\.(?:Error|Fatal|Fail)",
            # A function that is given the test can fail it.
            "call_expression": r"\w+\.(?:Error|Fatal|Fail)\w*\(|panic\(|(?:assert|require)\.|[\w.]+\(t[,)]",
        },
        loose=rf"if (?![^{{]*\berr\b){OPERAND} (?:== nil|< 0) \{{[^{{}}]*\}}|\w+\.NotNil\(t, {OPERAND}\)",
    )

    def condition(self, node: Node) -> Node | None:
        return field(node, "condition") if node.type == "if_statement" else None

    def forced(self, condition: Node, value: bool) -> str:
        return f"{'true ||' if value else 'false &&'} ({text(condition)})"

    def own_edits(self, node: Node, place: Site) -> Iterator[Edit]:
        if node.type == "return_statement":
            yield from self._returned(parts(next(iter(parts(node)), None)), place)
        elif node.type in ("const_spec", "var_spec", "short_var_declaration", "assignment_statement"):
            for value in parts(field(node, "value") or field(node, "right")):
                yield from self.changed_value("value", value, {})
        is_statement = node.type in _DROPPED and node.parent is not None and node.parent.type == "statement_list"
        if is_statement and not self.is_left_alone(parts(node)[0]) and not text(node).endswith("ock()"):
            yield Edit("dropped", node, f"if false {{ {text(node)} }}")

    def early_return(self, body: Node) -> str:
        zeros = (f"*new({name})" for name in _result_types(field(body.parent, "result")) if name)
        return f" if true {{ return {', '.join(zeros)} }};"

    def name_of(self, node: Node) -> str:
        return "" if node.type == "parameter_declaration" else super().name_of(node)

    def strength(self, body: Node) -> Strength:
        """An example states its output in a comment, and a fuzz test looks for panics."""
        is_test = text(field(body.parent, "name")).startswith("Test")
        return super().strength(body) if is_test else "exact"

    def runs_only_by_name(self, function: Node) -> bool:
        return function.type == "function_declaration" and text(field(function, "name")) != "TestMain"

    def helpers(self) -> list[Node]:
        return parts(self.root)

    def statements(self, block: Node | None) -> list[Node]:
        return [statement for each in parts(block) for statement in parts(each)]

    def value_mark(self, node: Node) -> Mark:
        """Go has no expression that could hold a mark of any type, so the statement around it is marked."""
        while node.parent and node.parent.type != "statement_list":
            node = node.parent
        return Mark(node.start_byte, node.start_byte, "statement")

    def recorder(self) -> list[tuple[int, str]]:
        return [(parts(self.root)[0].end_byte, _IMPORTS), (len(self.data), _RECORDER)]

    def _returned(self, values: list[Node], place: Site) -> Iterator[Edit]:
        types = _result_types(field(place.function, "result"))
        for value, name in zip(values, types, strict=True) if len(values) == len(types) else ():
            form = next((form for pattern, form in _BY_TYPE.items() if re.fullmatch(pattern, name)), None)
            if value.type != "nil":
                yield from self.changed_value("return", value, {(): form} if form else {})


def _result_types(result: Node | None) -> list[str]:
    if result is None or result.type != "parameter_list":
        return [text(result)]
    # `(a, b int)` declares two.
    return [text(field(each, "type")) for each in parts(result) for _ in each.children_by_field_name("name") or [each]]
