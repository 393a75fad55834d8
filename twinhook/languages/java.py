"""Java."""

import re

from twinhook.languages.accident import AccidentLine, TracebackReader, Uncaught
from twinhook.languages.language import Language
from twinhook.languages.syntax import Grammar


class _JavaTracebacks(TracebackReader):
    """Finds the first line of an uncaught Java exception."""

    signs = ("Exception in thread",)

    def read(self, line: str) -> Uncaught | None:
        found = re.match(r'Exception in thread ".*" (?:\w+\.)*(\w+)(?:: (.*))?$', line)
        if found is None:
            return None
        return Uncaught(found[1], found[2] or "", outcome="failure" if found[1] == "AssertionError" else "crash")


class Java(Language):
    """Knows Java's files, crashes and compiler errors."""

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
