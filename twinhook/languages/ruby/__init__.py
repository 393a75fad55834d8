"""Ruby."""

import re
from typing import TYPE_CHECKING

from tree_sitter import Node

from twinhook.languages.accident import TracebackReader, Uncaught
from twinhook.languages.language import Language
from twinhook.languages.outline import ANY, Names, Outline
from twinhook.languages.outliner import Outliner
from twinhook.languages.syntax import Grammar, field, parts, text

if TYPE_CHECKING:
    from twinhook.languages.suggester import Suggester

_GROUP = re.compile(r"[fx]?(describe|context)|feature|shared_examples(_for)?")
_EXAMPLE = re.compile(r"[fx]?(it|specify|example|scenario)|test")


class _RubyOutliner(Outliner):
    """Finds the tests of minitest, in both its styles, and of RSpec."""

    def suite(self, node: Node) -> tuple[Names, Node | None] | None:
        if node.type in ("class", "module"):
            return (text(field(node, "name")).rpartition("::")[2],), field(node, "body")
        if not (block := field(node, "block")):
            return None
        method = text(field(node, "method"))
        if _GROUP.fullmatch(method):
            return (_title(node),), field(block, "body")
        return ((), field(block, "body")) if method.startswith("each") or method == "times" else None

    def bases(self, suite: Node) -> Names:
        included = re.findall(r"(?m)^\s*include +(?:\w+::)*(\w+)", text(field(suite, "body")))
        return (*re.findall(r"(\w+)$", text(field(suite, "superclass"))), *included)

    def test(self, node: Node) -> tuple[Names, Node | None] | None:
        name = text(field(node, "name"))
        if node.type == "method" and name.startswith("test_"):
            return (name,), field(node, "body")
        block = field(node, "block")
        if block and _EXAMPLE.fullmatch(text(field(node, "method"))) and not field(node, "receiver"):
            return (_title(node) or " ".join(text(block).split()),), field(block, "body")
        return None

    def defined(self, node: Node) -> Names:
        method, name = text(field(node, "method")), text(field(node, "name") or field(node, "left"))
        if method in ("let", "subject"):
            return _title(node).removeprefix(":"), *(("subject", "is_expected") if method == "subject" else ())
        if method.startswith("require"):
            return (text(node),)
        return (name,) if name and name not in ("setup", "teardown") else ()


def _title(call: Node) -> str:
    """Give the first argument, with a wildcard for what it interpolates."""
    first = next(iter(parts(field(call, "arguments"))), None)
    if first is None or first.type != "string":
        return text(first)
    return "".join(ANY if each.type == "interpolation" else text(each) for each in parts(first))


class _RubyTracebacks(TracebackReader):
    """Finds the first line of an uncaught Ruby exception."""

    signs = (".rb:",)

    def read(self, line: str) -> Uncaught | None:
        found = re.match(r"\S+\.rb:\d+:in .*?: (.*) \((?:\w+::)*(\w+Error)\)$", line) if ".rb:" in line else None
        if found is None:
            return None
        return Uncaught(found[2], found[1], outcome="broken" if found[2] in ("SyntaxError", "LoadError") else "crash")


class Ruby(Language):
    """Knows Ruby's files, tests and crashes."""

    name = "ruby"
    endings = (".rb",)
    grammar = Grammar("tree_sitter_ruby", directives=r"^#!|(?:frozen_string_literal|coding):")
    test_names = r"(?:[^/]*_(?:spec|test)|test_[^/]*)\.rb"
    traceback_reader = _RubyTracebacks
    project_files = ("Gemfile", ".rspec")
    missing_name_errors = frozenset({"NameError", "LoadError"})
    lacks_name = (
        r"^(LoadError|NameError|NoMethodError: (?!.* for nil))|^ArgumentError: (wrong number of|unknown keyword)"
    )
    interpreter = "ruby"
    throw_statement = 'raise "NAME" if ARMED > 0'

    def outline(self, path: str, data: bytes) -> Outline | None:
        return _RubyOutliner(self.grammar, data).outline()

    def suggester(self, path: str, data: bytes) -> "Suggester":
        from twinhook.languages.ruby.suggester import RubySuggester

        return RubySuggester(self.grammar, data)
