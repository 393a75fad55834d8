"""Java and Kotlin. They count as one language, since they share their runners and call each other."""

import re
from typing import TYPE_CHECKING

from tree_sitter import Node

from twinhook.languages.accident import AccidentLine, TracebackReader, Uncaught
from twinhook.languages.java.outliners import JavaOutliner, KotlinOutliner
from twinhook.languages.language import Language
from twinhook.languages.outline import Outline
from twinhook.languages.syntax import Grammar

if TYPE_CHECKING:
    from twinhook.languages.suggester import Suggester

_CLASS_ON_ONE_LINE = re.compile(rb"(?m)^([^\n\"]*\b(?:class|object|interface)\b.*\{.*[^\s{;]) (?=\}\r?$)")


class _KotlinGrammar(Grammar):
    """Reads a class that stands on one line too. The grammar wants a line break or a `;` after its last member."""

    def tree(self, data: bytes) -> Node:
        root = super().tree(data)
        return super().tree(_CLASS_ON_ONE_LINE.sub(rb"\1;", data)) if root.has_error else root


_KOTLIN = _KotlinGrammar("tree_sitter_kotlin")


class _JavaTracebacks(TracebackReader):
    """Finds the first line of an uncaught Java exception."""

    signs = ("Exception in thread",)

    def read(self, line: str) -> Uncaught | None:
        found = re.match(r'Exception in thread ".*" (?:\w+\.)*(\w+)(?:: (.*))?$', line)
        if found is None:
            return None
        return Uncaught(found[1], found[2] or "", outcome="failure" if found[1] == "AssertionError" else "crash")


class Java(Language):
    """Knows the files, tests, crashes and compiler errors of Java and Kotlin."""

    name = "java"
    endings = (".java", ".kt")
    grammar = Grammar("tree_sitter_java")
    test_names = r"[^/]*(?:Tests?|TestCase|[a-z]IT)\.(?:java|kt)"
    accident_lines = (
        # The findings of a compiler's plugins start with the rule's name in brackets.
        AccidentLine(".java:", r".*\.java:\d+: error: (?!\[)", "broken"),
        AccidentLine(".kt", r"e: .*\.kts?:[ (]*\d|.*\.kts?:\d+:\d+: error: ", "broken"),
        AccidentLine("COMPILATION ERROR", r"\[ERROR\] COMPILATION ERROR", "broken"),
    )
    throw_statement = 'if (ARMED > 0) throw new RuntimeException("NAME");'
    traceback_reader = _JavaTracebacks
    project_files = ("pom.xml", "build.gradle", "build.gradle.kts")
    lacks_name = r"NoSuchMethodError|NoClassDefFoundError"

    def grammar_for(self, path: str) -> Grammar:
        return _KOTLIN if path.endswith(".kt") else self.grammar

    def ways_to_throw(self, path: str) -> tuple[str, str]:
        in_kotlin = 'if (ARMED > 0) throw RuntimeException("NAME")', "run { THROW; BODY }"
        return in_kotlin if self.grammar_for(path) is _KOTLIN else super().ways_to_throw(path)

    def outline(self, path: str, data: bytes) -> Outline | None:
        grammar = self.grammar_for(path)
        return (KotlinOutliner if grammar is _KOTLIN else JavaOutliner)(grammar, data).outline()

    def suggester(self, path: str, data: bytes) -> "Suggester":
        from twinhook.languages.java.kotlin_suggester import KotlinSuggester
        from twinhook.languages.java.suggester import JavaSuggester

        grammar = self.grammar_for(path)
        return (KotlinSuggester if grammar is _KOTLIN else JavaSuggester)(grammar, data)
