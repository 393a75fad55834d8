"""Outline a test file whose tests are methods or blocks inside suites. A language's subclass names those."""

import re
from collections.abc import Iterator

from tree_sitter import Node

from twinhook.languages.outline import Code, DeclaredTest, Definition, Names, Outline
from twinhook.languages.syntax import Grammar, body_of, field, parts, start, text, walk

_NAMES = ("identifier", "name", "constant", "variable", "word")
_TEXTS = ("string_fragment", "string_content")


class Outliner:
    """Reads one file."""

    def __init__(self, grammar: Grammar, data: bytes) -> None:
        self.grammar = grammar
        self.data = data

    def suite(self, node: Node) -> tuple[Names, Node | None] | None:
        """Give the names that a class or a group adds to those of its tests, and its body. A namespace adds none."""
        return None

    def bases(self, suite: Node) -> Names:
        return ()

    def test(self, node: Node) -> tuple[Names, Node | None] | None:
        """Give the names and the body of the test that a node declares, if it does."""
        raise NotImplementedError

    def defined(self, node: Node) -> Names:
        """Name what any other statement defines. One that acts on all tests of its suite, as a set-up, has no name."""
        raise NotImplementedError

    def sources_of_cases(self, test: Node) -> str:
        """Give the annotations that hold a test's cases, or name the method that makes them."""
        return ""

    def outline(self) -> Outline | None:
        """Syntax that the grammar lacks is stepped over, as long as tests are found beside it."""
        root, found = self.grammar.tree(self.data), Outline()
        self._read(root, (), found)
        return found if found.tests or not root.has_error else None

    def _read(self, block: Node | None, scope: Names, found: Outline) -> None:
        for node in parts(block):
            if test := self.test(node):
                found.tests.append(DeclaredTest((*scope, *test[0]), self._code(node, test[0]), body=start(test[1])))
            elif suite := self.suite(node):
                inner, body = (*scope, *suite[0]), suite[1]
                if suite[0]:
                    found.bases[inner] = self.bases(node)
                    found.definitions.append(Definition((), self._joined(_around(node, body)), inner))
                self._read(body, inner, found)
            else:
                found.definitions.append(Definition(self.defined(node), self._joined([node]), scope))

    def _code(self, test: Node, names: Names) -> Code:
        """Leave out the test's own name, so that it is known again after it was renamed."""
        code, cases = self._joined([test]), self.sources_of_cases(test)
        shape = code.shape.replace(names[-1], "", 1) + "".join(cases.split())
        return Code(shape, code.uses - {names[-1]} | set(re.findall(r"\w+", cases)), code.strings - {names[-1]})

    def _joined(self, nodes: Iterator[Node] | list[Node]) -> Code:
        own = list(nodes)
        inside = list(walk(*own))
        uses = frozenset(text(each) for each in inside if each.type.endswith(_NAMES) and not each.named_child_count)
        strings = frozenset(text(each) for each in inside if each.type in _TEXTS)
        return Code(self.grammar.shape(own), uses, strings)


def head_of(declaration: Node) -> str:
    """Give a declaration without its body."""
    return text(declaration).removesuffix(text(body_of(declaration)))


def _around(suite: Node, body: Node | None) -> Iterator[Node]:
    """List what a suite's head says, such as an annotation that turns it off."""
    name = field(suite, "name")
    return (each for each in parts(suite) if each != name and not (body and each.end_byte > body.start_byte))
