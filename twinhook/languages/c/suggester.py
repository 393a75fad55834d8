"""The suggestions and marks of C and C++."""

import re

from tree_sitter import Node

from twinhook.languages.assertions import OPERAND, AssertionSyntax
from twinhook.languages.c import declared_name
from twinhook.languages.feared import FearedSyntax
from twinhook.languages.marks import HITS
from twinhook.languages.outliner import head_of
from twinhook.languages.self_contained import Vocabulary
from twinhook.languages.syntax import field, text
from twinhook.languages.typed_suggester import TypedSuggester

# It stands at the top, after what chooses the system's features. A header may be included twice.
_RECORDER = """
#ifndef twinhook_has_FILE
#define twinhook_has_FILE
#include <stdio.h>
static inline int twinhook_reach_FILE(int mark, int value) {
    static unsigned hits[2 * MARKS + 1];
    unsigned count = ++hits[2 * mark + value];
    STREAM *trace = count <= HITS || count % HITS == 0 ? fopen(TRACE, "a") : NULL;
    if (trace) {
        fprintf(trace, "FILE %d %s 0\\n", mark, value ? "true" : "false");
        fclose(trace);
    }
    return value;
}
#endif
""".replace("HITS", str(HITS)).replace("STREAM", "__typeof__(*stdin)")


class CSuggester(TypedSuggester):
    """Derives small defects from C and C++."""

    functions = ("function_definition", "lambda_expression")
    blocks = ("compound_statement",)
    open_loops = ("while_statement", "do_statement", "for_statement")
    left_alone = (
        *("throw_statement", "static_assert_declaration", "template_argument_list", "enum_specifier"),
        *("string_literal", "parameter_list", "array_declarator", "preproc_def", "preproc_function_def"),
    )
    calls = ("call_expression",)
    effects = ("call_expression", "assignment_expression", "update_expression")
    operations = ("binary_expression",)
    numbers = ("number_literal",)
    strings = ("string_literal",)
    not_values = ("subscript_expression", "subscript_argument_list", "case_statement", "unary_expression")
    binds_names = r"[^=!<>]=[^=]|;"
    results = {  # noqa: RUF012
        "bool": "!@",
        r"((un)?signed |long |short )*(int|long|short|unsigned|float|double)|(std::)?(u?int\d+|s?size)_t": "@ + 1",
        "std::string": 'std::string(@) + "x"',
        r"std::(vector|optional|map|set|unordered_\w+|string_view)\b.*": "{}",
    }
    marks = {  # noqa: RUF012
        "condition": (" twinhook_reach_{file}({mark}, !!(", "))"),
        "statement": ("twinhook_reach_{file}({mark}, 1); ", ""),
    }
    vocabulary = Vocabulary(
        names=r"(EXPECT|ASSERT)_\w+|SUCCEED|std|string|vector",
        imports=r"(?!)",
        declarations={"init_declarator": "declarator"},
        members={},
    )
    feared_syntax = FearedSyntax(("argument", "field"), ("string_literal",))
    assertion_syntax = AssertionSyntax(
        forms={"call_expression": r"(?:EXPECT|ASSERT)_\w+\(|(?:ADD_)?FAIL\w*\(|assert\(", "throw_statement": ""},
        loose=rf"(?:EXPECT|ASSERT)_(?:TRUE\((?:true|1|{OPERAND} (?:>= 0|!= nullptr))|GE\({OPERAND}, 0u?"
        rf"|NE\((?:{OPERAND}, (?:nullptr|NULL)|(?:nullptr|NULL), {OPERAND})|EQ\((?P<one>{OPERAND}), (?P=one))\)",
    )

    def is_left_alone(self, node: Node) -> bool:
        """Nobody knows which branch of an `#if` in a function is compiled, and no mark can stand before one."""
        is_in_function = node.parent is not None and node.parent.type in self.blocks
        return (node.type.startswith("preproc") and is_in_function) or super().is_left_alone(node)

    def name_of(self, node: Node) -> str:
        is_named = node.type in ("function_definition", "class_specifier", "struct_specifier", "init_declarator")
        return declared_name(node) if is_named else ""

    def _name(self, function: Node | None) -> str:
        return self.name_of(function) if function else ""

    def result_type(self, function: Node | None) -> str:
        """A pointer or a reference has no other value that is as harmless."""
        declarator = field(function, "declarator")
        return super().result_type(function) if declarator and declarator.type == "function_declarator" else "*"

    def early_return(self, body: Node) -> str:
        name = self.result_type(body.parent)
        is_scalar = name == "*" or any(re.fullmatch(each, name) for each in list(self.results)[:2])
        return f" if (1) return {'' if name in ('', 'void') else '0' if is_scalar else '{}'};"

    def can_hold_marks(self, node: Node) -> bool:
        """What the compiler evaluates cannot write to a file."""
        return node.type not in self.functions or not re.search(r"(?i)const(expr|eval)", head_of(node))

    def recorder(self) -> list[tuple[int, str]]:
        features = re.compile(r"#\s*(define\s+_|pragma\s+once)")
        first = next(each for each in self.root.children if not (each.is_extra or features.match(text(each))))
        return [(first.start_byte, _RECORDER)]
