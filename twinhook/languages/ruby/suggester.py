"""Ruby's suggestions and marks."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from twinhook.languages.assertions import OPERAND, AssertionSyntax
from twinhook.languages.defect import BOOLEAN, Mark
from twinhook.languages.feared import FearedSyntax
from twinhook.languages.marks import in_single_quotes
from twinhook.languages.self_contained import Vocabulary
from twinhook.languages.suggester import Edit, Site, Suggester
from twinhook.languages.syntax import field, parts, text

_VALUES: dict[tuple[str, ...], str] = {
    BOOLEAN: "!@",
    ("number",): "@ + 1",
    ("string",): "@.reverse",
    ("list",): "@.drop(1)",
}
_BRANCHES = ("if", "unless", "elsif", "if_modifier", "unless_modifier", "conditional")
_PASS_THEIR_LAST_ON = ("body_statement", "then", "else", "if", "unless", "elsif", "case", "when", "begin")
_EXPRESSIONS = re.compile(
    "call|binary|unary|identifier|constant|instance_variable|string|integer|float|true|false|hash|array|conditional"
    "|element_reference"
)
_LEAVES = re.compile(r"\b(return|next|break|redo|retry)\b|<<[~-]")


def _on_one_line(code: str) -> str:
    """No line of the file moves then, and runners name tests by their lines."""
    return "; ".join(line.strip() for line in code.strip().splitlines()) + "; "


# Each file opens the trace as it loads, because tests stub `File`.
_RECORDER = _on_one_line("""
    $twinhook_hits ||= {}
    $twinhook_trace ||= ::File.open(TRACE, "a").tap { |file| file.sync = true }
    $twinhook_reach_FILE = lambda do |mark, value|
      kinds = { true => "true", false => "false", ::Numeric => "number", ::String => "string", ::Array => "list" }
      kind = (kinds.find { |type, _| type === value } || [nil, "other"])[1]
      $twinhook_hits.clear if mark < STARTS
      count = $twinhook_hits[[FILE, mark, kind]] = ($twinhook_hits[[FILE, mark, kind]] || 0) + 1
      $twinhook_trace.write("FILE #{mark} #{kind} #{$$}\\n") if (count & (count - 1)) == 0
      value
    end
    $twinhook_reach_FILE.(MARKS, nil)
""")
_WRONG = _on_one_line("""
    ::Kernel.module_eval do
      def twinhook_wrong(value, depth = 0)
        case depth > 4 ? self : value
        when nil then "x"
        when true, false then !value
        when ::Numeric then value + 1
        when ::String then value.tr("a-zA-Z0-9", "b-zaB-ZA1-90") + "x"
        when ::Symbol then :"#{value}x"
        when ::Array then value.map { |part| twinhook_wrong(part, depth + 1) } + (value.empty? ? ["x"] : [value[0]])
        when ::Hash then value.transform_values { |part| twinhook_wrong(part, depth + 1) }
        else value
        end
      end
    end unless ::Kernel.method_defined?(:twinhook_wrong)
