"""Every key of a registry, once. The parser, its messages, the JSON Schema and the reference all come from here."""

from twinhook import tools
from twinhook.mutations.edits import Create, DeleteLine, Move, Remove, Replace, Threshold
from twinhook.process.container import ENGINES
from twinhook.registry.model import Allow, Container
from twinhook.registry.records import Key, RecordShape, TableShape
from twinhook.registry.shapes import (
    Choice,
    CommandShape,
    Day,
    FilePath,
    Flag,
    Glob,
    ListOf,
    Number,
    OutsidePath,
    Reason,
    Regex,
    ReportPath,
    Server,
    Size,
    TextShape,
)
from twinhook.verdict.facts import Accepted, Expect

VERSION = 1
RUNNERS = ("script", *tools.RUNNERS)

_ANY_TEXT = TextShape(needs="")
_SOME_TEXT = TextShape(needs=r"[\s\S]")
_ID = TextShape("a valid id: one line of text with no `:`, not empty", needs=r"^(?=.*\S)[^:\x00-\x1f\x7f]+$")
_NAMES = ListOf("a list of names", TextShape("a name"))
_GLOBS = ListOf("a list of globs", Glob("a glob"))
_SECONDS = Number("a number of seconds", 0.001, 1_000_000, whole=False)
_POLICY = Choice("block", "warn", "off")
_FILE = Key(FilePath(), "The file to change. A symlink is followed.", required=True)
_ENTRY = FilePath(follow=False)
_COUNT = Number("a whole number", 1, 1_000_000)

