"""Answer questions on the tests in a file from its source alone."""

import re
from typing import ClassVar

from tree_sitter import Node

from twinhook.languages import assertions
from twinhook.languages.assertions import AssertionSyntax, Strength
from twinhook.languages.marks import Marker
from twinhook.languages.self_contained import Vocabulary, is_self_contained
from twinhook.languages.syntax import body_of


class SourceOfTests(Marker):
    """One parsed file, and how its language writes tests. A test is known by the node of its body."""

    vocabulary: ClassVar[Vocabulary]
    assertion_syntax: ClassVar[AssertionSyntax]

    def body_at(self, point: tuple[int, int]) -> Node | None:
        """Find the body of a function by the row and column at which it starts."""
        node = self.root.descendant_for_point_range(point, (point[0], point[1] + 1))
        while node and not (node.parent and node.parent.type in self.functions and node == body_of(node.parent)):
            node = node.parent
        return node if node and node.start_point == point else None

    def is_self_contained(self, body: Node) -> bool:
        """Say whether the test with this body plainly runs, reads and starts nothing of the project."""
        return is_self_contained(body, self.helpers(), self.vocabulary)

    def assertions(self, body: Node) -> list[str]:
        """List the assertions of the test with this body, each on one line."""
        return [assertions.one_line(each) for each in assertions.assertions(body, self.assertion_syntax)]

    def strength(self, body: Node) -> Strength:
        return assertions.strength(body, self.assertion_syntax, self.vocabulary)

    def callee(self, node: Node) -> str:
        """Give the name of the function or method that a node calls, if it is a call."""
        return re.split(r"\W", self.called(node))[-1]

    def is_benchmark(self, body: Node) -> bool:
        """Say whether the test with this body is there to be timed."""
        return False

    def runs_only_by_name(self, function: Node) -> bool:
        """Say whether nothing can call a function of a test file unless other code spells its name."""
        return False

    def is_about_types(self, body: Node) -> bool:
        """Say whether the test with this body is there for a type checker."""
        return False

    def helpers(self) -> list[Node]:
        """List the top-level statements of a test file that its tests can lean on.

        With none, any name that a test does not declare is taken to be the project's.
        """
        return []
