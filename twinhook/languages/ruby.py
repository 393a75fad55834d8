"""Ruby."""

import re

from twinhook.languages.accident import TracebackReader, Uncaught
from twinhook.languages.language import Language
from twinhook.languages.syntax import Grammar


class _RubyTracebacks(TracebackReader):
    """Finds the first line of an uncaught Ruby exception."""

    signs = (".rb:",)

    def read(self, line: str) -> Uncaught | None:
        found = re.match(r"\S+\.rb:\d+:in .*?: (.*) \((?:\w+::)*(\w+Error)\)$", line) if ".rb:" in line else None
        if found is None:
            return None
        return Uncaught(found[2], found[1], outcome="broken" if found[2] in ("SyntaxError", "LoadError") else "crash")


class Ruby(Language):
    """Knows Ruby's files and crashes."""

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
