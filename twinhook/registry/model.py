"""A registry as frozen objects. Paths and globs are POSIX and relative to the project's root.

Nothing but `Registry.root` is absolute, so the same controls run in the user's tree and in any copy of it.
"""

from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Literal

from twinhook.git.message import CLAIM
from twinhook.languages.shell.calls import Command
from twinhook.mutations.edits import Edit, Patch
from twinhook.verdict.facts import Accepted, Expect, MutationFacts

Strictness = Literal["block", "warn", "off"]
LAXEST_FIRST: tuple[Strictness, ...] = ("off", "warn", "block")
JOB = "{job}"
"""In `env` and `allow`, this stands for the number of the job that runs the world."""


@dataclass(frozen=True)
class Position:
    """Where an entry is declared. It takes no part in equality, so moving an entry does not change it."""

    file: str = field(default="twinhook.yaml", compare=False)
    line: int = field(default=1, compare=False)


@dataclass(frozen=True)
class Mutation:
    """A declared defect or, among a control's neutrals, a declared harmless edit."""

    id: str
    edits: tuple[Edit, ...]
    why: str | None = None
    expect: Expect | None = None
    position: Position = field(default=Position(), repr=False)
    accepted: Accepted | None = None
    owner: str | None = None

    @property
    def is_accepted(self) -> bool:
        """It has an `accepted` that holds today."""
        today = datetime.now(UTC).date().isoformat()
        return self.accepted is not None and today <= (self.accepted.until or today)

    def blank_facts(self) -> MutationFacts:
        """Give its facts before anything has run."""
        accepted = self.accepted and replace(self.accepted, expired=not self.is_accepted)
        return MutationFacts(self.id, self.why, self.expect, accepted=accepted, owner=self.owner)


@dataclass(frozen=True)
class Allow:
    """What broken code may reach beyond the fence. A path starts with `/`, with `~`, or at the root with `./`."""

    write: tuple[str, ...] = ()
    connect: tuple[str, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.write or self.connect)

    def for_job(self, job: int) -> "Allow":
        return Allow(*(tuple(each.replace(JOB, str(job)) for each in kind) for kind in (self.write, self.connect)))

    def __or__(self, other: "Allow") -> "Allow":
        return Allow(tuple(dict.fromkeys(self.write + other.write)), tuple(dict.fromkeys(self.connect + other.connect)))


@dataclass(frozen=True)
class Container:
    """The image or the compose service in which a control's commands run."""

    image: str | None = None
    path: str | None = None
    """Where the image expects the project."""
    engine: str | None = None
    """With none, it is the first of the known engines that is installed."""
    service: str | None = None
    compose: tuple[str, ...] = ()
    """The files that define the service, from the control's folder. With none, compose looks for them."""
    network: bool = False


@dataclass(frozen=True)
class Control:
    """One entry of `controls`: a command whose green is trusted, and its twin."""

    id: str
    run: Command | None = None
    pre_commit: str | None = None
    cwd: str = "."
    env: tuple[tuple[str, str], ...] = ()
    critical: bool = False
    exempt: str | None = None
    inputs: tuple[str, ...] = ()
    outputs: tuple[str, ...] = ()
    tags: tuple[str, ...] = ()
    attempts: int = 1
    timeout: float | None = None
    setup: Command | None = None
    teardown: Command | None = None
    green_when: str | None = None
    runner: str | None = None
    report: str | None = None
    resources: tuple[str, ...] = ()
    rewrites: bool = False
    hook: bool = True
    wrap: tuple[str, ...] = ()
    """A command prefix; `{copy}` stands for the private copy's path."""
    mutations: tuple[Mutation, ...] = ()
    neutrals: tuple[Mutation, ...] = ()
    position: Position = field(default=Position(), repr=False)
    memory: int | None = None
    """The bytes that one world's processes may hold together."""
    owner: str | None = None
    allow: Allow = Allow()
    fence: bool = True
    in_place: bool = False
    container: Container | None = None

    @cached_property
    def bare(self) -> "Control":
        """Only what says how it is run. Two controls that run the same thing have equal ones."""
        unnamed = replace(self, id="", critical=False, exempt=None, inputs=(), tags=(), hook=True, owner=None)
        return replace(unnamed, mutations=(), neutrals=())

    @property
    def is_wrapped(self) -> bool:
        """Its commands start behind another program, and may see a file system of their own."""
        return bool(self.wrap or self.container)

    @property
    def needs_copy(self) -> bool:
        """It must stay out of the user's tree. Any pre-commit hook may rewrite the files that it is given."""
        return self.rewrites or self.is_wrapped or bool(self.pre_commit)

    @property
    def separates_jobs(self) -> bool:
        """Its `env` gives each job a database, a port or a folder of its own."""
        return any(JOB in value for _, value in self.env)

    @cached_property
    def exclusive(self) -> frozenset[str]:
        """Names of what its worlds need to themselves: its `resources`, and whatever it is allowed to reach."""
        if self.separates_jobs:
            return frozenset(self.resources)
        # One file or server has many spellings, so all paths count as one thing, and a port does for any host.
        ports = {"" if "/" in server else server.rpartition(":")[2] for server in self.allow.connect}
        allowed = ports | ({""} if self.allow.write else set())
        return frozenset({*self.resources, *(f"allow\0{each}" for each in allowed)})

    @property
    def edits(self) -> list[Edit]:
        """Those of all its mutations and neutrals."""
        return [edit for mutation in (*self.mutations, *self.neutrals) for edit in mutation.edits]

    @property
    def patches(self) -> list[str]:
        return [edit.file for edit in self.edits if isinstance(edit, Patch)]


@dataclass(frozen=True)
class Discover:
    """One `discover` entry, and the folder of the registry that holds it."""

    kind: str
    """`file`, `ci`, or the name of a task runner."""
    pattern: str
    folder: str = "."
    negated: bool = False
    """What it matches is left out."""


@dataclass(frozen=True)
class Fixes:
    """The `fixes` section, which says how a change is judged."""

    run: Command | None = None
    cwd: str = "."
    tests: tuple[str, ...] = ()
    source: tuple[str, ...] = ()
    message: str = CLAIM
    raises: tuple[str, ...] = ()
    weak: Strictness = "block"
    untested: Strictness = "warn"
    gaps: Strictness = "warn"


@dataclass(frozen=True)
class Registry:
    """A root registry file, joined with all that it includes."""

    root: Path
    """The git work tree, else the root registry's folder."""
    files: tuple[str, ...]
    """The root registry, then those that it includes."""
    controls: tuple[Control, ...] = ()
    includes: tuple[str, ...] = ()
    discover: tuple[Discover, ...] = ()
    fixes: Fixes = Fixes()
    hook_budget: float = 60.0
    share: tuple[str, ...] = ()
    """Globs of the ignored paths that private copies link to."""
    wrap: tuple[str, ...] = ()
    """The root registry's own, for the commands that no control gives. So are `container`, `allow` and `fence`."""
    allow: Allow = Allow()
    fence: bool = True
    container: Container | None = None

    def new_control(self, id: str, run: Command, cwd: str, env: tuple[tuple[str, str], ...] = ()) -> Control:
        """Make a control for a command that the registry does not declare, under its top-level settings."""
        control = Control(id, run, cwd=cwd, env=env)
        return replace(control, wrap=self.wrap, container=self.container, allow=self.allow, fence=self.fence)

    @property
    def twinned(self) -> tuple[Control, ...]:
        return tuple(control for control in self.controls if control.mutations)