""")


class RubySuggester(Suggester):
    """Derives small defects from Ruby."""

    functions = ("method", "singleton_method", "do_block", "block")
    blocks = ("body_statement",)
    open_loops = ("while", "until", "while_modifier", "until_modifier")
    left_alone = ("method_parameters", "string", "heredoc_body", "regex", "in_clause", "pattern")
    calls = ("call",)
    operations = ("binary",)
    numbers = ("integer", "float")
    strings = ("string",)
    not_values = ("element_reference", "unary", "range", "call")
    sees_values = True
    notes_load = True
    marks = {  # noqa: RUF012
        "value": (" $twinhook_reach_{file}.({mark}, (", "))"),
        "condition": (" $twinhook_reach_{file}.({mark}, !!(", "))"),
        "statement": ("$twinhook_reach_{file}.({mark}, nil); ", ""),
    }
    vocabulary = Vocabulary(
        names=r"(assert|refute)\w*|expect|to|not_to|eq|be\w*|size|length",
        imports=r"(?!)",
        declarations={"assignment": "left"},
        members={},
    )
    feared_syntax = FearedSyntax(("receiver", "method"), ("string",), calls=("call",))
    assertion_syntax = AssertionSyntax(
        forms={"call": r"(?:assert|refute|flunk|raise\b|expect|is_expected|should|.*\.(?:must_|wont_|should|verify))"},
        loose=rf"refute_nil[ (]{OPERAND}\)?|assert[ (]true\)?|assert_equal[ (](?P<one>{OPERAND}), (?P=one)\)?"
        rf"|assert_(?:kind|instance)_of[ (](?:Integer|Numeric|String|Array|Hash), {OPERAND}\)?"
        rf"|expect\({OPERAND}\)\.(?:(?:not_to|to_not) be_nil|to be >= 0|to be_an?\((?:Integer|String|Array|Hash)\))",
        truthy=r"assert[ (]\w+(?:\([^()]*\))?\)?|expect\(\w+(?:\([^()]*\))?\)\.to be_truthy",
    )
    wrong_function = _WRONG
    throws = {"call": "nil"}  # noqa: RUF012

    def condition(self, node: Node) -> Node | None:
        condition = field(node, "condition") if node.type in _BRANCHES else None
        return condition if condition and not _LEAVES.search(text(condition)) else None

    def own_edits(self, node: Node, place: Site) -> Iterator[Edit]:
        if value := self.result_of(node):
            yield from self.changed_value("return", value, _VALUES)
        if node.type == "assignment" and _is_expression(value := field(node, "right")) and value:
            yield from self.changed_value("value", value, _VALUES)
        is_statement = node.parent is not None and node.parent.type in ("body_statement", "block_body", "then", "else")
        has_effect = node.type in ("call", "operator_assignment") and not _LEAVES.search(text(node))
        # A call outside any method may set a guard up, as `before_action :authenticate` does.
        is_worth_it = place.function or text(node).startswith("before_action")
        if is_statement and has_effect and is_worth_it and not field(node, "block"):
            yield Edit("dropped", node, "nil")

    def result_of(self, node: Node) -> Node | None:
        if node.type == "return":
            values = parts(next(iter(parts(node)), None))
            return values[0] if len(values) == 1 and _is_expression(values[0]) else None
        return node if _is_expression(node) and _is_last(node) else None

    def is_left_alone(self, node: Node) -> bool:
        return super().is_left_alone(node) or _raises(node) or (node.type == "unary" and "defined?" in text(node))

    def without_throw(self, node: Node) -> str | None:
        return "nil" if _raises(node) else None

    def value_mark(self, node: Node) -> Mark:
        """What raises has no value, so its mark has to run first."""
        return Mark(node.start_byte, node.end_byte, "statement" if _raises(node) else "value")

    def spelled(self, mark: Mark) -> tuple[str, str]:
        before, after = self.marks[mark.form]
        return (f"({before}", ")") if mark.form == "statement" and mark.end > mark.start else (before, after)

    def start_of(self, body: Node) -> Mark:
        return Mark(body.start_byte, body.start_byte, "statement")

    def named_functions(self) -> Iterator[tuple[str, Node]]:
        return (each for each in super().named_functions() if text(each[1].parent).startswith("def"))

    def early_return(self, body: Node) -> str:
        return "return nil if 1 == 1; "

    def recorder(self) -> list[tuple[int, str]]:
        return [(self.place_for_helpers(), _RECORDER)]

    def place_for_helpers(self) -> int:
        return parts(self.root)[0].start_byte

    def quoted(self, path: str) -> str:
        return in_single_quotes(path)


def _raises(node: Node) -> bool:
    return node.type == "call" and re.match(r"(raise|fail)\b", text(node)) is not None


def _is_expression(node: Node | None) -> bool:
    return (
        node is not None
        and bool(_EXPRESSIONS.fullmatch(node.type))
        and not (_LEAVES.search(text(node)) or _raises(node))
    )


def _is_last(node: Node) -> bool:
    """Say whether a method ends with this node, and so returns its value."""
    while (outer := node.parent) and outer.type in _PASS_THEIR_LAST_ON:
        is_branch = node.type in _PASS_THEIR_LAST_ON and outer.type not in ("body_statement", "then", "else", "begin")
        if not (is_branch or (node == parts(outer)[-1] and node != field(outer, "condition"))):
            return False
        node = outer
    return outer is not None and outer.type in ("method", "singleton_method") and node == field(outer, "body")
