"""Java's suggestions and marks."""

import hashlib
import re
from collections.abc import Iterator
from functools import cached_property
from typing import ClassVar

from tree_sitter import Node

from twinhook.languages.assertions import OPERAND, AssertionSyntax, Strength
from twinhook.languages.defect import Mark
from twinhook.languages.feared import FearedSyntax
from twinhook.languages.marks import HITS
from twinhook.languages.outliner import head_of
from twinhook.languages.self_contained import Vocabulary
from twinhook.languages.suggester import Edit, Site
from twinhook.languages.syntax import body_of, parts
from twinhook.languages.typed_suggester import TypedSuggester

_RECORDER = """
final class NAME {
    private static final int[] hits = new int[2 * MARKS + 1];

    private NAME() {}

    static synchronized boolean reach(int mark, boolean value) {
        int count = ++hits[2 * mark + (value ? 1 : 0)];
        if (count <= HITS || count % HITS == 0) {
            try (java.io.OutputStream trace = new java.io.FileOutputStream(TRACE, true)) {
                trace.write(("FILE " + mark + " " + value + " 0\\n").getBytes("UTF-8"));
            } catch (java.io.IOException error) {
                return value;
            }
        }
        return value;
    }
}
""".replace("HITS", str(HITS))
_NUMBERS = "int|long|float|double"


class JavaSuggester(TypedSuggester):
    """Derives small defects from Java."""

    functions: ClassVar[tuple[str, ...]] = ("method_declaration", "constructor_declaration", "lambda_expression")
    blocks: ClassVar[tuple[str, ...]] = ("block", "constructor_body")
    open_loops: ClassVar[tuple[str, ...]] = ("while_statement", "do_statement", "for_statement")
    left_alone: ClassVar[tuple[str, ...]] = (
        *("import_declaration", "throw_statement", "assert_statement", "annotation", "marker_annotation"),
        *("string_literal", "switch_label", "explicit_constructor_invocation", "formal_parameters"),
    )
    calls: ClassVar[tuple[str, ...]] = ("method_invocation",)
    effects: ClassVar[tuple[str, ...]] = ("method_invocation", "assignment_expression", "update_expression")
    operations = ("binary_expression",)
    numbers: ClassVar[tuple[str, ...]] = ("decimal_integer_literal", "decimal_floating_point_literal")
    strings = ("string_literal",)
    not_values: ClassVar[tuple[str, ...]] = (
        "array_access",
        "dimensions_expr",
        "unary_expression",
        "parenthesized_expression",
    )
    binds_names = r"instanceof (final )?[\w.<>?]+ \w|[^=!<>]=[^=]"
    results = {  # noqa: RUF012
        "[bB]oolean": "!@",
        f"{_NUMBERS}|Integer|Long|Float|Double": "@ + 1",
        "String": '@ + "x"',
        "BigDecimal": "@.add(java.math.BigDecimal.ONE)",
        "Optional<.*": "java.util.Optional.empty()",
        "(List|Collection|Iterable)<.*": "java.util.Collections.emptyList()",
        "Set<.*": "java.util.Collections.emptySet()",
        "Map<.*": "java.util.Collections.emptyMap()",
    }
    vocabulary = Vocabulary(
        names=r"assert\w+|fail|Assert(ions)?|String|Integer|Math|List|Map|Set|Arrays|Collections",
        imports=r"(?!)",
        declarations={"variable_declarator": "name", "enhanced_for_statement": "name"},
        members={},
    )
    feared_syntax = FearedSyntax(
        ("object", "name"), ("string_literal",), ("annotation", "marker_annotation"), calls=("method_invocation",)
    )
    assertion_syntax = AssertionSyntax(
        forms={
            "assert_statement": "",
            "throw_statement": "",
            "method_invocation": r"(?:[\w.]|\(.*\)\.)*?\b(?:assert\w*|fail|verify\w*|then|\w*[eE]xpect\w*)\(",
        },
        loose=rf"(?:\w+\.)*assert(?:NotNull\({OPERAND}|True\((?:true|{OPERAND} (?:>= 0|!= null))"
        rf"|(?:Equals|Same)\((?P<one>{OPERAND}), (?P=one)|That\({OPERAND}\)\.isNotNull\()\)",
    )

    def own_edits(self, node: Node, place: Site) -> Iterator[Edit]:
        yield from super().own_edits(node, place)
        if node.type == "synchronized_statement":
            yield Edit("lock", parts(node)[0], "(new Object())", watched=node)

    def early_return(self, body: Node) -> str:
        name = self.result_type(body.parent)
        empty = {"": "", "void": "", "boolean": "false"}.get(name, "0" if name.islower() and name.isalpha() else "null")
        return f" if (1 == 1) return {empty};"

    def assertions(self, body: Node) -> list[str]:
        return [*super().assertions(body), *re.findall(r"expected ?= ?\w+", self._head(body))]

    def strength(self, body: Node) -> Strength:
        return "exact" if "expected" in self._head(body) else super().strength(body)

    def runs_only_by_name(self, function: Node) -> bool:
        return function.type == "method_declaration" and "@" not in self._head(body_of(function))

    def first_statement(self, body: Node) -> Mark:
        first = next(iter(parts(body)), None)
        if first and first.type == "explicit_constructor_invocation":
            return Mark(first.end_byte, first.end_byte, "statement")
        return self.start_of(body)

    def spelled(self, mark: Mark) -> tuple[str, str]:
        call = f" {self.recorder_name}.reach({{mark}}, "
        return (call, ")") if mark.form == "condition" else (f"{call}true); ", "")

    def recorder(self) -> list[tuple[int, str]]:
        return [(len(self.data), _RECORDER.replace("NAME", self.recorder_name))]

    @cached_property
    def recorder_name(self) -> str:
        """Its class file outlives the trace, so no other file may ever use the name."""
        return f"Twinhook{hashlib.sha256(self.data).hexdigest()[:12]}"

    def _head(self, body: Node | None) -> str:
        return head_of(body.parent) if body and body.parent else ""
