"""What shells, and the programs that they start, print in English when a script goes wrong."""

import re

from twinhook.languages.accident import AccidentLine, QuoteReader

_SHELL = r"(?:\S*sh|.*: (?:line )?\d+): "
# dash's words are few enough for a finding to look the same, so the line must give a shell or a line number.
_NOT_FOUND = (
    r"(((\S*/)?(ba|da|k|z)?sh|.*sh: (line )?\d+): .*: |(\.?/.*|(.*/)?\.?[^./]+): (line )?\d+: (\S+: )+)not found$"
)
_SIGNALS_ON_MACOS = ("Killed: 9", "Abort trap: 6", "Bus error: 10", "Illegal instruction: 4", "Trace/BPT trap: 5")

ACCIDENT_LINES = (
    AccidentLine("command not found", _SHELL + r".*: command not found$", "crash"),
    AccidentLine("not recognized", r".* is not recognized as an internal or external command", "crash"),
    AccidentLine("not found", _NOT_FOUND, "crash"),
    AccidentLine(": failed to ", r"\S+: failed to (run command|execute) .*: (No such file|Permission denied)", "crash"),
    AccidentLine("error token is", _SHELL + r"(?!.*syntax error).*\(error token is ", "crash"),
    AccidentLine("arithmetic expression: ", _SHELL + r"arithmetic expression: ", "crash"),
    AccidentLine("division by zero", r"(expr|g?awk|\S*zsh):.* division by zero", "crash"),
    AccidentLine("unbound variable", r".*: unbound variable$", "crash"),
    AccidentLine("not set", _SHELL + r".*: parameter (null or )?not set$", "crash"),
    AccidentLine("No such file", r"(.*: line \d+|(/usr/bin/)?env|xargs): .*: No such file or directory$", "crash"),
    AccidentLine("Permission denied", _SHELL + r".*: Permission denied$", "crash"),
    AccidentLine("Segmentation fault", r"(.*\d )?Segmentation fault", "crash"),
    AccidentLine("Killed", r"(.*: line \d+: +\d+ )?Killed\b(\s{2}|$)", "crash"),
    AccidentLine("Aborted", r"(.*: line \d+: +\d+ Aborted|Aborted \(core dumped\))", "crash"),
    *(AccidentLine(words, rf"(.*: line \d+: +\d+ |.*\*\*\* .*\] )?{words}\b", "crash") for words in _SIGNALS_ON_MACOS),
    AccidentLine("ad substitution", _SHELL + r".*[Bb]ad substitution$", "crash"),
    AccidentLine(" expected", _SHELL + r"(\[|test): .*(integer( expression)?|(un|bin)ary operator) expected$", "crash"),
    AccidentLine("Illegal number", _SHELL + r".*Illegal number: ", "crash"),
    AccidentLine("yntax error", _SHELL + r"(.*: )?[Ss]yntax error", "broken"),
    AccidentLine("unexpected EOF", _SHELL + r"unexpected EOF while looking", "broken"),
)


class ShellQuotes(QuoteReader):
    """bash quotes the line of a syntax error, and bats the command that failed."""

    signs = ("`",)

    def is_quote(self, line: str) -> bool:
        return "`" in line and re.match(r".*: line \d+: `.*'$|#   `.*' failed", line) is not None
