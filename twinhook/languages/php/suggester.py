"""PHP's suggestions and marks."""

from collections.abc import Iterator

from tree_sitter import Node

from twinhook.languages.assertions import OPERAND, AssertionSyntax, Strength
from twinhook.languages.defect import BOOLEAN
from twinhook.languages.feared import FearedSyntax
from twinhook.languages.marks import in_single_quotes
from twinhook.languages.outliner import head_of
from twinhook.languages.self_contained import Vocabulary
from twinhook.languages.suggester import Edit, Site, Suggester
from twinhook.languages.syntax import field, parts, text

_VALUES: dict[tuple[str, ...], str] = {
    BOOLEAN: "!@",
    ("number",): "@ + 1",
    ("string",): "@ . 'x'",
    ("list",): "\\array_slice(@, 1)",
}
_CALLS = ("function_call_expression", "member_call_expression", "scoped_call_expression")


def _once(name: str, definition: str) -> str:
    """Spell a function on one line, so that no line moves. Other files of its namespace may have defined it."""
    return f" if (!\\function_exists(__NAMESPACE__ . '\\\\{name}')) {{ {' '.join(definition.split())} }} "


_RECORDER = _once(
    "twinhook_reach_FILE",
    r"""
    function twinhook_reach_FILE($mark, $value) {
        $kind = \is_bool($value) ? ($value ? 'true' : 'false') : (\is_int($value) || \is_float($value) ? 'number'
            : (\is_string($value) ? 'string' : (\is_array($value) && $value ? 'list' : 'other')));
        if ($mark < STARTS) { $GLOBALS['twinhook_hits'] = []; }
        $key = "FILE $mark $kind";
        $count = $GLOBALS['twinhook_hits'][$key] = ($GLOBALS['twinhook_hits'][$key] ?? 0) + 1;
        if (!($count & ($count - 1))) { @\file_put_contents(TRACE, "$key 0\n", 8); }
        return $value;
    }
    """,
)
_WRONG = _once(
    "twinhook_wrong",
    r"""
    function twinhook_wrong($value, $depth = 0) {
        if ($depth > 4) { return $value; }
        if (\is_bool($value)) { return !$value; }
        if (\is_int($value) || \is_float($value)) { return $value + 1; }
        if (\is_string($value)) { return \str_rot13($value) . 'x'; }
        if (!\is_array($value)) { return $value; }
        foreach ($value as $key => $part) { $value[$key] = twinhook_wrong($part, $depth + 1); }
        return $value ?: ['x'];
    }
    """,
)


class PhpSuggester(Suggester):
    """Derives small defects from PHP."""

    functions = ("function_definition", "method_declaration", "anonymous_function", "arrow_function")
    blocks = ("compound_statement",)
    open_loops = ("while_statement", "do_statement", "for_statement")
    left_alone = (
        *("throw_expression", "attribute_list", "formal_parameters", "declare_statement", "string", "encapsed_string"),
        *("heredoc", "static_variable_declaration", "require_once_expression", "require_expression"),
    )
    calls = _CALLS
    operations = ("binary_expression",)
    numbers = ("integer", "float")
    strings = ("string", "encapsed_string")
    not_values = ("subscript_expression", "case_statement", "unary_op_expression", "parenthesized_expression")
    sees_values = True
    notes_load = True
    marks = {  # noqa: RUF012
        "value": (" twinhook_reach_{file}({mark}, (", "))"),
        "condition": (" twinhook_reach_{file}({mark}, !!(", "))"),
        "statement": (" twinhook_reach_{file}({mark}, null); ", ""),
    }
    vocabulary = Vocabulary(
        names=r"this|self|static|assert\w+|count|strlen",
        imports=r"(?!)",
        declarations={"assignment_expression": "left"},
        members={},
    )
    feared_syntax = FearedSyntax(
        ("object", "name"), ("string", "encapsed_string"), ("attribute_group",), calls=("member_call_expression",)
    )
    assertion_syntax = AssertionSyntax(
        forms={
            **dict.fromkeys(_CALLS, r"(?:[\w$>:\\-]|\(.*\))*?\b(?:assert\w*|expect\w*|fail|should\w+)\("),
            "throw_expression": "",
        },
        loose=rf"(?:\$this->|self::|static::)?assert(?:(?:NotNull|Is(?:Int|String|Array|Bool|Float))\({OPERAND}"
        rf"|True\(true|GreaterThanOrEqual\(0, {OPERAND}|(?:Same|Equals)\((?P<one>{OPERAND}), (?P=one))\)",
    )
    returns = ("return_statement",)
    wrong_function = _WRONG
    throws = {"throw_expression": "null"}  # noqa: RUF012

    def condition(self, node: Node) -> Node | None:
        condition = field(node, "condition")
        if node.type in ("if_statement", "else_if_clause"):
            return next(iter(parts(condition)), None)
        # In `a ?: b` the condition is the value too.
        return condition if node.type == "conditional_expression" and field(node, "body") else None

    def own_edits(self, node: Node, place: Site) -> Iterator[Edit]:
        inner = next(iter(parts(node)), None)
        if inner and node.type == "return_statement":
            yield from self.changed_value("return", inner, _VALUES)
        elif node.type == "assignment_expression" and (value := field(node, "right")):
            yield from self.changed_value("value", value, _VALUES)
        elif inner and node.type == "expression_statement" and place.function and self._can_drop(inner):
            yield Edit("dropped", node, ";", watched=inner)

    def early_return(self, body: Node) -> str:
        name = text(field(body.parent, "return_type"))
        empty = {"": "", "void": "", "bool": "false", "int": "0", "float": "0.0", "string": "''", "array": "[]"}
        return f" return {empty.get(name, 'null')};"

    def can_hold_marks(self, node: Node) -> bool:
        """A function that returns a reference must return a variable."""
        return node.type not in self.functions or "function &" not in head_of(node)

    def strength(self, body: Node) -> Strength:
        is_declared = body.parent is not None and "@expectedException" in text(body.parent.prev_named_sibling)
        return "exact" if is_declared else super().strength(body)

    def recorder(self) -> list[tuple[int, str]]:
        return [(self.place_for_helpers(), f"{_RECORDER}twinhook_reach_FILE(MARKS, null); ")]

    def place_for_helpers(self) -> int:
        """Go past what has to come first, into the file's namespace."""
        at = 0
        for node in parts(self.root):
            if node.type not in ("php_tag", "declare_statement", "namespace_definition") and at:
                break
            if body := field(node, "body"):
                return body.start_byte + 1
            at = node.end_byte if node.type != "text" else 0
        return at

    def quoted(self, path: str) -> str:
        return in_single_quotes(path)

    def _can_drop(self, expression: Node) -> bool:
        is_first_value = expression.type == "assignment_expression" and "->" not in text(field(expression, "left"))
        has_effect = expression.type in (*_CALLS, "assignment_expression", "augmented_assignment_expression")
        return has_effect and not is_first_value and not self.is_left_alone(expression)
