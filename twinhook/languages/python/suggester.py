"""Python's suggestions and marks."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from twinhook.languages.defect import BOOLEAN, SEVERAL_TYPES, Mark
from twinhook.languages.python.grammar import is_prose
from twinhook.languages.self_contained import Vocabulary
from twinhook.languages.suggester import HITS, Edit, Site, Suggester
from twinhook.languages.syntax import field, parts, text

_SCALARS: dict[tuple[str, ...], str] = {BOOLEAN: "not @", ("number",): "@ + 1"}
_VALUES = _SCALARS | {("string",): "@[::-1]", ("list",): "@[1:]", ("dict",): "{}", ("set",): "set()"}
_RESULTS = _VALUES | {SEVERAL_TYPES: "None"}
_NEVER_IN_TESTS = re.compile(r"TYPE_CHECKING|__name__ ==|sys\.(version_info|platform)|os\.name")
_HARMLESS = r"(pytest|unittest(\.mock)?|mock|math|re|json|decimal|datetime|collections|itertools|typing|dataclasses)"

# It takes all that it needs as it is defined, because tests patch modules and a file may hide a builtin.
_RECORDER = """\
def _twinhook_reach(mark, value, hits={}, builtins=dict(__import__("builtins").__dict__),
                    file=__import__("io").FileIO, caller=__import__("sys")._getframe):
    kind = builtins["type"](value).__name__
    kind = "number" if kind in ("int", "float") else ("true" if value else "false") if kind == "bool" else (
        {"str": "string", "bytes": "string", "tuple": "list"}.get(kind, kind)
        if kind in ("str", "bytes", "list", "tuple", "dict", "set") and value else "other")
    count = hits[mark, kind] = hits.get((mark, kind), 0) + 1
    if count <= HITS or count % HITS == 0:
        frame = caller()
        while frame and not (frame.f_code.co_name == "<module>" and frame.f_globals.get("__name__") != "__main__"):
            frame = frame.f_back
        try:
            with file(TRACE, "a") as trace:
                trace.write(b"" if frame else ("FILE %d %s\\n" % (mark, kind)).encode())
        except builtins["OSError"]:
            pass
    return value
