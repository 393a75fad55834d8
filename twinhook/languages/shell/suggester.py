"""The suggestions and marks of shell scripts. What a script gives its caller is its output and its exit status."""

import re
import shlex
from collections.abc import Iterator

from tree_sitter import Node

from twinhook.languages.assertions import AssertionSyntax
from twinhook.languages.defect import Mark
from twinhook.languages.feared import FearedSyntax
from twinhook.languages.self_contained import Vocabulary
from twinhook.languages.suggester import Edit, Site, Suggester
from twinhook.languages.syntax import field, parts, text

# It leaves `$?` as it was, and ends with the status that it is given.
_RECORDER = (
    """twinhook_reach_FILE() { set -- "$1" "$2" "${3:-$?}"; echo "FILE $1 $2 0" >>TRACE || :; return "$3"; }; """
)
_BLOCKS = ("program", "compound_statement", "do_group", "if_statement", "elif_clause", "else_clause", "case_item")
_KEYWORD = re.compile(r"(do|done|then|else|elif|fi|esac)\b")
"""The grammar takes these for commands where it has lost its way, as in `for i do`."""
_STEERS = re.compile(r"(set|shift|cd|source|\.|exec|trap|export|shopt|read|break|continue|eval|getopts|:|true)$")


class ShellSuggester(Suggester):
    """Derives small defects from shell scripts."""

    functions = ("function_definition",)
    blocks = ("compound_statement",)
    open_loops = ("while_statement", "c_style_for_statement")
    left_alone = ("heredoc_redirect", "command_substitution", "string", "file_redirect", "test_command")
    calls = ("command",)
    operations = ()
    numbers = ()
    strings = ()
    not_values = ()
    booleans = ("\0", "\0")
    runs_from_the_top = True
    notes_load = True
    marks = {  # noqa: RUF012
        "condition": (
            "{ ",
            "; } && twinhook_reach_{file} {mark} true 0 || twinhook_reach_{file} {mark} false 1",
        ),
        "statement": (" twinhook_reach_{file} {mark} other && :; ", ""),
    }
    vocabulary = Vocabulary(names=r"true|:|echo|test", imports=r"(?!)", declarations={}, members={})
    feared_syntax = FearedSyntax(("", ""), ())
    # Under bats any command that fails ends its test, unless `run` has started it.
    assertion_syntax = AssertionSyntax(
        forms={"test_command": "", "command": r"(?!(?:run(?! [-!])|echo|printf|cd|load|skip|mkdir|touch|source)\b)"},
        loose=r"true|:|\[\[? (?:-n \"?\$\{?(?:status|output)\}?\"?|\"?\$status\"? -ge 0) \]\]?",
    )

    def condition(self, node: Node) -> Node | None:
        is_branch = node.type in ("if_statement", "elif_clause") and "<<" not in text(node.children[1])
        is_one_command = is_branch and re.match(rb"[\s;]*then\b", self.data[node.children[1].end_byte :][:40])
        return node.children[1] if is_one_command else None

    def forced(self, condition: Node, value: bool) -> str:
        return "true" if value else "false"

    def own_edits(self, node: Node, place: Site) -> Iterator[Edit]:
        name, last = text(field(node, "name")), parts(node)[-1:]
        statement = node.parent if node.parent and node.parent.type in ("list", "redirected_statement") else node
        if not (statement and _is_statement(statement)) or ">&2" in text(statement):
            return
        if node.type == "variable_assignment" and text(last[0]).isdecimal():
            yield Edit("constant", last[0], str(int(text(last[0])) + 1), watched=statement)
        elif node.type == "command" and name in ("exit", "return") and text(last[0]).isdecimal():
            yield Edit("return", last[0], "1" if text(last[0]) == "0" else "0", watched=statement)
        elif node.type == "command" and name in ("echo", "printf") and field(node, "argument"):
            yield Edit("return", last[0], f"x{text(last[0])}", watched=statement)
        elif (
            node.type == "command" and node == statement and not _STEERS.match(name) and name not in ("exit", "return")
        ):
            yield Edit("dropped", node, ":", watched=statement)

    def name_of(self, node: Node) -> str:
        return super().name_of(node) if node.type in ("function_definition", "variable_assignment") else ""

    def value_mark(self, node: Node) -> Mark:
        return Mark(node.start_byte, node.start_byte, "statement")

    def early_return(self, body: Node) -> str:
        return " return 0;"

    def recorder(self) -> list[tuple[int, str]]:
        """bats finds a test only at the start of a line."""
        return [(parts(self.root)[0].start_byte, f"{_RECORDER}twinhook_reach_FILE MARKS other 0\n")]

    def quoted(self, path: str) -> str:
        return shlex.quote(path)


def _is_statement(node: Node) -> bool:
    """Say whether another command can stand before this one. The condition of an `if` is marked as a whole."""
    if node.parent is None or node.parent.type not in _BLOCKS or _KEYWORD.match(text(node)):
        return False
    return node.prev_sibling is None or node.prev_sibling.type not in ("if", "elif")
