"""Rust. Its unit tests stand inside the source files, marked by attributes."""

import functools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tree_sitter import Node

from twinhook.languages.accident import AccidentLine, TracebackReader, Uncaught
from twinhook.languages.added_names import with_added_names
from twinhook.languages.language import Language, among_data
from twinhook.languages.outline import Code, DeclaredTest, Definition, Names, Outline
from twinhook.languages.syntax import Grammar, field, parts, start, text, walk

if TYPE_CHECKING:
    from twinhook.languages.suggester import Suggester

_GRAMMAR = Grammar("tree_sitter_rust")
_MARKS_A_TEST = re.compile(r"#\[\s*(?:\w+::)*(?:test|rstest|test_case|quickcheck|wasm_bindgen_test)\b")
_ONLY_IN_TESTS = re.compile(r"#\[\s*cfg\(\s*(?:all\((?:[^()]*,)?\s*)?test\s*[,)]")


@dataclass(frozen=True)
class Item:
    """A function, module or other item, with the attributes above it."""

    node: Node
    attributes: tuple[Node, ...]

    @property
    def name(self) -> str:
        """Its own name or, for an item that has none, its text up to the body."""
        return text(field(self.node, "name")) or " ".join(text(self.node).partition("{")[0].split())

    @property
    def start(self) -> int:
        return (self.attributes[0] if self.attributes else self.node).start_byte

    @property
    def body(self) -> Node | None:
        """The items inside a module or an `impl` block."""
        return field(self.node, "body") if self.node.type in ("mod_item", "impl_item") else None

    @property
    def is_test(self) -> bool:
        return any(_MARKS_A_TEST.match(text(attribute)) for attribute in self.attributes)

    @property
    def is_test_code(self) -> bool:
        return self.is_test or any(_ONLY_IN_TESTS.match(text(attribute)) for attribute in self.attributes)


class _Panics(TracebackReader):
    """Finds a panic, whose message is on the line after its place."""

    signs = ("panicked at",)

    def read(self, line: str) -> Uncaught | None:
        is_message, self.busy = self.busy, line.startswith("thread '") and "panicked at" in line
        if is_message and line.startswith("assertion "):
            return Uncaught("AssertionError", line, outcome="failure")
        return Uncaught("panic", line) if is_message else None


class Rust(Language):
    """Knows Rust's files, inline tests and panics."""

    name = "rust"
    endings = (".rs",)
    throw_statement = 'if ARMED > 0 { panic!("NAME") }'
    throw_in_expression = "{ THROW BODY }"
    grammar = _GRAMMAR
    test_names = r"(?:tests?|[^/]*_tests?)\.rs"
    tooling_names = (r"build\.rs",)
    project_files = ("Cargo.toml",)
    example_marks = (b"/// ```", b"//! ```")
    traceback_reader = _Panics
    accident_lines = (AccidentLine("error[E", r"error\[E\d{4}\]: ", "broken"),)

    def is_test_file(self, path: str) -> bool:
        _, in_tests, below = f"/{path}".partition("/tests/")
        return self.has_test_name(path) or (bool(in_tests) and not among_data(below))

    def module_name(self, path: str) -> str:
        return super().module_name(path.removesuffix("/mod.rs"))

    def with_tests_of(self, code: bytes, tested: bytes) -> bytes:
        old, new = _GRAMMAR.tree(code), _GRAMMAR.tree(tested)
        if not (_has_whole_items(old) and _has_whole_items(new)):
            return code
        edits = list(_test_edits(old, new, tested, end=len(code)))
        for begin, end, replacement in reversed(edits):
            code = code[:begin] + replacement + code[end:]
        return code

    def inline_tests(self, data: bytes) -> bytes:
        if b"test" not in data:
            return b""
        return b"\n".join(data[item.start : item.node.end_byte] for item in _test_items(_GRAMMAR.tree(data)))

    def with_added_names(self, old: bytes, new: bytes) -> tuple[bytes, set[str]]:
        # `old` has the new inline tests already, and those mention the names.
        tests = [old[item.start : item.node.end_byte] for item in _test_items(_GRAMMAR.tree(old))]
        code = functools.reduce(lambda rest, test: rest.replace(test, b""), tests, old)
        more, names = with_added_names(_GRAMMAR, code, new, r"(?:pub\S* )?(?:const fn|fn|const|static) (\w+)", "use ")
        return old + more[len(code) :], names

    def suggester(self, path: str, data: bytes) -> "Suggester":
        from twinhook.languages.rust.suggester import RustSuggester

        return RustSuggester(_GRAMMAR, data)

    def outline(self, path: str, data: bytes) -> Outline | None:
        root = _GRAMMAR.plain_tree(data)
        if not _has_whole_items(root):
            return None
        found = Outline()
        _read(root, (), self.is_test_file(path), found)
        return found


