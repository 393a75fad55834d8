"""Go. The test files of a folder share all their names."""

import posixpath
import re
from typing import TYPE_CHECKING

from tree_sitter import Node

from twinhook.languages.accident import AccidentLine
from twinhook.languages.added_names import with_added_names
from twinhook.languages.language import Language
from twinhook.languages.outline import Code, DeclaredTest, Definition, Names, Outline
from twinhook.languages.syntax import Grammar, field, start, text, walk

if TYPE_CHECKING:
    from twinhook.languages.suggester import Suggester

_TEST = re.compile(r"(Test|Example|Fuzz)(?![a-z])")
_RUN_FOR_EVERY_TEST = ("TestMain", "init")


class _GoGrammar(Grammar):
    """Ignores what gofmt may change."""

    layout = frozenset({"(", ")", ",", ";", "\n", "empty_statement"})
    transparent = frozenset({"parenthesized_expression"})


_GRAMMAR = _GoGrammar("tree_sitter_go", directives="^//go:")
_WITH_COMMENTS = _GoGrammar("tree_sitter_go", directives=".")


def handles_a_panic(data: bytes, line: int) -> bool:
    """Say whether a line runs only when `recover()` has caught a panic. One that asks for a missing panic does not."""
    root = _GRAMMAR.parse(data)
    for node in walk(root):
        body = field(node, "consequence") if node.type == "if_statement" else None
        if body and body.start_point[0] < line <= body.end_point[0] + 1:
            value = re.fullmatch(r"(\w+|recover\(\)) != nil", text(field(node, "condition")))
            if value and (value[1] == "recover()" or re.search(rf"\b{value[1]} :?= recover\(\)", text(node.parent))):
                return True
    return False


class Go(Language):
    """Knows Go's files, tests and panics."""

    name = "go"
    endings = (".go",)
    throw_statement = 'if ARMED > 0 { panic("NAME") }'
    grammar = _GRAMMAR
    test_names = r"[^/]*_test\.go"
    project_files = ("go.mod",)
    accident_lines = (
        AccidentLine("goroutine ", r"goroutine \d+ .*\[running\]:$", "crash"),
        AccidentLine(" failed]", r"FAIL\s+\S+ \[(build|setup) failed\]", "broken"),
    )

    def same_code(self, path: str, old: bytes, new: bytes) -> bool:
        has_c_in_comments = b'import "C"' in new
        return (_WITH_COMMENTS if has_c_in_comments else _GRAMMAR).same_code(old, new)

    def with_added_names(self, old: bytes, new: bytes) -> tuple[bytes, set[str]]:
        return with_added_names(_GRAMMAR, old, new, r"(?:func(?: \(.*?\))?|const|type) (?!init\b)(\w+)", "(?!)")

    def shares_names(self, path: str, other: str) -> bool:
        return posixpath.dirname(path) == posixpath.dirname(other)

    def suggester(self, path: str, data: bytes) -> "Suggester":
        from twinhook.languages.go.suggester import GoSuggester

        return GoSuggester(_GRAMMAR, data)

    def outline(self, path: str, data: bytes) -> Outline | None:
        root = _GRAMMAR.parse(data)
        if root is None:
            return None
        found = Outline()
        for node in root.named_children:
            name = text(field(node, "name"))
            if node.type == "function_declaration" and name not in _RUN_FOR_EVERY_TEST and _TEST.match(name):
                # An example states its expected output in a comment.
                grammar = _WITH_COMMENTS if name.startswith("Example") else _GRAMMAR
                body = field(node, "body")
                found.tests.append(DeclaredTest((name,), _code(body, grammar), body=start(body)))
            elif node.type in ("function_declaration", "method_declaration"):
                names = () if name in _RUN_FOR_EVERY_TEST else (name, *_receiver(node))
                found.definitions.append(Definition(names, _code(node), shared=True))
            elif node.type in ("var_declaration", "const_declaration", "type_declaration"):
                for spec in (each for each in walk(node) if each.type.endswith(("_spec", "_alias"))):
                    names = tuple(map(text, spec.children_by_field_name("name")))
                    found.definitions.append(Definition(names, _code(spec), shared=True))
        return found


def _code(node: Node | None, grammar: Grammar = _GRAMMAR) -> Code:
    inside = list(walk(node))
    uses = frozenset(text(each) for each in inside if each.type.endswith("identifier"))
    strings = frozenset(text(each) for each in inside if each.type.endswith("string_literal_content"))
    return Code(grammar.shape([node]), uses, strings)


def _receiver(method: Node) -> Names:
    return tuple(text(each) for each in walk(field(method, "receiver")) if each.type == "type_identifier")
