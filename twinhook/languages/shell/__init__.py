"""Shell scripts. `calls` reads what they start."""

import re

from twinhook.languages.language import Language
from twinhook.languages.shell.accidents import ACCIDENT_LINES, ShellQuotes
from twinhook.languages.shell.calls import GRAMMAR

SHELLS = ("sh", "bash", "dash", "ksh", "zsh")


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
