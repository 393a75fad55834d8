"""Kotlin's suggestions and marks."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from twinhook.languages.assertions import AssertionSyntax
from twinhook.languages.defect import Mark
from twinhook.languages.feared import FearedSyntax
from twinhook.languages.java.suggester import JavaSuggester
from twinhook.languages.marks import HITS
from twinhook.languages.self_contained import Vocabulary
from twinhook.languages.suggester import Edit, Site
from twinhook.languages.syntax import ancestors, body_of, field, parts, text

_RECORDER = """
@PublishedApi internal object NAME {
    private val hits = IntArray(2 * MARKS + 1)

    @Synchronized fun reach(mark: Int, value: Boolean): Boolean {
        val count = ++hits[2 * mark + (if (value) 1 else 0)]
        if (count <= HITS || count % HITS == 0) {
            runCatching { java.io.File(TRACE).appendText("FILE $mark $value 0\\n") }
        }
        return value
    }
}
""".replace("HITS", str(HITS))
_NARROWS_A_TYPE = re.compile(r"\bis |\bnull\b|\.isNullOr")
"""The code after such a condition may compile only because of it."""
_TYPES = ("user_type", "nullable_type", "function_type")


class KotlinSuggester(JavaSuggester):
    """Derives small defects from Kotlin. The body of a function is a block, or `=` and an expression."""

    functions = ("function_declaration", "getter", "setter")
    blocks = ("function_body",)
    open_loops = ("while_statement", "do_while_statement")
    left_alone = (
        *("import", "throw_expression", "annotation", "file_annotation", "string_literal"),
        *("multiline_string_literal", "function_value_parameters", "primary_constructor"),
    )
    calls = ("call_expression",)
    effects = ("call_expression", "assignment")
    numbers = ("number_literal", "float_literal")
    not_values = ("index_expression", "unary_expression", "parenthesized_expression", "when_entry")
    results = {  # noqa: RUF012
        "Boolean": "!@",
        "Int|Long|Float|Double": "@ + 1",
        "String": '@ + "x"',
        "BigDecimal": "@ + java.math.BigDecimal.ONE",
        "(List|Collection|Iterable)<.*>": "emptyList()",
        "Set<.*>": "emptySet()",
        "Map<.*>": "emptyMap()",
        r".*\?": "null",
    }
    vocabulary = Vocabulary(
        names=r"assert\w+|fail|Assertions|true|false|null|(list|map|set)Of",
        imports=r"(?!)",
        declarations={"variable_declaration": ""},
        members={},
    )
    feared_syntax = FearedSyntax(("", ""), ("string_literal", "multiline_string_literal"), ("annotation",))
    assertion_syntax = AssertionSyntax(
        forms={
            "throw_expression": "",
            "call_expression": r"(?:[\w.]|\(.*\)\.)*?\b(?:assert|fail|verify|coVerify|should|check|\w*[eE]xpect)",
            "infix_expression": r".*\bshould",
        },
        loose=JavaSuggester.assertion_syntax.loose,
    )

    def called(self, node: Node) -> str:
        return text(parts(node)[0]) if node.type in self.calls else ""

    def name_of(self, node: Node) -> str:
        declared = (parts(each)[0] for each in parts(node) if each.type == "variable_declaration")
        return text(next(declared, None) if node.type == "property_declaration" else field(node, "name")).strip("`")

    def is_left_alone(self, node: Node) -> bool:
        narrows = node.type in self.operations and _NARROWS_A_TYPE.search(text(node)) is not None
        return narrows or super().is_left_alone(node)

    def condition(self, node: Node) -> Node | None:
        condition = field(node, "condition") if node.type == "if_expression" else None
        return None if _NARROWS_A_TYPE.search(text(condition)) else condition

    def result_type(self, function: Node | None) -> str:
        """It stands last before the body. A getter has that of its property."""
        if function and function.type == "getter" and function.parent:
            function = next(each for each in parts(function.parent) if each.type == "variable_declaration")
        head = [each for each in parts(function) if each != body_of(function) and each.type != "type_constraints"]
        return text(head[-1]) if head and head[-1].type in _TYPES else ""

    def own_edits(self, node: Node, place: Site) -> Iterator[Edit]:
        last = parts(node)[-1] if parts(node) else None
        gives_result = text(node).startswith(("return ", "=")) and node.type in ("return_expression", "function_body")
        if last and gives_result:
            yield from self.changed_result(last, place)
        elif last and node.type == "property_declaration" and text(last.prev_sibling) == "=":
            yield from self.changed_value("value", last, {})
        elif node.type in self.effects and place.function and _is_only_for_its_effect(node):
            yield Edit("dropped", node, f"if (1 == 0) {{ {text(node)} }}")

    def statements(self, block: Node | None) -> list[Node]:
        inner = parts(block)
        return parts(inner[0]) if inner and inner[0].type == "block" else inner

    def early_return(self, body: Node) -> str:
        name = self.result_type(body.parent)
        known = {"Boolean": "false", "Int": "0", "Long": "0L", "Double": "0.0", "Float": "0f", "String": '""'}
        empty = "null" if name.endswith("?") else known.get(name, "throw IllegalStateException()")
        if _is_expression(body):  # The old one stays, since the type of the result may be inferred from it.
            return f"if (1 == 1) {'Unit' if name == 'Unit' else empty} else {text(parts(body)[0])}"
        return f" if (1 == 1) return {'' if name in ('', 'Unit') else empty};"

    def runs_only_by_name(self, function: Node) -> bool:
        return function.type == "function_declaration" and "@" not in self._head(body_of(function))

    def start_of(self, body: Node) -> Mark:
        return Mark(*parts(body)[0].byte_range, "statement") if _is_expression(body) else super().start_of(body)

    def value_mark(self, node: Node) -> Mark | None:
        for each in (node, *ancestors(node)):
            if each.type == "function_body":
                return self.start_of(each)
            if each.parent and each.parent.type in ("block", "lambda_literal") and each.type != "lambda_parameters":
                return Mark(each.start_byte, each.start_byte, "statement")
        return None

    def spelled(self, mark: Mark) -> tuple[str, str]:
        before, after = super().spelled(mark)
        is_expression = mark.form == "statement" and mark.end > mark.start
        return (f"kotlin.run {{{before}", " }") if is_expression else (before, after)

    def recorder(self) -> list[tuple[int, str]]:
        return [(len(self.data), _RECORDER.replace("NAME", self.recorder_name))]

    def quoted(self, path: str) -> str:
        return super().quoted(path).replace("$", "\\$")


def _is_expression(body: Node) -> bool:
    return text(body).startswith("=")


def _is_only_for_its_effect(statement: Node) -> bool:
    """The last statement of a block may be its value, unless the block is a function's or a loop's."""
    block = statement.parent
    if block is None or block.parent is None or block.type != "block":
        return False
    return statement != parts(block)[-1] or block.parent.type.endswith(("function_body", "_statement"))
