"""Java."""

import re
from typing import TYPE_CHECKING

from tree_sitter import Node

from twinhook.languages.accident import AccidentLine, TracebackReader, Uncaught
from twinhook.languages.language import Language
from twinhook.languages.outline import ABSTRACT, Names, Outline
from twinhook.languages.outliner import Outliner, head_of
from twinhook.languages.syntax import Grammar, field, parts, text

if TYPE_CHECKING:
    from twinhook.languages.suggester import Suggester

_TEST = re.compile(r"@(\w+\.)*(Test|ParameterizedTest|RepeatedTest|TestFactory|TestTemplate)\b")
_SET_UP = re.compile(r"@(\w+\.)*(Before|After|(Class)?Rule|RegisterExtension|Parameters)")


class _JavaOutliner(Outliner):
    """Finds the tests of JUnit 3, 4 and 5."""

    def suite(self, node: Node) -> tuple[Names, Node | None] | None:
        is_class = node.type in ("class_declaration", "interface_declaration")
        has_tests = is_class and (_TEST.search(text(node)) or "void test" in text(node))
        is_top = is_class and node.parent is not None and node.parent.type == "program"
        return ((text(field(node, "name")),), field(node, "body")) if has_tests or is_top else None

    def bases(self, suite: Node) -> Names:
        named = re.findall(r"(?:extends|implements|,) +(?:\w+\.)*(\w+)", head_of(suite))
        return (ABSTRACT, *named) if re.search(r"\b(abstract|interface)\b", head_of(suite)) else tuple(named)

    def test(self, node: Node) -> tuple[Names, Node | None] | None:
        is_old_style = re.match(r"public void test\w*\(\)", text(node)) and b"TestCase" in self.data
        is_test = node.type == "method_declaration" and (_TEST.search(head_of(node)) or is_old_style)
        return ((text(field(node, "name")),), field(node, "body")) if is_test else None

    def defined(self, node: Node) -> Names:
        if node.type == "import_declaration":
            return (re.split(r"\W", text(node).rstrip("; \t"))[-1] or text(node),)
        name = text(field(node, "name"))
        if _SET_UP.search(head_of(node)) or name in ("setUp", "tearDown") or node.type == "constructor_declaration":
            return ()
        return (name,) if name else tuple(text(field(each, "name")) for each in parts(node) if field(each, "name"))


class _JavaTracebacks(TracebackReader):
    """Finds the first line of an uncaught Java exception."""

    signs = ("Exception in thread",)

    def read(self, line: str) -> Uncaught | None:
        found = re.match(r'Exception in thread ".*" (?:\w+\.)*(\w+)(?:: (.*))?$', line)
        if found is None:
            return None
        return Uncaught(found[1], found[2] or "", outcome="failure" if found[1] == "AssertionError" else "crash")


class Java(Language):
    """Knows Java's files, tests, crashes and compiler errors."""

    name = "java"
    endings = (".java",)
    grammar = Grammar("tree_sitter_java")
    test_names = r"[^/]*(?:Tests?|TestCase|[a-z]IT)\.java"
    accident_lines = (
        # The findings of a compiler's plugins start with the rule's name in brackets.
        AccidentLine(".java:", r".*\.java:\d+: error: (?!\[)", "broken"),
        AccidentLine("COMPILATION ERROR", r"\[ERROR\] COMPILATION ERROR", "broken"),
    )
    throw_statement = 'if (ARMED > 0) throw new RuntimeException("NAME");'
    traceback_reader = _JavaTracebacks
    project_files = ("pom.xml", "build.gradle", "build.gradle.kts")
    lacks_name = r"NoSuchMethodError|NoClassDefFoundError"

    def outline(self, path: str, data: bytes) -> Outline | None:
        return _JavaOutliner(self.grammar, data).outline()

    def suggester(self, path: str, data: bytes) -> "Suggester":
        from twinhook.languages.java.suggester import JavaSuggester

        return JavaSuggester(self.grammar, data)