def items(block: Node) -> Iterator[Item]:
    attributes: list[Node] = []
    for node in parts(block):
        if node.type == "attribute_item":
            attributes.append(node)
        else:
            yield Item(node, tuple(attributes))
            attributes = []


def _has_whole_items(root: Node) -> bool:
    """Say whether any syntax error lies inside an item. The grammar rejects some valid code, such as `try!(...)`."""
    return not any(node.is_error for node in (root, *root.children))


def is_inline_test_line(data: bytes, line: int) -> bool:
    """Say whether a line of a source file, counted from 1, lies in its test code."""
    nodes = (item.node for item in _test_items(_GRAMMAR.tree(data)))
    return any(node.start_point[0] <= line - 1 <= node.end_point[0] for node in nodes)


def _test_items(block: Node) -> Iterator[Item]:
    for item in items(block):
        if item.is_test_code:
            yield item
        elif item.body:
            yield from _test_items(item.body)


def _test_edits(old: Node, new: Node, source: bytes, end: int) -> Iterator[tuple[int, int, bytes]]:
    """List, in order, the edits that give one block of the old file the test code of the new.

    An item keeps its place, because a macro has to be defined above its use. New items go to the block's `end`.
    """
    unplaced = list(items(new))
    for item in items(old):
        key = (item.node.type, item.name, item.is_test_code)
        match = next((each for each in unplaced if (each.node.type, each.name, each.is_test_code) == key), None)
        if match:
            unplaced.remove(match)
        if item.is_test_code:
            yield item.start, item.node.end_byte, source[match.start : match.node.end_byte] if match else b""
        elif match and item.body and match.body:
            yield from _test_edits(item.body, match.body, source, end=item.body.end_byte - 1)
    for item in unplaced:
        if item.is_test_code:
            yield end, end, b"\n" + source[item.start : item.node.end_byte] + b"\n"


def _read(block: Node, scope: Names, in_tests: bool, found: Outline) -> None:
    """Outline the test code of a block. The code under test is left out, or a fix would make every test a candidate."""
    for item in items(block):
        is_test_code = in_tests or item.is_test_code
        if item.node.type == "mod_item" and item.body:
            _read(item.body, (*scope, item.name), is_test_code, found)
        elif item.is_test:
            code = _code(*item.attributes, field(item.node, "parameters"), field(item.node, "body"))
            found.tests.append(DeclaredTest((*scope, item.name), code, body=start(field(item.node, "body"))))
        elif is_test_code and item.node.type != "use_declaration":
            name = text(field(item.node, "name") or field(item.node, "type"))
            found.definitions.append(Definition((name or item.name,), _code(item.node), scope))
            found.tests += _tests_in_macro(item, scope) if not name else []


def _tests_in_macro(item: Item, scope: Names) -> list[DeclaredTest]:
    """Guess the tests that a macro declares: each `fn` in it, as in `proptest!`, or else its first word."""
    if not re.match(r"[\w:]+!", text(item.node)):
        return []
    names = re.findall(r"\bfn\s+(\w+)", text(item.node)) or re.findall(
        r"^[\w:]+!\s*[({\[]\s*(\w+)\s*,", text(item.node)
    )
    return [DeclaredTest((*scope, name), _code(item.node)) for name in names]


def _code(*nodes: Node | None) -> Code:
    inside = list(walk(*nodes))
    uses = frozenset(text(node) for node in inside if node.type.endswith("identifier"))
    strings = frozenset(text(node) for node in inside if node.type == "string_content")
    return Code(_GRAMMAR.shape(nodes), uses, strings)
