"""The suggestions and marks of JavaScript and TypeScript."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property

from tree_sitter import Node

from twinhook.languages.assertions import OPERAND, AssertionSyntax
from twinhook.languages.defect import BOOLEAN, Defect, Mark
from twinhook.languages.feared import FearedSyntax
from twinhook.languages.javascript import SCRIPT_BLOCK
from twinhook.languages.marks import FRESH_RUNS
from twinhook.languages.self_contained import Vocabulary
from twinhook.languages.suggester import Edit, Site, Suggester
from twinhook.languages.syntax import field, parts, text, walk

_SCALARS: dict[tuple[str, ...], str] = {BOOLEAN: "!@", ("number",): "@ + 1"}
_VALUES = _SCALARS | {("string",): '@.split("").reverse().join("")', ("list",): "@.slice(1)"}
_DROPPED = ("call_expression", "augmented_assignment_expression", "assignment_expression", "update_expression")
_HARMLESS = r"""["'](node:test|(node:)?assert(/strict)?|vitest|@jest/globals|chai)["']"""

# A declared function can be called before its line, and getBuiltinModule works in both kinds of module.
_RECORDER = """
;function twinhookReach(mark, value) {
  const type = typeof value;
  const kind = type === "boolean" ? `${value}` : type === "number" ? type
    : type === "string" && value ? type : globalThis.Array.isArray(value) && value.length ? "list" : "other";
  const shared = globalThis.Symbol.for("twinhook.hits"), key = `FILE ${mark} ${kind}`;
  let hits = globalThis[shared] || {};
  if (mark < STARTS) {
    const runs = hits.test === key ? hits.runs + 1 : 0;
    hits = globalThis.Object.assign(runs < FRESH_RUNS ? {} : hits, { test: key, runs, [key]: 0 });
  }
  globalThis[shared] = hits;
  const count = (hits[key] = (hits[key] || 0) + 1);
  try {
    if (!(count & (count - 1))) {
      const builtin = globalThis.process.getBuiltinModule || require;
      builtin("fs").appendFileSync(TRACE, `${key} ${globalThis.process.pid}.${builtin("worker_threads").threadId}\\n`);
    }
  } catch (error) {}
  return value;
}
twinhookReach(MARKS);
""".replace("FRESH_RUNS", str(FRESH_RUNS))

_WRONG = """
;function twinhook_wrong(value, depth = 0) {
  const { Array, Date, Map, Object, Set, String } = globalThis;
  const inner = (part) => twinhook_wrong(part, depth + 1);
  const neighbour = (letter) => String.fromCharCode(letter.charCodeAt(0) ^ 1);
  const longer = (items) => [...items.map(inner), inner(inner(items[0]))];
  const apply = (target, self, given) => twinhook_wrong(target.apply(self, given));
  if (typeof value === "function" && !depth) return new globalThis.Proxy(value, { apply });
  if (depth > 4 || typeof value === "function" || typeof value === "symbol") return value;
  if (value === null || value === undefined) return "x";
  if (typeof value === "boolean") return !value;
  if (typeof value === "number" || typeof value === "bigint") return ++value;
  if (typeof value === "string") return value.replace(/\\w/g, neighbour) + "x";
  if (typeof value.then === "function") return value.then((later) => twinhook_wrong(later, depth));
  if (Array.isArray(value)) return longer(value);
  if (value instanceof Date) return new Date(+value + 90000000);
  if (value instanceof Set) return new Set(longer([...value]));
  if (value instanceof Map) return new Map([...value, ["x"]].map(([key, part]) => [key, inner(part)]));
  const keys = Object.keys(value), other = Object.create(Object.getPrototypeOf(value));
  const isPlain = Object.prototype.toString.call(value) === "[object Object]";
  if (!isPlain || value.$$typeof) return value;
  for (const key of keys.length ? keys : ["x"]) other[key] = key[0] === "_" ? value[key] : inner(value[key]);
  return other;
}
"""
_TYPE_CHECK = re.compile(r"@ts-expect-error|\bsatisfies\b")
_RUNE = re.compile(r"\$(state|derived|props|effect|bindable|inspect)\b")
_NOTHING = "(?:null|undefined)"
_LOOSE_MATCHER = (
    rf"toBeDefined\(\)|not\.toBe(?:Null|Undefined)\(\)|not\.to(?:Be|Equal)\({_NOTHING}\)|toBeGreaterThanOrEqual\(0\)"
    r"|toBeInstanceOf\((?:Object|Array)\)|toBeTypeOf\(\S+\)|toMatchObject\(\{\}\)|toContain\((?:''|\"\")\)"
    r"|toEqual\(expect\.(?:any(?:thing)?\(\w*\)|objectContaining\(\{\}\))\)"
    r"|(?:not\.)?to[A-Z]\w*"  # It is never called.
    rf"|to\.exist|(?:to\.not|not\.to)\.be\.{_NOTHING}|to\.be\.an?\(.(?:string|number|boolean|object|array|function).\)"
)
_LOOSE = (
    rf"expect(?:\.soft)?\((?:typeof .*|Array\.isArray\(.*|(?P<one>{OPERAND})\)\.to(?:Be|(?:Strict)?Equal)\((?P=one)\)"
    rf"|[^()]*\)|(?:{OPERAND}|\[.*\])\)(?:\.resolves)?\.(?:{_LOOSE_MATCHER}))"
    rf"|assert\.not(?:Strict)?Equal\({OPERAND}, {_NOTHING}(?:, [^()]*)?\)|assert\.\w*[eE]qual\(typeof .*"
    rf"|assert\.(?:exists|is(?:Defined|NotNull|String|Number|Boolean|Object|Array|Function))\({OPERAND}\)"
    rf"|assert\((?:true|typeof .*|Array\.isArray\({OPERAND}\)|{OPERAND} (?:!==? {_NOTHING}|>= 0))\)"
)


class JavaScriptSuggester(Suggester):
    """Derives small defects from JavaScript and TypeScript."""

    functions = (
        *("function_declaration", "function_expression", "arrow_function", "method_definition"),
        *("generator_function", "generator_function_declaration"),
    )
    open_loops = ("while_statement", "do_statement", "for_statement")
    left_alone = (
        *("throw_statement", "import_statement", "decorator", "string", "template_string", "enum_declaration"),
        *("type_annotation", "type_arguments", "type_parameters", "type_alias_declaration", "interface_declaration"),
        *("ambient_declaration", "literal_type", "formal_parameters"),
    )
    calls = ("call_expression",)
    operations = ("binary_expression",)
    numbers = ("number",)
    strings = ("string",)
    not_values = ("subscript_expression", "switch_case", "pair", "unary_expression", "parenthesized_expression")
    sees_values = True
    notes_load = True
    marks = {  # noqa: RUF012
        "value": (" twinhookReach({mark}, (", "))"),
        "condition": (" twinhookReach({mark}, !!(", "))"),
        "statement": (";twinhookReach({mark});", ""),
    }
    vocabulary = Vocabulary(
        names=r"expect|assert|jest|vi|undefined|Array|Boolean|Date|Error|JSON|Map|Math|Number|Object|Promise|Set|String",
        imports=rf"import [^;]*? from {_HARMLESS};?|(const|let|var) [^=]*= require\({_HARMLESS}\)(\.\w+)?;?",
        declarations={"variable_declarator": "name", "function_declaration": "name", "for_in_statement": "left"}
        | {"arrow_function": "parameter", "formal_parameters": ""},
        members={"member_expression": "property"},
    )
    feared_syntax = FearedSyntax(
        method=("object", "property"),
        strings=("string", "template_string"),
        decorators=("decorator",),
        waiting="await_expression",
        open_middleware="(request, response, next) => next()",
    )
    assertion_syntax = AssertionSyntax(
        forms={
            "throw_statement": "",
            "call_expression": r"(?:[\w.$]|\(.*\)\.)*?"
            r"(?:\b(?:expect|assert|fail|should)|\b(?:get|find)(?:All)?By|^t\.(?!test|mock)"
            r"|^(?:\w*[eE]qual|ok|throws|rejects|match)\()",
            "member_expression": r"expect\(|[\w.()]*\.should\b",
        },
        loose=_LOOSE,
        of_condition=r"assert(?:\.ok)?\((.*)\)|expect\((.*)\)\.(?:toBe\(true\)|toBeTruthy\(\))",
        plainest="assert(%s)",
        truthy=r"expect\(\w+(?:\([^()]*\))?\)\.toBeTruthy\(\)|assert(?:\.ok)?\(\w+(?:\([^()]*\))?\)",
    )
    returns = ("return_statement",)
    wrong_function = _WRONG
    throws = {"throw_statement": ";"}  # noqa: RUF012

    def condition(self, node: Node) -> Node | None:
        condition = field(node, "condition")
        if node.type == "if_statement":
            return next(iter(parts(condition)), None)
        return condition if node.type == "ternary_expression" else None

    def forced(self, condition: Node, value: bool) -> str:
        return "true" if value else "false"

    def own_edits(self, node: Node, place: Site) -> Iterator[Edit]:
        inner = next(iter(parts(node)), None)
        if inner and node.type == "return_statement":
            yield from self.changed_value("return", inner, _VALUES)
        elif node.parent and node.parent.type == "arrow_function" and node == field(node.parent, "body"):
            yield from self.changed_value("return", node, _VALUES) if node.type != "statement_block" else ()
        elif node.type in ("variable_declarator", "pair", "public_field_definition") and field(node, "value"):
            yield from self._changed(field(node, "value"), _VALUES if node.type != "pair" else _SCALARS)
        elif node.type == "assignment_expression":
            yield from self._changed(field(node, "right"), _VALUES)
        elif node.type == "expression_statement" and inner and place.function and self._can_drop(inner):
            yield Edit("dropped", node, ";", watched=inner)

    def early_return(self, body: Node) -> str:
        return ";return;" if body.type == "statement_block" else "undefined"

    def name_of(self, node: Node) -> str:
        if node.type == "assignment_expression":  # As in `exports.fee = ...`.
            return text(field(field(node, "left"), "property"))
        return text(field(node, "key") or field(node, "name"))

    def is_left_alone(self, node: Node) -> bool:
        makes_error = node.type == "new_expression" and text(field(node, "constructor")).endswith("Error")
        # A bundler has to see these calls as they are written.
        loads = node.type == "call_expression" and text(field(node, "function")) in ("require", "import")
        return makes_error or loads or _is_misread(node) or super().is_left_alone(node)

    def start_of(self, body: Node) -> Mark:
        return super().start_of(body) if body.type == "statement_block" else Mark(*body.byte_range, "statement")

    def spelled(self, mark: Mark) -> tuple[str, str]:
        is_expression = mark.form == "statement" and mark.end > mark.start
        return ("(twinhookReach({mark}), ", ")") if is_expression else self.marks[mark.form]

    def statements(self, block: Node | None) -> list[Node]:
        return [block] if block and block.type != "statement_block" else parts(block)

    def result_of(self, node: Node) -> Node | None:
        is_body = node.parent and node.parent.type == "arrow_function" and node == field(node.parent, "body")
        value = node if is_body and node.type != "statement_block" else super().result_of(node)
        # A renderer takes no element that it has not made itself, so there is no wrong form of one.
        return None if text(value).lstrip("( \t\r\n").startswith("<") else value

    def first_statement(self, body: Node) -> Mark:
        first = next(iter(parts(body)), None) if body.type == "statement_block" else None
        is_directive = first is not None and text(first).startswith(("'use ", '"use '))
        return Mark(first.end_byte, first.end_byte, "statement") if first and is_directive else self.start_of(body)

    def runs_only_by_name(self, function: Node) -> bool:
        return function.type == "function_declaration" and function.parent == self.root

    def helpers(self) -> list[Node]:
        return parts(self.root)

    def is_about_types(self, body: Node) -> bool:
        """`@ts-expect-error` may be the check itself, or only let a test of behaviour pass a wrong value."""
        code, statements = text(body), self.statements(body)
        if re.search(r"expectTypeOf|assertType", code):
            return True
        checks = len(_TYPE_CHECK.findall(code))
        if not checks or re.search(r"\btry\b", code) or any("typeof " not in each for each in self.assertions(body)):
            return False
        before_last = statements[-2].end_byte if statements[1:] else body.start_byte
        ends_with_check = _TYPE_CHECK.search(self.data[before_last : body.end_byte].decode(errors="replace"))
        actions = [each for each in statements if each.type == "expression_statement" and "typeof " not in text(each)]
        return bool(ends_with_check) or 2 * checks >= len(actions)

    def recorder(self) -> list[tuple[int, str]]:
        return [(self._after_comments(), "// @ts-nocheck\n"), (self.place_for_helpers(), _RECORDER)]

    def with_defects(self, defects: Iterable[Defect]) -> bytes:
        """ts-jest would refuse a defect that makes code unreachable, and the untyped function that a result needs."""
        data, at = super().with_defects(defects), self._after_comments()
        return data[:at] + b"// @ts-nocheck\n" + data[at:]

    def _after_comments(self) -> int:
        """Find the start of the code. jest reads its settings for a file from a comment only if that stands first."""
        return next(each for each in self.root.children if each.type not in ("hash_bang_line", "comment")).start_byte

    def _changed(self, value: Node | None, forms: dict[tuple[str, ...], str]) -> Iterator[Edit]:
        if value and value.type not in (*self.functions, "class", "object", "new_expression") and not _is_rune(value):
            yield from self.changed_value("value", value, forms)

    def _gives_first_value(self, expression: Node) -> bool:
        """Say whether it assigns to a variable that is declared with no value.

        Without it a value would be `undefined`, which no type checker lets through and any `toBeDefined` notices.
        """
        return expression.type == "assignment_expression" and text(field(expression, "left")) in self._without_value

    @cached_property
    def _without_value(self) -> set[str]:
        declared = (node for node in walk(self.root) if node.type == "variable_declarator" and not field(node, "value"))
        return {text(field(node, "name")) for node in declared if node.parent and node.parent.parent != self.root}

    def _can_drop(self, expression: Node) -> bool:
        if expression.type == "await_expression":
            return self._can_drop(parts(expression)[0])
        is_super = text(field(expression, "function")) == "super"
        stays = is_super or _is_rune(expression) or self._gives_first_value(expression)
        return expression.type in _DROPPED and not (stays or self.is_left_alone(expression))


class ComponentSuggester(JavaScriptSuggester):
    """Derives small defects from the scripts of a Vue or Svelte component."""

    def place_for_helpers(self) -> int:
        """The script of each instance sees what that of the module defines, but not the other way round."""
        blocks = SCRIPT_BLOCK.finditer(self.data)
        return min(blocks, key=lambda block: (b"module" not in block[1], b"setup" in block[1])).end()


def _is_rune(node: Node) -> bool:
    """Svelte's compiler has to find these as the whole of a value or a statement."""
    return _RUNE.match(text(node)) is not None


def _is_misread(node: Node) -> bool:
    """The grammar takes `a && b!.c` for `(a && b)!.c`, so the nodes of such an operation are not its operands."""
    if node.parent and node.parent.type == "non_null_expression":
        return node.type in ("binary_expression", "unary_expression")
    if node.type != "binary_expression" or not re.search(r"[\w\])]!(?!=)", text(node)):
        return False
    asserted = (parts(each)[0] for each in walk(node) if each.type == "non_null_expression")
    return any(each.type in ("binary_expression", "unary_expression") for each in asserted)