"""


class PythonSuggester(Suggester):
    """Derives small defects from Python."""

    functions = ("function_definition", "lambda")
    open_loops = ("while_statement",)
    left_alone = (
        *("raise_statement", "assert_statement", "decorator", "type", "case_pattern", "string", "concatenated_string"),
        *("import_statement", "import_from_statement", "type_alias_statement", "parameters"),
    )
    calls = ("call",)
    operations = ("comparison_operator", "binary_operator", "boolean_operator")
    numbers = ("integer", "float")
    strings = ("string",)
    not_values = ("subscript", "while_statement", "unary_operator")
    booleans = ("True", "False")
    sees_values = True
    skips_loading = True
    marks = {  # noqa: RUF012
        "value": ("_twinhook_reach({mark}, (", "))"),
        "condition": (" _twinhook_reach({mark}, not not (", "))"),
        "statement": ("_twinhook_reach({mark}, None)", ""),
    }
    vocabulary = Vocabulary(
        names=r"self\.(assert\w+|fail)|\w+Error|Exception|abs|all|any|bool|callable|dict|enumerate|float|int"
        r"|isinstance|len|list|max|min|object|print|range|repr|reversed|round|set|sorted|str|sum|tuple|type|zip",
        imports=rf"import {_HARMLESS}( as \w+)?|from {_HARMLESS} import (?![^*]*(\*|\bpatch\b))[\s\S]*",
        declarations={"assignment": "left", "for_statement": "left", "for_in_clause": "left", "as_pattern": "alias"}
        | {"function_definition": "name", "class_definition": "name", "parameters": "", "lambda_parameters": ""},
        members={"attribute": "attribute", "keyword_argument": "name"},
    )

    def condition(self, node: Node) -> Node | None:
        if node.type in ("if_statement", "elif_clause"):
            return field(node, "condition")
        if node.type == "conditional_expression":
            return parts(node)[1]
        return parts(node)[0] if node.type == "if_clause" else None

    def forced(self, condition: Node, value: bool) -> str:
        if ":=" in text(condition):  # The name that it assigns is still needed.
            return f"({text(condition)}) {'or True' if value else 'and False'}"
        is_attached = self.data[condition.start_byte - 1 : condition.start_byte].isalpha()
        return f" {value} " if is_attached else str(value)

    def own_edits(self, node: Node, place: Site) -> Iterator[Edit]:
        inner = next(iter(parts(node)), None)
        if node.type in ("return_statement", "yield") and inner and not text(node).startswith("yield from"):
            yield from self.changed_value("return", inner, _RESULTS)
        elif node.type == "binary_operator" and text(field(node, "operator")) == "*":
            yield from self._repeated_once_more(node)
        elif node.type in ("keyword_argument", "pair"):
            yield from self._changed(field(node, "value"), _SCALARS)
        elif node.type == "assignment":
            yield from self._changed(field(node, "right"), _VALUES)
        elif node.type == "expression_statement" and inner and place.function and self._can_drop(inner, place):
            yield Edit("dropped", node, "pass", watched=field(inner, "right") or inner)

    def name_of(self, node: Node) -> str:
        return text(field(node, "left")) if node.type == "assignment" else super().name_of(node)

    def is_left_alone(self, node: Node) -> bool:
        is_guard = node.type == "if_statement" and _NEVER_IN_TESTS.search(text(field(node, "condition")))
        return bool(is_guard) or super().is_left_alone(node)

    def helpers(self) -> list[Node]:
        # A decorated function may be a fixture, whose arguments come from anywhere.
        return [each for each in super().helpers() if each.type != "decorated_definition"]

    def is_benchmark(self, body: Node) -> bool:
        """pytest-benchmark and pytest-codspeed both time a test through this fixture."""
        return any(re.match(r"benchmark\b", text(each)) for each in parts(field(body.parent, "parameters")))

    def start_of(self, body: Node) -> Mark:
        return Mark(body.start_byte, body.start_byte, "statement")

    def spelled(self, mark: Mark) -> tuple[str, str]:
        before, after = self.marks[mark.form]
        if mark.form != "statement":
            return f" {before}", after  # As in `return(1)`, a keyword may stand directly before it.
        lead = self.data[self.data.rfind(b"\n", 0, mark.start) + 1 : mark.start]
        return before + (f"\n{lead.decode()}" if lead.isspace() else "; "), after

    def value_mark(self, node: Node) -> Mark:
        starts_statement = node.parent is not None and node.parent.type == "expression_statement"
        # A space before it would be indentation there.
        return self.start_of(node) if starts_statement else super().value_mark(node)

    def recorder(self, file: int, marks: int, trace: str) -> list[tuple[int, str]]:
        code = (each for each in parts(self.root) if not is_prose(each) and each.type != "future_import_statement")
        own = _RECORDER.replace("FILE", str(file)).replace("HITS", str(HITS)).replace("TRACE", ascii(trace))
        return [(next(code).start_byte, own)]

    def _changed(self, value: Node | None, forms: dict[tuple[str, ...], str]) -> Iterator[Edit]:
        if value and value.type not in ("assignment", "yield"):
            yield from self.changed_value("value", value, forms)

    def _repeated_once_more(self, product: Node) -> Iterator[Edit]:
        """In `items * count`, another operator would only crash, so the count is moved."""
        count = field(product, "right")
        if count and count.type in ("identifier", "attribute", "call"):
            yield Edit("operator", count, f"({text(count)} + 1)", ("list", "string"), product)

    def _can_drop(self, expression: Node, place: Site) -> bool:
        """Leave out what later code cannot do without, such as a name's first value."""
        if self.is_left_alone(expression) or text(expression).startswith("super()"):
            return False
        if expression.type == "await":
            return self._can_drop(parts(expression)[0], place)
        target, value = field(expression, "left"), field(expression, "right")
        if expression.type != "assignment" or target is None or value is None:
            return expression.type in ("call", "augmented_assignment")
        if target.type == "identifier":
            return re.search(rf"(?<![\w.]){text(target)}\b(?!=)", text(value)) is not None
        is_first = text(field(place.function, "name")) == "__init__"
        return target.type in ("attribute", "subscript") and value.type != "assignment" and not is_first
