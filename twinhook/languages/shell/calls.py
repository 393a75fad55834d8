"""Split shell code into the programs that it calls. Each word keeps its spelling, so that a call can be edited."""

import re
import shlex
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from tree_sitter import Node

from twinhook.languages.syntax import Grammar, field, text

Command = str | tuple[str, ...]
"""A string runs under bash with pipefail; a tuple is an argv, with no shell."""

GRAMMAR = Grammar("tree_sitter_bash", directives=r"^#!|^#\s*shellcheck\b")
_CALLS = ("command", "declaration_command", "unset_command", "test_command")
_SUBSTITUTIONS = ("command_substitution", "process_substitution")
_CONDITIONAL = ("if_statement", "elif_clause", "while_statement")
_RUN_IN_ORDER = ("program", "list", "pipeline", "redirected_statement", "subshell", "compound_statement")
_OPERATORS = ("&&", "||", "|", "|&", "&", ";")
_QUOTED = re.compile(r"""'([^']*)'|"((?:[^"\\]|\\.)*)"|\\\n|\\(.)""", re.DOTALL)
_ESCAPED_IN_QUOTES = re.compile(r'\\(?:([$`"\\])|\n)')


class Word(str):
    """A word of a shell command, unquoted. Variables and globs are not expanded."""

    spelling: str


@dataclass(frozen=True)
class ShellCall:
    """One program and its arguments, with the shell code around it."""

    words: tuple[str, ...]
    line: int = 1
    span: tuple[int, int] | None = None
    """The bytes that its words take up. None if it cannot be edited safely."""
    then: str = ""
    """The operator that follows it, such as `&&` or `|`."""
    consumed: bool = False
    """Its output goes to a file, a variable or another program."""
    tested: bool = False
    """Its exit code is a condition, of `if`, `while` or `!`."""
    nested: bool = False
    """It is in a branch, a loop, a function or a substitution, so it may not run, or run many times."""
    substituted: bool = False
    """It stands in `$(...)`, to make a word of another call."""
    redirects: tuple[str, ...] = ()
    """The files that it reads or writes through `<` and `>`."""


def calls(command: Command) -> list[ShellCall]:
    """List the calls in the order of the source. Those of code with a syntax error are a guess, and have no span."""
    if not isinstance(command, str):
        return [ShellCall(command, span=(0, 0))] if command else []
    source = _encoded(command)
    root = GRAMMAR.tree(source)
    found = []
    stack = [(root, ShellCall(()))]
    while stack:
        node, around = stack.pop()
        is_assignment = node.type == "variable_assignment" and node.parent and node.parent.type not in _CALLS
        if (node.type in _CALLS or is_assignment) and (call := _call(node, around, source)).words:
            found.append(replace(call, span=None) if root.has_error else call)
        stack += reversed(list(_children(node, around)))
    return found


def plain_words(command: Command) -> tuple[str, ...] | None:
    """Give the argv of a command, or None if a shell would do more with it than split it."""
    if isinstance(command, str) and re.search(r"[|&;<>()$`*?\[{~#!\n]", command.strip()):
        return None
    found = calls(command)
    return tuple(map(str, found[0].words)) if found and found[0].span else None


def replaced(command: Command, call: ShellCall, words: Sequence[str]) -> Command:
    """Give the command with other words for one of its calls. Globs and variables in those that stay still expand."""
    if not isinstance(command, str):
        return tuple(words)
    assert call.span, "only a call with a span can be edited"
    source = _encoded(command)
    edited = source[: call.span[0]] + _encoded(spelled(words)) + source[call.span[1] :]
    return edited.decode(errors="surrogateescape")


def spelled(command: str | Sequence[str]) -> str:
    """Write a command as it would be typed."""
    if isinstance(command, str):
        return command
    return " ".join(word.spelling if isinstance(word, Word) else shlex.quote(word) for word in command)


def without(args: Sequence[str], flags: Sequence[str] = (), valued: Sequence[str] = ()) -> list[str]:
    """Take options out of arguments. Those in `valued` take a value, after `=` or as the next word."""
    kept: list[str] = []
    rest = iter(args)
    for arg in rest:
        if arg in valued:
            next(rest, None)
        elif arg not in flags and arg.partition("=")[0] not in valued:
            kept.append(arg)
    return kept


