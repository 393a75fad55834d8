"""PHP. Frameworks read annotations such as `@Route` from comments, so those count as code."""

import re
from typing import TYPE_CHECKING

from tree_sitter import Node

from twinhook.languages.accident import AccidentLine
from twinhook.languages.language import Language
from twinhook.languages.outline import ABSTRACT, Names, Outline
from twinhook.languages.outliner import Outliner, head_of
from twinhook.languages.syntax import Grammar, field, text

if TYPE_CHECKING:
    from twinhook.languages.suggester import Suggester


class _PhpOutliner(Outliner):
    """Finds PHPUnit's tests."""

    def suite(self, node: Node) -> tuple[Names, Node | None] | None:
        if node.type == "namespace_definition" and (body := field(node, "body")):
            return (), body
        is_class = node.type in ("class_declaration", "trait_declaration")
        return ((text(field(node, "name")),), field(node, "body")) if is_class else None

    def bases(self, suite: Node) -> Names:
        named = re.findall(r"extends +(?:[\w\\]*\\)?(\w+)", head_of(suite))
        traits = re.findall(r"(?m)^\s*use +(\w+);", text(field(suite, "body")))
        is_lender = not named or re.search(r"\babstract\b", head_of(suite))
        return (*[ABSTRACT] * bool(is_lender), *named, *traits)

    def test(self, node: Node) -> tuple[Names, Node | None] | None:
        name, head = text(field(node, "name")), head_of(node) + _comment_on(node)
        is_test = node.type == "method_declaration" and (
            name.startswith("test") or re.search(r"@test\b|\bTest\]", head)
        )
        return ((name,), field(node, "body")) if is_test and not re.search("private|protected", head_of(node)) else None

    def sources_of_cases(self, test: Node) -> str:
        in_comment = r"@dataProvider +\w+|@testWith[^@]*"
        return " ".join(re.findall(rf"{in_comment}|DataProvider\([^)]*", _comment_on(test) + head_of(test)))

    def defined(self, node: Node) -> Names:
        name = text(field(node, "name"))
        if re.match("setUp|tearDown|__construct", name) or re.search(r"#\[(Before|After)", head_of(node)):
            return ()
        if name:
            return (name,)
        declared = re.findall(r"(\w+) *[;,=]", text(node))[:1] if node.type.endswith("_declaration") else []
        return tuple(declared) or (text(node),)


def _comment_on(node: Node) -> str:
    before = node.prev_named_sibling
    return text(before) if before and before.type == "comment" else ""


class Php(Language):
    """Knows PHP's files, tests and fatal errors."""

    name = "php"
    endings = (".php",)
    grammar = Grammar("tree_sitter_php", "language_php", directives=r"@([A-Z]|testWith|dataProvider)")
    test_names = r"[^/]*Test\.php"
    project_files = ("composer.json",)
    interpreter = "php"
    accident_lines = (
        AccidentLine("Parse error: ", r"(PHP )?Parse error: ", "broken"),
        AccidentLine("Fatal error: ", r"(PHP )?Fatal error: +(?!Uncaught AssertionError)", "crash"),
    )
    throw_statement = 'if (ARMED) throw new \\RuntimeException("NAME");'
    throw_in_expression = "(function () { THROW })() ?? (BODY)"
    lacks_name = r"Call to undefined (function|method)|(Class|Interface|Enum) \S+ not found|Undefined constant"
    ignores_extra_arguments = True

    def outline(self, path: str, data: bytes) -> Outline | None:
        return _PhpOutliner(self.grammar, data).outline()

    def suggester(self, path: str, data: bytes) -> "Suggester":
        from twinhook.languages.php.suggester import PhpSuggester

        return PhpSuggester(self.grammar, data)
