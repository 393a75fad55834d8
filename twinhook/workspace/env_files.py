"""Read the variables in a project's `.env` files."""

import io
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

_NAME = re.compile(r"(^|/)(\.env(\.[^/]+|rc)?|[^/]+\.env)$")
_LARGEST = 1 << 20


def env_files(root: Path, names: Iterable[str]) -> Iterator[tuple[str, dict[str, str | None]]]:
    """Pick the `.env` files from a list of names, and give each with its variables."""
    for name in filter(_NAME.search, names):
        if text := _text(root / name):
            import logging

            from dotenv import dotenv_values  # Late: most projects have no such file.

            logging.getLogger("dotenv.main").disabled = True  # It would warn of each line that is shell code.
            yield name, dotenv_values(stream=io.StringIO(text), interpolate=False)


def _text(path: Path) -> str:
    try:
        is_readable = path.is_file() and path.stat().st_size <= _LARGEST
        return path.read_text(encoding="utf-8-sig", errors="replace") if is_readable else ""
    except OSError:
        return ""