def option_values(args: Sequence[str], *names: str) -> list[str]:
    """List the values that an option is given, after `=` or as the next word."""
    values = []
    for arg, following in zip(args, [*args[1:], None], strict=False):
        name, equals, value = arg.partition("=")
        if name in names and (equals or following is not None):
            values.append(value if equals else str(following))
    return values


def option_lists(args: Sequence[str], *names: str) -> list[str]:
    """List the values of an option that takes all words up to the next option."""
    values, is_open = [], False
    for arg in args:
        if arg.startswith("-"):
            name, equals, value = arg.partition("=")
            is_open = name in names
            values += [value] if is_open and equals else []
        elif is_open:
            values.append(arg)
    return values


def _children(node: Node, around: ShellCall) -> Iterator[tuple[Node, ShellCall]]:
    """Give each child of a node, with what its place there means for the calls inside it."""
    if node.type in _SUBSTITUTIONS:
        around = ShellCall((), consumed=True, nested=True, substituted=True)
    elif node.type == "negated_command":
        around = replace(around, tested=True)
    elif node.type not in _RUN_IN_ORDER:
        around = replace(around, nested=True, then="")
    if node.type not in ("list", "pipeline"):
        around = replace(around, redirects=())
    children = [child for child in node.children if child.type != "comment"]
    in_condition = node.type in _CONDITIONAL
    for at, child in enumerate(children):
        in_condition = in_condition and child.type not in ("then", "do_group")
        if not child.is_named or not child.child_count:
            continue
        following = children[at + 1] if at + 1 < len(children) else None
        own = replace(around, tested=True) if in_condition else around
        if node.type == "redirected_statement" and at == 0:
            own = _redirected(own, children[1:])
        elif following and following.type in _OPERATORS:
            own = _followed_by(own, following.type)
        elif following and following.is_named:
            own = replace(own, then="")
        yield child, own


def _followed_by(around: ShellCall, operator: str) -> ShellCall:
    """The grammar hangs a redirection on a whole list, though it is meant for the list's last call only."""
    piped = operator in ("|", "|&")
    if around.redirects:
        return replace(around, then=operator, consumed=piped, redirects=())
    return replace(around, then=operator, consumed=around.consumed or piped)


def _redirected(around: ShellCall, redirects: list[Node]) -> ShellCall:
    spellings = [text(redirect) for redirect in redirects]
    hidden = any(each.startswith((">", "1>", "&>")) and not each.endswith("&2") for each in spellings)
    # What follows `<<END` on its line, such as `| tee log`, is a part of the here-document's node.
    piped = any(child.type == "pipeline" for redirect in redirects for child in redirect.children)
    files = (_word(text(file)) for redirect in redirects for file in redirect.children_by_field_name("destination"))
    consumed = around.consumed or hidden or piped
    return replace(around, consumed=consumed, then="|" if piped else around.then, redirects=tuple(files))


def _call(node: Node, around: ShellCall, source: bytes) -> ShellCall:
    spans: list[tuple[int, int]] = []
    for child in node.children if node.type in _CALLS else [node]:
        if child.type.endswith("redirect"):
            if spans:
                break
            continue
        # The grammar cuts some words in two, as at a backslash before a line end.
        joins = spans and not source[spans[-1][1] : child.start_byte].replace(b"\\\n", b"")
        start = spans.pop()[0] if joins else child.start_byte
        spans.append((start, child.end_byte))
    words = tuple(_word(source[start:end].decode(errors="surrogateescape")) for start, end in spans if start < end)
    if node.type == "command" and not text(field(node, "name")):
        words = ()
    span = (spans[0][0], spans[-1][1]) if spans else None
    return replace(around, words=words, span=span, line=node.start_point.row + 1)


def _word(spelling: str) -> Word:
    word = Word(_QUOTED.sub(_unquoted, spelling))
    word.spelling = spelling
    return word


def _unquoted(quoted: re.Match[str]) -> str:
    single, double, escaped = quoted.groups("")
    return single or _ESCAPED_IN_QUOTES.sub(r"\1", double) or escaped


def _encoded(code: str) -> bytes:
    return code.encode(errors="surrogateescape")
