"""Python's suggestions and marks."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from twinhook.languages.assertions import IN_BRACKETS, OPERAND, AssertionSyntax
from twinhook.languages.defect import BOOLEAN, SEVERAL_TYPES, Mark
from twinhook.languages.feared import FearedSyntax
from twinhook.languages.marks import FRESH_RUNS
from twinhook.languages.python.grammar import is_prose
from twinhook.languages.self_contained import Vocabulary
from twinhook.languages.suggester import Edit, Site, Suggester
from twinhook.languages.syntax import field, parts, text

_SCALARS: dict[tuple[str, ...], str] = {BOOLEAN: "not @", ("number",): "@ + 1"}
_VALUES = _SCALARS | {("string",): "@[::-1]", ("list",): "@[1:]", ("dict",): "{}", ("set",): "set()"}
_RESULTS = _VALUES | {SEVERAL_TYPES: "None"}
_NEVER_IN_TESTS = re.compile(r"TYPE_CHECKING|__name__ ==|sys\.(version_info|platform)|os\.name")
_HARMLESS = r"(pytest|unittest(\.mock)?|mock|math|re|json|decimal|datetime|collections|itertools|typing|dataclasses)"

# It takes all that it needs as it is defined, because tests patch modules and a file may hide a builtin.
_RECORDER = """\
def _twinhook_reach(mark, value, builtins=dict(__import__("builtins").__dict__), lane=__import__("os").getpid,
                    hits=__import__("sys").__dict__.setdefault("_twinhook_hits", {}),
                    kinds={__import__("builtins").id(each.__class__): kind for each, kind in (
                        (0, "number"), (0.0, "number"), (True, "bool"), ("", "string"), (b"", "string"),
                        ((), "list"), ([], "list"), ({}, "dict"), ({0}, "set"))},
                    files=__import__("sys").__dict__.setdefault("_twinhook_files", []),
                    file=__import__("io").FileIO, caller=__import__("sys")._getframe):
    kind = kinds.get(builtins["id"](builtins["type"](value)))
    kind = ("true" if value else "false") if kind == "bool" else kind if kind == "number" or kind and value else "other"
    if mark < STARTS:
        runs = hits.get("runs", 0) + 1 if hits.get("test") == (FILE, mark) else 0
        if runs < FRESH_RUNS:
            hits.clear()
        hits["runs"], hits["test"], hits[FILE, mark, kind] = runs, (FILE, mark), 0
    outer = caller(1).f_back
    is_given = outer and mark >= STARTS and "test" in outer.f_code.co_filename.replace("\\\\", "/").rpartition("/")[2]
    for kind in (kind, "given") if is_given else (kind,):
        count = hits[FILE, mark, kind] = hits.get((FILE, mark, kind), 0) + 1
        if count & (count - 1):
            continue
        frame = caller()
        while frame and frame.f_code.co_name not in ("_load_unlocked", "exec_module"):
            frame = frame.f_back
        try:
            if not files:
                files.append(file(TRACE, "a"))
            if not (frame and kind == "given"):
                files[0].write(("FILE %d %s %s\\n" % (mark, kind, "loading" if frame else lane())).encode())
        except builtins["OSError"]:
            files.clear()
    return value
