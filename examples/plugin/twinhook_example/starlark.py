"""Starlark, the language of Bazel. Its syntax is a subset of Python's, so Python's grammar reads it."""

from twinhook.languages.language import Language
from twinhook.languages.syntax import Grammar


class Starlark(Language):
    """Knows Starlark's files."""

    name = "starlark"
    endings = (".bzl", ".star")
    grammar = Grammar("tree_sitter_python")
    test_names = r"[^/]*_tests?\.(?:bzl|star)"
