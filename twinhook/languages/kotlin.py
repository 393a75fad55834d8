"""Kotlin."""

from twinhook.languages.language import Language
from twinhook.languages.syntax import Grammar


class Kotlin(Language):
    name = "kotlin"
    endings = (".kt",)
    grammar = Grammar("tree_sitter_kotlin")
    test_names = r"[^/]*Tests?\.kt"
    project_files = ("pom.xml", "build.gradle", "build.gradle.kts")