_twinhook_reach(MARKS, None)
""".replace("FRESH_RUNS", str(FRESH_RUNS))

_WRONG = """\
def twinhook_wrong(value, depth=0, only_for_tests=False):
    from builtins import Exception, bool, bytes, chr, dict, isinstance, len, list, map, ord, set, str, tuple, type, vars
    import collections.abc, contextlib, copy, datetime, enum, functools, inspect, json, numbers, pathlib, sys
    if only_for_tests and "test" not in sys._getframe(2).f_code.co_filename.replace("\\\\", "/").rpartition("/")[2]:
        return value
    def inner(part):
        return twinhook_wrong(part, depth + 1)
    kind = type(value)
    if depth > 4 or isinstance(value, type):
        return value
    if value is None:
        return "x"
    if kind is bool:
        return not value
    if inspect.isfunction(value) and not depth:
        return functools.wraps(value)(lambda *given, **named: twinhook_wrong(value(*given, **named)))
    if isinstance(value, enum.Enum):
        return [*(each for each in kind if each is not value), value][0]
    if isinstance(value, numbers.Number):
        return value + 1
    if kind is str and only_for_tests and value.lstrip()[:1] in ("[", "{"):
        with contextlib.suppress(Exception):
            return json.dumps(twinhook_wrong(json.loads(value), -4))
    if kind is str:
        return "".join(chr(ord(each) ^ 1) if each.isalnum() else each for each in value) + "x"
    if kind is bytes:
        return inner(value.decode("latin-1")).encode("latin-1")
    if isinstance(value, pathlib.PurePath):
        return value / "x"
    if isinstance(value, (datetime.date, datetime.timedelta)):
        return value + datetime.timedelta(days=1, hours=1)
    if isinstance(value, tuple):
        return kind(*map(inner, value)) if "_fields" in vars(kind) else tuple(map(inner, value or [None]))
    if kind in (list, set):
        return kind([*map(inner, value), inner(inner([*value, None][0]))])
    if isinstance(value, dict):
        return {key: inner(part) for key, part in (value or {"x": None}).items()}
    if isinstance(value, collections.abc.Iterator) and kind.__module__ in ("builtins", "itertools"):
        return (inner(part) for part in value)
    try:
        other = copy.copy(value)
        if other is not value and len(vars(value)) < 50:
            vars(other).update({key: inner(part) for key, part in vars(value).items() if key[:1] != "_"})
        return other
    except Exception:
        return value
