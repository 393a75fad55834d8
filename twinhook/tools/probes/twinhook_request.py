"""Read what an adapter asks of a Python probe. Python 3.8, standard library only."""

from __future__ import annotations

import os
from collections.abc import Mapping
from json import load, loads  # Bound now, because tests patch modules.
from typing import Any


def request_in(variable: str, environment: Mapping[str, str] = os.environ) -> Any:
    """The variable holds the request's JSON in hexadecimal, or if that is long, the path of a file with it."""
    given = environment[variable]
    if given.isalnum():
        return loads(bytes.fromhex(given))
    with open(given, encoding="utf-8") as file:
        return load(file)