REPLACE = RecordShape(
    "`replace`",
    {
        "file": _FILE,
        "old": Key(_SOME_TEXT, "The text to find. It may span lines."),
        "matching": Key(Regex(), "What to find, in place of `old`."),
        "new": Key(_ANY_TEXT, "What to write there. Always literal: `\\1` is not a group.", required=True),
        "count": Key(_COUNT, "How many matches there must be; all are replaced. Default 1."),
    },
    one_of=("old", "matching"),
    make=Replace,
)
DELETE_LINE = RecordShape(
    "`delete-line`",
    {
        "file": _FILE,
        "containing": Key(_SOME_TEXT, "Text that the line holds."),
        "matching": Key(Regex(), "Searched for in each line, in place of `containing`."),
        "count": Key(_COUNT, "How many lines must match; all are deleted. Default 1."),
    },
    one_of=("containing", "matching"),
    make=DeleteLine,
)
THRESHOLD = RecordShape(
    "`threshold`",
    {
        "file": _FILE,
        "key": Key(TextShape(), "A dotted path in a TOML, YAML, JSON, INI or .env file."),
        "pattern": Key(Regex("a regex with one group", groups=1), "For any text file: the group is the value."),
        "to": Key(_ANY_TEXT, "The new value, as typed. A quoted value keeps its quotes.", required=True),
    },
    one_of=("key", "pattern"),
    make=Threshold,
)
CREATE = RecordShape(
    "`create`",
    {
        "file": Key(FilePath(), "The new file. Stale if it exists.", required=True),
        "content": Key(_ANY_TEXT, "All of its text.", required=True),
    },
    make=Create,
)
REMOVE = RecordShape("`remove`", {"file": Key(_ENTRY, "The file, or the symlink itself.", required=True)}, make=Remove)
MOVE = RecordShape(
    "`move`",
    {
        "file": Key(_ENTRY, "The file, or the symlink itself.", required=True),
        "to": Key(FilePath(), "Its new path. Stale if that exists.", required=True),
    },
    make=Move,
)
EDITS = {
    "patch": Key(FilePath(), "A unified diff, from `git diff` or `diff -u`."),
    "replace": Key(REPLACE, "Replace text."),
    "delete-line": Key(DELETE_LINE, "Delete whole lines."),
    "threshold": Key(THRESHOLD, "Change one value."),
    "create": Key(CREATE, "Add a file."),
    "remove": Key(REMOVE, "Delete a file."),
    "move": Key(MOVE, "Rename a file."),
}
EXPECT = RecordShape(
    "`expect`",
    {
        "output": Key(TextShape(), "Text that the mutant prints and the baseline does not."),
        "matches": Key(Regex(evidence=True), "The same, as a regex."),
        "exit": Key(Number("a failing exit code", 1, 255), "The control's exit code."),
        "test": Key(TextShape(), "Part of a failing test's id, or a lint rule's code."),
        "raises": Key(TextShape(), "An exception type that counts as a catch."),
    },
    filled=True,
    make=Expect,
)
ACCEPTED = RecordShape(
    "`accepted`",
    {
        "why": Key(Reason("a reason in words"), "Why the gap may stay.", required=True),
        "until": Key(Day(), "The last day, in UTC, on which it may. Default: for good."),
    },
    make=Accepted,
)
_CHANGE = {
    "why": Key(TextShape(needs=""), "Where the defect came from, or why the edit is harmless."),
    "owner": Key(Reason("text"), "Who looks after it, in place of the control's `owner`."),
    **EDITS,
    "edits": Key(
        ListOf("a list of edits", RecordShape("an edit", EDITS, one_of=tuple(EDITS)), filled=True),
        "Several edits, applied in order, all or none.",
    ),
}
MUTATION = RecordShape(
    "a mutation",
    {
        **_CHANGE,
        "expect": Key(EXPECT, "How this failure is told from any other. Not on a neutral."),
        "accepted": Key(ACCEPTED, "A known gap: it is still run, but does not reject the twin. Not on a neutral."),
    },
    one_of=(*EDITS, "edits"),
    misplaced={**dict.fromkeys(EXPECT.keys, "it belongs under `expect`"), "until": "it belongs under `accepted`"},
)
NEUTRAL = RecordShape(
    "a neutral",
    _CHANGE,
    one_of=MUTATION.one_of,
    misplaced={"expect": "a neutral must stay green, so there is no failure to expect"},
)
_SHARED = {
    "timeout": Key(_SECONDS, "The limit for one run. Without it, a mutant gets a multiple of the baseline's time."),
    "memory": Key(
        Size(), "The limit for one run's processes. Without it, a mutant gets a multiple of the baseline's peak."
    ),
    "attempts": Key(Number("a whole number", 1, 1000), "How often each world runs. Default 1."),
    "env": Key(
        TableShape("a mapping of names to text", TextShape("a variable's name", needs=r"^[^=\x00]+$"), _ANY_TEXT),
        "Environment variables, added to those of `defaults`. In `PATH`, the entry `$PATH` is the user's own."
        " `{job}` in a value is the number of the job, from 1.",
    ),
    "tags": Key(_NAMES, "Names to select the control by."),
    "resources": Key(_NAMES, "No two worlds that share one run at the same time."),
    "hook": Key(Flag(), "`false` if it is too slow for a commit. Default `true`."),
    "owner": Key(Reason("text"), "Who looks after it. It is shown with each verdict that needs work."),
}
_WRAP = Key(CommandShape(), "A command prefix, such as a container runtime, with placeholders such as `{copy}`.")
ALLOW = RecordShape(
    "`allow`",
    {
        "write": Key(
            ListOf("a list of paths", OutsidePath("a path")), "Files and folders that broken code may change."
        ),
        "connect": Key(ListOf("a list of servers", Server()), "Servers that broken code may use."),
    },
    filled=True,
    make=Allow,
)
CONTAINER = RecordShape(
    "`container`",
    {
        "image": Key(TextShape("the name of an image", needs=r"^\w\S*$"), "It has to be there already."),
        "service": Key(TextShape("the name of a service", needs=r"^\w[\w.-]*$"), "A compose service, in its place."),
        "compose": Key(ListOf("a list of files", TextShape("a path")), "The service's files, as for `compose -f`."),
        "path": Key(TextShape("an absolute path", needs=r"^/[^:]+$"), "Where the image expects the project."),
        "network": Key(Flag(), "`true` lets broken code reach the network, and servers on this machine."),
        "engine": Key(Choice(*ENGINES), "Default: the first of these that is installed."),
    },
    one_of=("image", "service"),
    make=Container,
)
CONTROL = RecordShape(
    "a control",
    {
        "run": Key(CommandShape(), "The command. A string runs under bash with pipefail; a list runs with no shell."),
        "pre-commit": Key(TextShape("a hook's id"), "A hook of `.pre-commit-config.yaml`, in place of `run`."),
        "twin": Key(TableShape("a mapping of ids to mutations", _ID, MUTATION), "The defects that it must catch."),
        "neutral": Key(
            TableShape("a mapping of ids to neutrals", _ID, NEUTRAL), "Harmless edits that must leave it green."
        ),
        "critical": Key(Flag(), "Its green is a reason not to review, so `coverage` demands a twin."),
        "exempt": Key(Reason("a reason in words"), "Why it needs no twin."),
        "inputs": Key(_GLOBS, "The files that it checks."),
        "outputs": Key(_GLOBS, "The files that it generates. They are backed up and restored too."),
        "cwd": Key(FilePath(), "Where its commands run. Default: the registry's folder."),
        "setup": Key(CommandShape(), "Runs before every world. What it starts lives until `teardown`."),
        "teardown": Key(CommandShape(), "Runs after every world, also after an interrupt or a failed `setup`."),
        "green-when": Key(Regex(evidence=True), "What the baseline must print, such as `checked [1-9]`."),
        "runner": Key(
            Choice(*RUNNERS, noun="`script`, or the name of a runner"),
            "The adapter, where the command does not show it.",
        ),
        "report": Key(ReportPath(), "The JUnit XML that it writes: a file, a folder of `*.xml` files, or a glob."),
        "rewrites": Key(Flag(), "It is a fixer that changes files, so it always runs in a private copy."),
        "wrap": Key(CommandShape(), "In place of the top level's `wrap`."),
        "container": Key(CONTAINER, "In place of the top level's `container`."),
        "allow": Key(ALLOW, "What it may reach beyond the fence, besides what the top level allows."),
        "fence": Key(Flag(), "In place of the top level's `fence`."),
        "in-place": Key(Flag(), "It must see your real tree, so `run` mutates that. The hooks cannot judge it."),
        **_SHARED,
    },
    one_of=("run", "pre-commit"),
    misplaced={"mutations": "they go under `twin`", "command": "the command goes under `run`"},
)
DEFAULTS = RecordShape("`defaults`", _SHARED)
FIXES = RecordShape(
    "`fixes`",
    {
        "run": Key(CommandShape(), "The test runner. Default: detected."),
        "cwd": Key(FilePath(), "Where it runs. Default: the registry's folder."),
        "tests": Key(_GLOBS, "Tests, their helpers and their data. Default: the usual names in each language."),
        "source": Key(_GLOBS, "What the hooks call source. Default: code in the tests' language."),
        "message": Key(
            Regex(), "Which commit subjects claim a fix. Default: fix, fixes or fixed, unless it is upkeep."
        ),
        "raises": Key(_NAMES, "Exception types that count as a catch; `source` is any from the project's own code."),
        "weak": Key(_POLICY, "A hollow added test, or a weakened one. Default `block`."),
        "gaps": Key(_POLICY, "Changed code that no test defends. Default `warn`."),
        "untested": Key(_POLICY, "A claimed fix with no candidate. Default `warn`."),
    },
)
REGISTRY = RecordShape(
    "the registry",
    {
        "version": Key(Number(f"the number {VERSION}", VERSION, VERSION), "The registry's format.", required=True),
        "controls": Key(TableShape("a mapping of ids to controls", _ID, CONTROL), "Ids are unique across all files."),
        "defaults": Key(DEFAULTS, "For the controls of this file and of those that it includes."),
        "include": Key(_GLOBS, "More registry files."),
        "discover": Key(
            ListOf("a list of patterns", TextShape("a pattern")),
            "Controls for `coverage` to look for: a glob of scripts, `make:TARGETS`, `npm:SCRIPTS`,"
            " `tox:ENVIRONMENTS`, `nox:SESSIONS` or `ci:CHECKS`. One that starts with `!` leaves out.",
        ),
        "fixes": Key(FIXES, "For `check` and the hooks. Only the root registry's counts."),
        "hook-budget": Key(
            Number("a number of seconds", 0, 1_000_000, whole=False),
            "The time for all that one hook does. Default 60. Only the root registry's counts.",
        ),
        "share": Key(_GLOBS, "Ignored paths that private copies link to. A mutant can change or delete them."),
        "wrap": _WRAP,
        "container": Key(CONTAINER, "The image or compose service in which every command runs."),
        "allow": Key(ALLOW, "What every control may reach beyond the fence."),
        "fence": Key(Flag(), "`false` runs broken code with no fence, and so with all your rights. Default `true`."),
    },
    spare="x-",
)
