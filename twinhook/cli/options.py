"""Options and output that commands have in common."""

import json
import re
from pathlib import Path
from typing import Any

import click

from twinhook.errors import TwinhookError

registry = click.option(
    "--registry",
    "registry_path",
    type=click.Path(path_type=Path),
    help="The registry. By default twinhook.yaml, from this folder upwards.",
)
as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON document; progress goes to stderr.")
sandbox = click.option("--sandbox", is_flag=True, help="Run controls under bubblewrap, with no network and no home.")


def _jobs(_context: click.Context, _parameter: click.Parameter, value: str | None) -> int | None:
    if value is not None and not re.fullmatch(r"auto|[1-9]\d{0,2}", value):
        raise click.BadParameter(f"{value!r} is neither `auto` nor a number from 1 to 999.")
    return None if value is None else 0 if value == "auto" else int(value)


def _shard(_context: click.Context, _parameter: click.Parameter, value: str | None) -> object:
    if value is None:
        return None
    if not (found := re.fullmatch(r"(\d{1,6})/(\d{1,6})", value)):
        raise click.BadParameter(f"{value!r} is not I/N, as in 1/4.")
    from twinhook.engine.selection import Shard

    return Shard(int(found[1]), int(found[2]))


jobs = click.option("--jobs", "-j", metavar="N|auto", callback=_jobs, help="Work in N private copies at once.")
shard = click.option("--shard", metavar="I/N", callback=_shard, help="Take one even share of the work.")


def print_json(document: dict[str, Any]) -> None:
    click.echo(json.dumps(document, indent=2))


def complete_twin(context: click.Context, _parameter: click.Parameter, typed: str) -> list[str]:
    """Shell completion of CONTROL and CONTROL:MUTATION."""
    from twinhook.registry.load import load

    try:
        controls = load(context.params.get("registry_path")).twinned
    except TwinhookError:
        return []
    names = [f"{c.id}:{m.id}" for c in controls for m in c.mutations] if ":" in typed else [c.id for c in controls]
    return [name for name in names if name.startswith(typed)]


def own_the_process() -> None:
    """Call before running controls: this process is twinhook's alone, so any orphan it inherits is a control's."""
    from twinhook.process.guardian_pipe import GuardianPipe
    from twinhook.process.native import processes

    processes.adopt_orphans()
    GuardianPipe.adopts = True
