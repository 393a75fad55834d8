"""Shell scripts. `calls` reads what they start."""

import re
from typing import TYPE_CHECKING

from tree_sitter import Node

from twinhook.languages.language import Language
from twinhook.languages.outline import Names, Outline
from twinhook.languages.outliner import Outliner
from twinhook.languages.shell.accidents import ACCIDENT_LINES, ShellQuotes
from twinhook.languages.shell.calls import GRAMMAR
from twinhook.languages.syntax import Grammar, field, text

if TYPE_CHECKING:
    from twinhook.languages.suggester import Suggester

SHELLS = ("sh", "bash", "dash", "ksh", "zsh")
_BATS_TEST = re.compile(rb"(?m)^[ \t]*(@test[ \t]+(.*?\S))[ \t]+\{(?=\s)")


class _BatsGrammar(Grammar):
    """Reads `@test "name" {` as the head of a function whose name is as long, so that every offset stays."""

    def tree(self, data: bytes) -> Node:
        return super().tree(_BATS_TEST.sub(lambda found: found[0].replace(found[1], _as_function(found[1])), data))


def _as_function(head: bytes) -> bytes:
    return re.sub(rb"[^A-Za-z0-9]", b"_", head[:-2]) + b"()"


_BATS = _BatsGrammar("tree_sitter_bash")


class _BatsOutliner(Outliner):
    """Finds the tests of bats."""

    def test(self, node: Node) -> tuple[Names, Node | None] | None:
        found = _BATS_TEST.match(self.data[node.start_byte : node.end_byte])
        return ((_title(found[2]),), field(node, "body")) if found else None

    def defined(self, node: Node) -> Names:
        name = text(field(node, "name")) if node.type in ("function_definition", "variable_assignment") else ""
        return (name,) if name and not name.startswith(("setup", "teardown")) else ()


def _title(written: bytes) -> str:
    title = written.decode(errors="replace")
    return re.sub(r'\\([$`"\\])', r"\1", title[1:-1]) if title[0] == '"' else title.strip("'")


class Shell(Language):
    """Knows shell scripts, and the errors of the shell itself."""

    name = "shell"
    endings = (".sh", ".bash", ".bats")
    grammar = GRAMMAR
    test_names = r"(?:(?:tests?|test[-_][^/]*|[^/]*[-_.](?:tests?|spec))\.(?:ba)?sh|[^/]*\.bats)"
    interpreter = "bash"
    only_scripts = True
    throw_statement = '[ ARMED = 0 ] || : "${NAME?}"'
    never_run = "if false; then\n  LINE\nfi"
    start_statement = 'sh "PATH" "$0"'
    accident_lines = ACCIDENT_LINES
    quote_reader = ShellQuotes

    def grammar_for(self, path: str) -> Grammar:
        return _BATS if path.endswith(".bats") else self.grammar

    def outline(self, path: str, data: bytes) -> Outline | None:
        return _BatsOutliner(self.grammar_for(path), data).outline()

    def suggester(self, path: str, data: bytes) -> "Suggester":
        from twinhook.languages.shell.suggester import ShellSuggester

        return ShellSuggester(self.grammar_for(path), data)


def is_shell_script(path: str, text: str) -> bool:
    """Tell by the first line, or else by the name."""
    if text.startswith("#!"):
        return re.match(rf"#!.*\b({'|'.join(SHELLS)})\b", text) is not None
    return path.endswith((".sh", ".bash"))


def shell_message(line: str) -> str | None:
    """Give the script that a line names, if the line has the form of a shell's own message in any locale.

    That form is the script, then the line's number with a word beside it: `./check.sh: ligne 4: ...`.
    """
    found = re.match(r"([^:]+?) ?: (?:[^\s\d:]{1,12}:? ?)?\d+(?:\.? ?[^\s\d:]{1,12})? ?[:\uff1a]", line)
    return found[1] if found else None


def required_parameters(script: str) -> set[str]:
    """List the names that a script demands with `${NAME:?message}`."""
    return set(re.findall(r"\$\{(\w+):?\?", script))
