"""Rust's suggestions and marks."""

import re
from collections.abc import Iterator, Sequence

from tree_sitter import Node

from twinhook.languages.assertions import OPERAND, AssertionSyntax, Strength
from twinhook.languages.feared import FearedSyntax
from twinhook.languages.marks import HITS
from twinhook.languages.rust import items
from twinhook.languages.self_contained import Vocabulary
from twinhook.languages.suggester import Edit, Site, Suggester
from twinhook.languages.syntax import Grammar, field, parts, text, walk

# A value is named with its type first, because `parse()` and `collect()` take theirs from where they stand.
_BY_TYPE = {
    r"bool": "!value",
    r"[iu](\d+|size)": "value.wrapping_add(1)",
    r"f\d+": "value + 1.0",
    r"String": 'value + "x"',
    r"Vec<.*>": "value.into_iter().skip(1).collect()",
    r"Option<.*>": "value.filter(|_| false)",
}
_DROPPED = ("call_expression", "compound_assignment_expr")

# A macro is seen in the modules below it, which a function is not. Marks cause warnings, which a crate may deny.
_RECORDER = """\
#![allow(warnings, unused, unused_qualifications)]
macro_rules! twinhook_reach_FILE {
    ($mark:expr, $value:expr) => {{
        use ::std::sync::atomic::{AtomicUsize, Ordering};
        static COUNTS: [AtomicUsize; 2] = [AtomicUsize::new(0), AtomicUsize::new(0)];
        let value: bool = $value;
        let count = COUNTS[value as usize].fetch_add(1, Ordering::Relaxed);
        if count <= HITS || count % HITS == 0 {
            if let ::std::result::Result::Ok(mut trace) =
                ::std::fs::OpenOptions::new().create(true).append(true).open(TRACE)
            {
                let line = ::std::format!("FILE {} {} {:?}\\n", $mark, value, ::std::thread::current().id());
                let _ = ::std::io::Write::write_all(&mut trace, line.as_bytes());
            }
        }
        value
    }};
}
""".replace("HITS", str(HITS))


class RustSuggester(Suggester):
    """Derives small defects from Rust."""

    functions = ("function_item", "closure_expression")
    blocks = ("block",)
    open_loops = ("while_expression", "loop_expression")
    left_alone = (
        *("macro_invocation", "macro_definition", "attribute_item", "use_declaration", "enum_item"),
        *("array_type", "type_arguments", "range_pattern", "tuple_pattern", "match_pattern"),
    )
    calls = ("call_expression",)
    operations = ("binary_expression",)
    numbers = ("integer_literal", "float_literal")
    strings = ("string_literal",)
    not_values = ("index_expression", "field_expression", "array_expression", "unary_expression", "let_condition")
    marks = {  # noqa: RUF012
        "condition": (" twinhook_reach_{file}!({mark}, ", ")"),
        "value": ("({ twinhook_reach_{file}!({mark}, true); ", " })"),
        "statement": ("twinhook_reach_{file}!({mark}, true); ", ""),
    }
    vocabulary = Vocabulary(
        names=r"assert(_eq|_ne)?|vec|format|Some|None|Ok|Err|String|Vec|new|from|len|is_empty|is_some|is_ok|to_string",
        imports=r"(?!)",
        declarations={"let_declaration": "pattern", "for_expression": "pattern", "closure_parameters": ""},
        members={"field_expression": "field"},
    )
    feared_syntax = FearedSyntax(("value", "field"), ("string_literal", "raw_string_literal"))
    assertion_syntax = AssertionSyntax(
        forms={"macro_invocation": r"[\w:]*(?:assert|panic|unreachable|expect)"},
        loose=rf"assert!\((?:true|{OPERAND} >= 0)\)|assert_eq!\((?P<one>{OPERAND}), (?P=one)\)",
    )

    def __init__(self, grammar: Grammar, data: bytes) -> None:
        super().__init__(grammar, data)
        blocks = (node for node in walk(self.root) if node.type in ("source_file", "declaration_list"))
        self._test_code = {item.node for block in blocks for item in items(block) if item.is_test_code}

    def condition(self, node: Node) -> Node | None:
        condition = field(node, "condition") if node.type == "if_expression" else None
        return condition if condition and condition.type not in ("let_condition", "let_chain") else None

    def forced(self, condition: Node, value: bool) -> str:
        return f"{'true ||' if value else 'false &&'} ({text(condition)})"

    def own_edits(self, node: Node, place: Site) -> Iterator[Edit]:
        inner = next(iter(parts(node)), None)
        if inner and node.type == "return_expression":
            yield from self._returned(inner, place)
        elif inner and node == field(place.function, "body") and node.type == "block":
            last = parts(node)[-1]
            is_value = not last.type.endswith(("_declaration", "_item")) and not text(last).endswith(";")
            yield from (
                self._returned(parts(last)[0] if last.type == "expression_statement" else last, place)
                if is_value
                else ()
            )
        elif inner and node.type == "expression_statement" and inner.type in _DROPPED and not self.is_left_alone(inner):
            yield Edit("dropped", node, f"if false {{ {text(node)} }}", watched=inner)

    def early_return(self, body: Node) -> str:
        is_result = re.match(r"[\w:]*Result\b", text(field(body.parent, "return_type")))
        return f" if true {{ return {'Ok(Default::default())' if is_result else 'Default::default()'}; }}"

    def is_test_code(self, around: Sequence[Node]) -> bool:
        return not self._test_code.isdisjoint(around)

    def name_of(self, node: Node) -> str:
        if node.type == "impl_item":
            return text(field(node, "type")).partition("<")[0]
        return super().name_of(node) if node.type in ("function_item", "const_item", "static_item") else ""

    def is_left_alone(self, node: Node) -> bool:
        return node in self._test_code or super().is_left_alone(node)

    def assertions(self, body: Node) -> list[str]:
        return [*super().assertions(body), *(["should_panic"] if self._should_panic(body) else [])]

    def strength(self, body: Node) -> Strength:
        return "exact" if self._should_panic(body) else super().strength(body)

    def runs_only_by_name(self, function: Node) -> bool:
        outer, before = function.parent and function.parent.parent, function.prev_named_sibling
        has_attribute = before is not None and before.type == "attribute_item"
        return function.type == "function_item" and not has_attribute and (outer is None or outer.type == "mod_item")

    def _should_panic(self, body: Node) -> bool:
        node = body.parent
        while node and (node := node.prev_named_sibling) and node.type == "attribute_item":
            if "should_panic" in text(node):
                return True
        return False

    def can_hold_marks(self, node: Node) -> bool:
        # What the compiler evaluates cannot write to a file.
        modifiers = (text(child) for child in node.children if child.type == "function_modifiers")
        return node.type not in ("const_item", "static_item") and not any("const" in each for each in modifiers)

    def recorder(self) -> list[tuple[int, str]]:
        # What speaks of the whole file has to stay first.
        first = next(each for each in self.root.children if not text(each).startswith(("#!", "//!", "/*!", "// ")))
        return [(first.start_byte, _RECORDER)]

    def _returned(self, value: Node, place: Site) -> Iterator[Edit]:
        name = text(field(place.function, "return_type"))
        changed = next((form for pattern, form in _BY_TYPE.items() if re.fullmatch(pattern, name)), None)
        if self.literal(value) is not None:
            yield from self.changed_value("return", value, {})
        elif changed and "impl " not in name and text(value) != "None":
            yield Edit("return", value, f"{{ let value: {name} = {text(value)}; {changed} }}")
