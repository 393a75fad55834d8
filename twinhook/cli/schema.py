"""`twinhook schema`"""

import click

from twinhook.cli import options
from twinhook.registry.schema import json_schema


@click.command("schema")
@click.option("--json", is_flag=True, hidden=True, expose_value=False)  # It prints JSON anyway.
def command() -> None:
    """Print the registry's JSON Schema, for completion in an editor.

    \b
    Example:
      twinhook schema > twinhook.schema.json
    """
    options.print_json(json_schema())
