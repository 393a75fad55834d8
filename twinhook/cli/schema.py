"""`twinhook schema`"""

import click

from twinhook.cli import options
from twinhook.registry.schema import json_schema


@click.command("schema")
@click.argument("name", type=click.Choice(["registry", "manifest"]), default="registry")
@click.option("--json", is_flag=True, hidden=True, expose_value=False)  # It prints JSON anyway.
def command(name: str) -> None:
    """Print the JSON Schema of the registry, for completion in an editor, or of the manifest.

    \b
    Example:
      twinhook schema > twinhook.schema.json
      twinhook schema manifest
    """
    if name == "manifest":
        from twinhook.evidence import format

        options.print_json(format.json_schema())
    else:
        options.print_json(json_schema())
