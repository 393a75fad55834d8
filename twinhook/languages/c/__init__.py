"""C and C++, with GoogleTest."""

import re
from typing import TYPE_CHECKING

from tree_sitter import Node

from twinhook.languages.accident import AccidentLine
from twinhook.languages.language import Language
from twinhook.languages.outline import Names, Outline
from twinhook.languages.outliner import Outliner
from twinhook.languages.syntax import Grammar, field, parts, text

if TYPE_CHECKING:
    from twinhook.languages.suggester import Suggester

_PLAIN_C = Grammar("tree_sitter_c")
_TEST = re.compile(r"(?:TYPED_)?TEST(?:_[FP])?\s*\(\s*(\w+)\s*,\s*(\w+)\s*\)")


def declared_name(node: Node | None) -> str:
    """Give the name inside a declaration's pointers, references and parameters."""
    while node and not node.type.endswith(("identifier", "_name")):
        node = field(node, "declarator") or field(node, "name") or _only_part(node)
    return text(node).rpartition("::")[2]


def _only_part(node: Node) -> Node | None:
    return parts(node)[-1] if node.type == "reference_declarator" else None


class _GoogleTestOutliner(Outliner):
    """Finds the tests that GoogleTest's macros declare."""

    def suite(self, node: Node) -> tuple[Names, Node | None] | None:
        if node.type == "namespace_definition":
            return (), field(node, "body")
        return ((), node) if node.type in ("preproc_if", "preproc_ifdef", "preproc_else") else None

    def test(self, node: Node) -> tuple[Names, Node | None] | None:
        found = _TEST.match(text(node)) if node.type == "function_definition" else None
        return (found.groups(), field(node, "body")) if found else None

    def defined(self, node: Node) -> Names:
        """A fixture's class is named by the tests that use it. An `#include` changes none."""
        if node.type == "preproc_include":
            return (text(node),)
        return tuple(filter(None, [declared_name(node)])) or tuple(re.findall(r"\w+", text(node))[1:3]) or (text(node),)


class C(Language):
    """Knows the files, tests and compiler errors of C and C++."""

    name = "c"
    endings = (".c", ".h", ".cc", ".cpp", ".cxx", ".hh", ".hpp")
    grammar = Grammar("tree_sitter_cpp")
    test_names = r"(?:tests?|test_[^/]*|[^/]*_(?:unit)?tests?)\.(?:c|cc|cpp|cxx)"
    accident_lines = (
        # A finding of a linter or of -Werror ends in its rule's name, in brackets.
        AccidentLine("error: ", r".*\.(c|h|cc|hh|[ch]pp|cxx):\d+:\d+: (fatal )?error: .*[^]]$", "broken"),
        AccidentLine("terminate called", r"terminate called ", "crash"),
        AccidentLine("C++ exception", r"(Unknown )?C\+\+ exception .*thrown in ", "crash"),
        AccidentLine("collect2: ", r"collect2: .* ld ", "broken"),
        AccidentLine("linker command", r"\S+: error: linker command failed", "broken"),
    )
    throw_statement = "if (ARMED) *(volatile int *)0 = 0; /* NAME */"

    def grammar_for(self, path: str) -> Grammar:
        return _PLAIN_C if path.endswith(".c") else self.grammar

    def outline(self, path: str, data: bytes) -> Outline | None:
        return _GoogleTestOutliner(self.grammar_for(path), data).outline()

    def suggester(self, path: str, data: bytes) -> "Suggester":
        from twinhook.languages.c.suggester import CSuggester

        return CSuggester(self.grammar_for(path), data)
