"""Warn of a check script that a commit adds with no twin."""

import re
from collections.abc import Iterator

from twinhook.commands.check_scripts import possible_scripts
from twinhook.git import staged
from twinhook.hooks.commit import StagedCommit
from twinhook.reports.text import command, printable
from twinhook.tools.project import ProjectFiles
from twinhook.verdict.finding import Finding

_MOST_NAMED = 5


def new_scripts(commit: StagedCommit) -> Iterator[Finding]:
    registries = commit.registries
    possible = re.compile(possible_scripts(registries))
    added = list(filter(possible.match, staged.added(commit.root))) if any(map(possible.match, commit.paths)) else []
    if not (added and commit.may_be_a_fix):  # What a merge or a revert brings is not new.
        return
    from twinhook.commands.discovery import scripts_without_twin  # Late: few commits add a script.

    with commit.engine.worker(commit.snapshot) as worker:
        scripts = scripts_without_twin(registries, added, ProjectFiles(worker.root))
    for script in scripts[:_MOST_NAMED]:
        warning = f"warning: {script} is a new check with no twin, so nothing shows that it can fail."
        yield Finding("twin", printable(f"{warning}\n  Give it one:  {command('suggest', script, '--write')}"))
    if rest := scripts[_MOST_NAMED:]:
        yield Finding("twin", f"warning: {len(rest)} more new check scripts have no twin.")
