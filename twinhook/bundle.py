"""Find the folders that ship with twinhook."""

from pathlib import Path


def folder(name: str) -> Path:
    """Inside the package in a wheel, and beside it in a checkout."""
    package = Path(__file__).parent
    return package / "bundled" / name if (package / "bundled").is_dir() else package.parent / name