"""
_TYPE = r"\(?(?:(?:object|int|float|str|bytes|bool|list|tuple|dict|set)(?:, | \| )?)+\)?"
_TEXT = r"""f?["'][^"']*["']"""
_PLAIN = rf"(?:[^()[\]{{}}]|{IN_BRACKETS})+"
# A text, a tuple, a generator and a mock's misspelled check are true whatever they hold.
_ALWAYS_TRUE = rf"True|1|{_TEXT}|\({_PLAIN}(?:, {_TEXT}| for {_PLAIN})\)|[\w.]+\.called_\w+{IN_BRACKETS}"
_LOOSE = (
    rf"assert (?:{_ALWAYS_TRUE}|{OPERAND} (?:is not None|!= None|>= 0(?:\.0)?|> -1)|(?:0 <=|'' in|\"\" in) {OPERAND}"
    rf"|(?P<one>{OPERAND}) (?:==|is) (?P=one)|(?:hasattr|callable)\({OPERAND}\)|isinstance\({OPERAND}, {_TYPE}\)"
    rf"|type\({OPERAND}\) (?:is|==|in) {_TYPE}|{OPERAND} in [(\[]True, False[)\]])"
    rf"|self\.assert(?:IsNotNone\({OPERAND}|(?:IsNot|NotEqual)\({OPERAND}, None|IsInstance\({OPERAND}, {_TYPE}"
    rf"|GreaterEqual\({OPERAND}, 0|Equal\((?P<same>{OPERAND}), (?P=same))(?:, (?:msg=)?{_TEXT})?\)"
)


class PythonSuggester(Suggester):
    """Derives small defects from Python."""

    functions = ("function_definition", "lambda")
    blocks = ("block",)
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
    notes_load = True
    tells_loading = True
    marks = {  # noqa: RUF012
        "value": ("_twinhook_reach({mark}, (", "))"),
        "condition": ("_twinhook_reach({mark}, not not (", "))"),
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
    feared_syntax = FearedSyntax(
        method=("object", "attribute"),
        strings=("string",),
        decorators=("decorator",),
        waiting="await",
        held_block="with_statement",
        settings=("keyword_argument", "assignment"),
    )
    assertion_syntax = AssertionSyntax(
        forms={
            "assert_statement": "",
            "raise_statement": "",
            "call": r"(?i)(?:[\w.]|\(.*\)\.)*"
            r"(?:(?<![a-z])(?:assert|expect)\w*|raises|warns|fail|snapshot\w*|(?:_regression|\bcheck)\.\w+"
            r"|match_lines|raise_for_status|check_call|check_output)\(|.*\bcheck=True",
        },
        loose=_LOOSE,
        of_condition=r"assert (.*)|self\.assertTrue\((.*)\)",
        plainest="assert %s",
        truthy=r"assert (?!any\(|all\(|isinstance\(|issubclass\()\w+(?:\([^()]*\))?",
    )
    returns = ("return_statement", "yield")
    wrong_function = _WRONG
    only_for_tests = "only_for_tests=True"
    throws = {"raise_statement": "return"}  # noqa: RUF012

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

    def early_return(self, body: Node) -> str:
        mark = self.first_statement(body)
        assert mark
        return "return" + self._before_statement(mark)

    def name_of(self, node: Node) -> str:
        return text(field(node, "left")) if node.type == "assignment" else super().name_of(node)

    def is_left_alone(self, node: Node) -> bool:
        is_guard = node.type == "if_statement" and _NEVER_IN_TESTS.search(text(field(node, "condition")))
        return bool(is_guard) or super().is_left_alone(node)

    def helpers(self) -> list[Node]:
        # A decorated function may be a fixture, whose arguments come from anywhere.
        return [each for each in parts(self.root) if each.type != "decorated_definition"]

    def is_benchmark(self, body: Node) -> bool:
        """pytest-benchmark and pytest-codspeed both time a test through this fixture."""
        return any(re.match(r"benchmark\b", text(each)) for each in parts(field(body.parent, "parameters")))

    def is_about_types(self, body: Node) -> bool:
        return re.search(r"\b(assert|reveal)_type\(", text(body)) is not None

    def start_of(self, body: Node) -> Mark:
        return Mark(body.start_byte, body.start_byte, "statement")

    def spelled(self, mark: Mark) -> tuple[str, str]:
        before, after = self.marks[mark.form]
        if mark.form != "statement":
            # As in `return(1)`, a keyword may stand directly before it. At a line's start, a space would indent.
            return ("" if self.data[mark.start - 1 : mark.start].isspace() else " ") + before, after
        return before + self._before_statement(mark), after

    def _before_statement(self, mark: Mark) -> str:
        """Give what has to stand between a new statement and the one at this mark."""
        lead = self.data[self.data.rfind(b"\n", 0, mark.start) + 1 : mark.start]
        return f"\n{lead.decode()}" if lead.isspace() else "; "

    def value_mark(self, node: Node) -> Mark | None:
        while node.type == "assignment" and (value := field(node, "right")):  # In `a = b = c`, only `c` is a value.
            node = value
        starts_statement = node.type == "raise_statement" or (
            node.parent and node.parent.type == "expression_statement"
        )
        # Not every statement has a value, and one that is dropped needs none.
        return self.start_of(node) if starts_statement else super().value_mark(node)

    def first_statement(self, body: Node) -> Mark | None:
        first = next((each for each in parts(body) if not text(each).lstrip("rRuU").startswith(("'", '"'))), None)
        return self.start_of(first) if first else None

    def runs_only_by_name(self, function: Node) -> bool:
        outer = function.parent.parent if function.parent and function.parent.type == "block" else None
        return function.type == "function_definition" and outer is not None and outer.type == "function_definition"

    def result_of(self, node: Node) -> Node | None:
        return None if text(node).startswith("yield from") else super().result_of(node)

    def recorder(self) -> list[tuple[int, str]]:
        return [(self.place_for_helpers(), _RECORDER)]

    def quoted(self, path: str) -> str:
        return ascii(path)  # The file may declare any encoding.

    def place_for_helpers(self) -> int:
        code = (each for each in parts(self.root) if not is_prose(each) and each.type != "future_import_statement")
        return next(code).start_byte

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
