"""The suggestions and marks of JavaScript and TypeScript."""

import json
from collections.abc import Iterator

from tree_sitter import Node

from twinhook.languages.defect import BOOLEAN, Mark
from twinhook.languages.self_contained import Vocabulary
from twinhook.languages.suggester import HITS, Edit, Site, Suggester
from twinhook.languages.syntax import field, parts, text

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
  const hits = twinhookReach.hits || (twinhookReach.hits = {});
  const count = (hits[mark + kind] = (hits[mark + kind] || 0) + 1);
  try {
    if (count <= HITS || count % HITS === 0) {
      const builtin = globalThis.process.getBuiltinModule || require;
      builtin("fs").appendFileSync(TRACE, `FILE ${mark} ${kind}\\n`);
    }
  } catch (error) {}
  return value;
}
"""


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
    marks = {  # noqa: RUF012
        "value": (" twinhookReach({mark}, (", "))"),
        "condition": (" twinhookReach({mark}, !!(", "))"),
        "statement": ("twinhookReach({mark});", ""),
    }
    vocabulary = Vocabulary(
        names=r"expect|assert|jest|vi|undefined|Array|Boolean|Date|Error|JSON|Map|Math|Number|Object|Promise|Set|String",
        imports=rf"import [^;]*? from {_HARMLESS};?|(const|let|var) [^=]*= require\({_HARMLESS}\)(\.\w+)?;?",
        declarations={"variable_declarator": "name", "function_declaration": "name", "for_in_statement": "left"}
        | {"arrow_function": "parameter", "formal_parameters": ""},
        members={"member_expression": "property"},
    )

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

    def name_of(self, node: Node) -> str:
        if node.type == "assignment_expression":  # As in `exports.fee = ...`.
            return text(field(field(node, "left"), "property"))
        return text(field(node, "key") or field(node, "name"))

    def is_left_alone(self, node: Node) -> bool:
        makes_error = node.type == "new_expression" and text(field(node, "constructor")).endswith("Error")
        # A bundler has to see these calls as they are written.
        loads = node.type == "call_expression" and text(field(node, "function")) in ("require", "import")
        return makes_error or loads or super().is_left_alone(node)

    def start_of(self, body: Node) -> Mark:
        return super().start_of(body) if body.type == "statement_block" else Mark(*body.byte_range, "statement")

    def spelled(self, mark: Mark) -> tuple[str, str]:
        is_expression = mark.form == "statement" and mark.end > mark.start
        return ("(twinhookReach({mark}), ", ")") if is_expression else self.marks[mark.form]

    def statements(self, block: Node | None) -> list[Node]:
        return [block] if block and block.type != "statement_block" else parts(block)

    def recorder(self, file: int, marks: int, trace: str) -> list[tuple[int, str]]:
        own = _RECORDER.replace("FILE", str(file)).replace("HITS", str(HITS)).replace("TRACE", json.dumps(trace))
        first = next(each for each in self.root.children if each.type != "hash_bang_line")
        return [(first.start_byte, "// @ts-nocheck\n"), (len(self.data), own)]

    def _changed(self, value: Node | None, forms: dict[tuple[str, ...], str]) -> Iterator[Edit]:
        if value and value.type not in (*self.functions, "class", "object", "new_expression"):
            yield from self.changed_value("value", value, forms)

    def _can_drop(self, expression: Node) -> bool:
        if expression.type == "await_expression":
            return self._can_drop(parts(expression)[0])
        is_super = text(field(expression, "function")) == "super"
        return expression.type in _DROPPED and not is_super and not self.is_left_alone(expression)
