"""Kotlin."""

from twinhook.languages.accident import AccidentLine
from twinhook.languages.language import Language
from twinhook.languages.syntax import Grammar


class Kotlin(Language):
    """Knows Kotlin's files and compiler errors."""

    name = "kotlin"
    endings = (".kt",)
    grammar = Grammar("tree_sitter_kotlin")
    test_names = r"[^/]*Tests?\.kt"
    project_files = ("pom.xml", "build.gradle", "build.gradle.kts")
    accident_lines = (AccidentLine(".kt", r"e: .*\.kts?:[ (]*\d|.*\.kts?:\d+:\d+: error: ", "broken"),)
    throw_statement = 'if (ARMED > 0) throw RuntimeException("NAME")'
    throw_in_expression = "run { THROW; BODY }"
