"""What tools print where their report cannot be read, as deep inside a script or a pre-commit hook.

It is one table, and not a part of each tool's module, so that watching a script need not import every tool.
"""

import re
from collections.abc import Collection
from pathlib import Path

from twinhook.languages.accident import AccidentLine, QuoteReader
from twinhook.output.accidents import Accidents
from twinhook.output.quoted_source import QuotedSourceFilter

LINTER_WORDS = r"flake8|[EFW]\d{3}|pylint|ruff|eslint|mypy|pyright|clippy"
"""A regex of the words by which a commit's subject speaks of a linter."""
_MAKE = r"g?make(\[\d+\])?: "
_COULD_NOT_WORK = (
    AccidentLine("No such file", _MAKE + r".*: No such file or directory$", "crash"),
    AccidentLine("Segmentation fault", _MAKE + r".*\] Segmentation fault", "crash"),
    # The word before the exit code is "Error" only in English.
    AccidentLine("***", _MAKE + r"\*\*\* .*\] \S+ 1(2[679]|[3-5]\d)$", "crash"),
    AccidentLine("***", _MAKE + r"\*\*\* No |\S+:\d+: \*\*\* missing separator", "broken"),
    AccidentLine("compilation errors", r"Execution of .* aborted due to compilation errors", "broken"),
    AccidentLine("issing script", r"npm (error|ERR!) [Mm]issing script", "broken"),
    # A linter that could not read the code: ruff, flake8, mypy, eslint, prettier, black, shellcheck and tsc.
    AccidentLine("invalid-syntax", r"(.*: |\s*)invalid-syntax\b", "broken"),
    AccidentLine("SyntaxError: ", r"(.*:\d+: |\[error\] .*: |\s*)SyntaxError: ", "broken"),
    AccidentLine("E9", r"(.*: |\s*)E9(99|02)\b", "broken"),
    AccidentLine("ruff failed", r"ruff failed", "broken"),
    AccidentLine("[syntax]", r".*  \[syntax\]$", "broken"),
    AccidentLine("[import-not-found]", r".*  \[import-not-found\]$", "broken"),
    AccidentLine("Parsing error: ", r".*\d.*\sParsing error: ", "broken"),
    AccidentLine("error: ", r"error: (Failed to parse|cannot (format|parse))", "broken"),
    AccidentLine("SC107", r"(?!.*disable=).*\bSC107[23]\b", "broken"),
    AccidentLine("error TS1", r".*error TS1(?!360)\d{3}:", "broken"),
)
_TALLY = (
    r"tests?|specs?|examples?|suites?|files?|cases?|checks?|assertions?|runs?|ran|total|of|out|in|and|with|results?"
    r"|(pass|fail|skipp?|error|warning|problem|failure)(e?s|ed|ing)?|ok|pending|todo|found|generated|elapsed|time|m?s"
)
_BANNER = re.compile(
    "|".join(
        (
            _MAKE,
            r"npm (error|ERR!|warn|WARN)\b|\W*(ELIFECYCLE|ERR_PNPM_\w+)|Exit status \d+$|> \S+@\S* \S+( /.*)?$",
            r"error Command failed with exit code|info Visit https://yarnpkg|error: script .* exited with",
            r"error: [Rr]ecipe .* failed|task: Failed to run task|ninja: build stopped|exit status \d+$",
            r"\S+: (exit -?\d+ \(|commands(_pre|_post)?\[\d+\]> )|  \S+: FAIL code |  evaluation failed :\(|nox > ",
            r"(\[INFO\] )?BUILD FAIL|FAILURE: Build failed|error: (test failed, to rerun|could not compile)",
            r"Node\.js v\d|Traceback \(most recent call last\)",
            # A count: numbers, and no word but those of a tally.
            rf"(?=.*\d)(?i:[\W\d_]*+(({_TALLY})(?![a-z])[\W\d_]*+)+)$",
        )
    )
)


def is_banner(line: str) -> bool:
    """Say whether a line is a runner's count, or what a task runner says of any command that fails."""
    return _BANNER.match(line) is not None


def accidents(root: Path, cwd: Path, scripts: Collection[str] = ()) -> Accidents:
    """Make a reader of the accidents of every language and tool."""
    return Accidents(root, cwd, _COULD_NOT_WORK, scripts)


def quoted_source_filter() -> QuotedSourceFilter:
    """Make a filter of the source code that any language or tool quotes."""
    return QuotedSourceFilter([_PytestQuotes(), _RspecQuotes(), _BoxedQuotes()])


class _PytestQuotes(QuoteReader):
    """pytest prints a failed test's source under its name, up to the output that it captured."""

    signs = ("= FAILURES =", "= ERRORS =")

    def __init__(self) -> None:
        self._in_traceback = False

    def is_quote(self, line: str) -> bool:
        if section := re.match(r"=+ (.+) =+$", line):
            self.busy = section[1] in ("FAILURES", "ERRORS")
            self._in_traceback = False
        elif self.busy and re.match(r"-+ Captured .* -+$|_+ .* _+$", line):
            self._in_traceback = line[0] == "_"
        return self._in_traceback and line[0] in " >"


class _RspecQuotes(QuoteReader):
    """RSpec prints the failed expression after `Failure/Error:`, or below it if it has several lines."""

    signs = ("Failure/Error:",)

    def is_quote(self, line: str) -> bool:
        if line.lstrip().startswith("Failure/Error:"):
            self.busy = line.strip() == "Failure/Error:"
            return True
        self.busy &= bool(line.strip())
        return self.busy


class _BoxedQuotes(QuoteReader):
    """The compiler behind vitest draws a box around the source, and no carets."""

    signs = ("╭─[",)

    def is_quote(self, line: str) -> bool:
        self.busy = "╭─[" in line or (self.busy and re.match(r"[\s\d]*[│┆·]", line) is not None)
        return self.busy and re.match(r"\s*\d+ │", line) is not None
