"""Read what an adapter asks of a Python probe. Python 3.8, standard library only."""

from __future__ import annotations

import os
from json import load, loads  # Bound now, because tests patch modules.
from typing import Any


def request_in(variable: str) -> Any:
    """The variable holds the request as JSON, or if that is long, the path of a file that does."""
    request = loads(os.environ[variable])
    if not isinstance(request, str):
        return request
    with open(request, encoding="utf-8") as file:
        return load(file)
