"""`twinhook init`"""

import shlex
from collections.abc import Iterator
from pathlib import Path

import click

from twinhook.authoring.find_controls import find_controls
from twinhook.authoring.find_databases import find_databases
from twinhook.authoring.init import SCHEMA_FILE, write_registry
from twinhook.authoring.try_controls import not_working
from twinhook.engine.engine import Engine
from twinhook.errors import NoFence
from twinhook.locate import NAME, work_tree
from twinhook.registry.model import Control, Registry
from twinhook.reports.fence import about_database
from twinhook.reports.text import command as spelled
from twinhook.reports.text import count, printable

_MOST_SCRIPTS = 5


@click.command("init")
def command() -> None:
    """Find this project's controls, and write a registry for them.

    \b
    Example:
      twinhook init
    """
    found = find_controls(Path.cwd())
    registry = write_registry(Path.cwd(), found)
    controls = registry.controls
    lines = [f"Wrote {NAME} with {count(len(controls), 'control')}. Editors complete it from {SCHEMA_FILE}."]
    width = max((len(control.id) for control in controls), default=0)
    lines += [f"  {control.id:{width}}  {_what_runs(control)}" for control in controls]
    if not controls:
        lines += ["", f"Next, name a check that you trust under `controls` in {NAME}, and give it a twin."]
    else:
        ways = [("From the code:", spelled("suggest", controls[0].id, "--write"))]
        for script, id in list(found.mutation_scripts.items())[:_MOST_SCRIPTS]:
            ways += [("From your script:", spelled("add", id, "--from-script", script))]
        if work_tree(registry.root):
            ways += [("From past fixes:", "twinhook mine --write")]
            ways += [("From a defect you type:", spelled("add", controls[0].id, "NAME", "--from-edit", "FILE"))]
        lines += ["", "Next, give a control its twin, and then run `twinhook run`:"]
        lines += [f"  {source:25} {line}" for source, line in ways]
    lines += [f"\n{about_database(database)}" for database in find_databases(registry.root)]
    click.echo(printable("\n".join(lines)))
    if guessed := [control for control in controls if control.id in found.of_packages]:
        click.echo(f"\nTrying {count(len(guessed), 'command')} for the tests of the packages, in a private copy.")
        click.echo(printable("\n".join(_tried(guessed, registry)) or "None of them fails."))


def _tried(controls: list[Control], registry: Registry) -> Iterator[str]:
    try:
        with Engine(registry.root) as engine:
            for control, seen in not_working(controls, engine):
                yield f"  {control.id} does not work yet: {seen.detail or 'a test fails'}. Log: {seen.log}"
                yield f"    Install what it needs, or change its `run` in {NAME}."
    except NoFence as error:
        yield f"They were not tried, since this machine has no fence: {error.cause}."


def _what_runs(control: Control) -> str:
    if control.run is None:
        return f"pre-commit hook {control.pre_commit}"
    first, *more = (control.run if isinstance(control.run, str) else shlex.join(control.run)).splitlines()
    return f"{first} ..." if more else first
