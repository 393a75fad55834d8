"""Make tests of Python and TypeScript hollow, without any of twinhook's own knowledge of tests."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass

import tree_sitter_python
import tree_sitter_typescript
from tree_sitter import Language, Node, Parser

TEST_FILE = re.compile(r"(^|/)test_[^/]*\.py$|\.(test|spec)\.tsx?$")
_GRAMMARS = {
    "py": tree_sitter_python.language,
    "ts": tree_sitter_typescript.language_typescript,
    "tsx": tree_sitter_typescript.language_tsx,
}
_DECLARES_A_TEST = re.compile(r"(it|test)\b")
_LOOKS_UP = ("attribute", "subscript", "member_expression", "subscript_expression", "non_null_expression")


@dataclass(frozen=True)
class Test:
    file: str
    name: str
    node: Node

    def has_line(self, line: int) -> bool:
        whole = self.node.parent if self.node.parent and "decorated" in self.node.parent.type else self.node
        return whole.start_point.row < line <= whole.end_point.row + 1


def tests_in(file: str, data: bytes) -> list[Test]:
    root = Parser(Language(_GRAMMARS[file.rpartition(".")[2]]())).parse(data).root_node
    return [Test(file, name, node) for node in _walk(root) if (name := _name_as_test(node))]


def hollowed(data: bytes, tests: Collection[Test], loosens: bool) -> bytes:
    """Drop or loosen each assertion of some tests of a file. Lines keep their place.

    The value that it is about is still computed, less its look-ups: `rows[0].name` still checks that there is a row.
    A loosened one puts it into a list, since `found is not None` is a real check where nothing may be found.
    """
    edits = [(node, new) for test in tests for node in _walk(test.node) if (new := _hollow_form(node, loosens))]
    end = len(data)
    for node, new in sorted(edits, key=lambda edit: -edit[0].start_byte):
        if node.end_byte <= end:  # Else it holds one that has been rewritten.
            padding = "\n" * (_text(node).count("\n") - new.count("\n"))
            new = f"{new[:-1]}{padding})" if new.endswith(")") else new + padding
            data, end = data[: node.start_byte] + new.encode() + data[node.end_byte :], node.start_byte
    return data


def _name_as_test(node: Node) -> str:
    if node.type == "function_definition" and _text(node.child_by_field_name("name")).startswith("test"):
        return _text(node.child_by_field_name("name"))
    arguments = node.child_by_field_name("arguments")
    if node.type == "call_expression" and arguments and _DECLARES_A_TEST.match(_text(node)):
        has_body = any("function" in each.type for each in arguments.named_children[1:])
        return _text(arguments.named_children[0]) if has_body else ""
    return ""


def _hollow_form(node: Node, loosens: bool) -> str:
    called = _text(node.child_by_field_name("function"))
    if node.type == "assert_statement":
        subject = _subject(node.named_children[0])
        return f"assert [{subject}] is not None" if loosens else f"({subject})"
    if node.type == "call" and called == "pytest.raises":
        return '__import__("contextlib").suppress(BaseException)'
    if node.type == "call" and re.search(r"\.assert_\w+$|^pytest\.fail$", called):
        return "(None)"
    if node.type == "call_expression" and re.fullmatch(r"(?s)expect\(.*\)(\s*\.\w+)+", called):
        return _hollow_expectation(node, loosens)
    return ""


def _subject(condition: Node) -> str:
    """Give the value that a Python assertion is about."""
    is_searched = condition.type == "comparison_operator" and _text(condition.children[1]) in ("in", "not in")
    is_compound = condition.type in ("comparison_operator", "boolean_operator", "not_operator")
    return _text(_whole_of(condition.named_children[-1 if is_searched else 0] if is_compound else condition))


def _whole_of(value: Node) -> Node:
    """Give the value in which an item or a field is looked up, or which is only measured."""
    if value.type in _LOOKS_UP:
        return _whole_of(value.named_children[0])
    called, arguments = value.child_by_field_name("function"), value.child_by_field_name("arguments")
    if _text(called) in ("len", "str", "isinstance") and arguments and arguments.named_children:
        return _whole_of(arguments.named_children[0])
    is_of_a_part = called is not None and any(each.type.startswith("subscript") for each in _walk(called))
    return _whole_of(called) if called and is_of_a_part else value


def _hollow_expectation(call: Node, loosens: bool) -> str:
    expect = next(each for each in _walk(call) if _text(each.child_by_field_name("function")) == "expect")
    value = expect.child_by_field_name("arguments").named_children[0]
    subject, whole = _text(value), _text(_whole_of(value))
    matcher = _text(call).removeprefix(_text(expect))
    if re.match(r"\s*\.(rejects|resolves)", matcher):
        return f"Promise.allSettled([{subject}])"
    if re.match(r"\s*(\.not)?\.toThrow", matcher):
        return f"void (() => {{ try {{ ({subject})(); }} catch {{}} }})()"
    return f"expect([{whole}]).toBeDefined()" if loosens else f"void ({whole})"


def _walk(node: Node) -> Iterator[Node]:
    yield node
    for child in node.named_children:
        yield from _walk(child)


def _text(node: Node | None) -> str:
    return node.text.decode() if node else ""
