"""Find the tests of JUnit, and of kotlin.test, in Java and in Kotlin."""

import re

from tree_sitter import Node

from twinhook.languages.outline import ABSTRACT, Names
from twinhook.languages.outliner import Outliner, head_of
from twinhook.languages.syntax import body_of, field, parts, text

_TEST = re.compile(r"@(\w+\.)*(Test|ParameterizedTest|RepeatedTest|TestFactory|TestTemplate)\b")
_SET_UP = re.compile(r"@(\w+[.:])*(Before|After|(Class)?Rule|RegisterExtension|Parameters)")


class JavaOutliner(Outliner):
    """Finds the tests of JUnit 3, 4 and 5."""

    method = "method_declaration"
    before_base = r"(?:extends|implements|,) +"

    def suite(self, node: Node) -> tuple[Names, Node | None] | None:
        is_class = node.type in ("class_declaration", "interface_declaration")
        has_tests = is_class and (_TEST.search(text(node)) or "void test" in text(node))
        is_top = is_class and node.parent is not None and node.parent.parent is None
        return ((text(field(node, "name")),), body_of(node)) if has_tests or is_top else None

    def bases(self, suite: Node) -> Names:
        named = re.findall(rf"{self.before_base}(?:\w+\.)*(\w+)", head_of(suite))
        return (ABSTRACT, *named) if re.search(r"\b(abstract|interface)\b", head_of(suite)) else tuple(named)

    def test(self, node: Node) -> tuple[Names, Node | None] | None:
        is_old_style = re.match(r"public void test\w*\(\)", text(node)) and b"TestCase" in self.data
        is_test = node.type == self.method and (_TEST.search(head_of(node)) or is_old_style)
        return ((text(field(node, "name")).strip("`"),), body_of(node)) if is_test else None

    def sources_of_cases(self, test: Node) -> str:
        """A source with no name is the method that is named as the test is."""
        sources = re.findall(r"@(?:Method|Field)Source(\([^)]*)?", head_of(test))
        return " ".join(named or text(field(test, "name")) for named in sources)

    def defined(self, node: Node) -> Names:
        if node.type in ("import_declaration", "import"):
            return (re.split(r"\W", text(node).rstrip("; \t"))[-1] or text(node),)
        name = text(field(node, "name"))
        if _SET_UP.search(head_of(node)) or name in ("setUp", "tearDown") or node.type == "constructor_declaration":
            return ()
        return (name,) if name else self.variables(node)

    def variables(self, node: Node) -> Names:
        return tuple(text(field(each, "name")) for each in parts(node) if field(each, "name"))


class KotlinOutliner(JavaOutliner):
    """Finds the same tests in Kotlin."""

    method = "function_declaration"
    before_base = r"[:,] *"

    def variables(self, node: Node) -> Names:
        """A companion object goes by the names of its members."""
        if node.type == "anonymous_initializer":
            return ()
        return tuple(re.findall(r"\b(?:va[lr]|fun|package) +(\w+)", text(node))) or (text(node),)
