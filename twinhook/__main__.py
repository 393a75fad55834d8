"""The `twinhook` command."""

import os
import sys


def main() -> None:
    _put_own_packages_first()
    from twinhook.cli.main import main as command_line

    sys.exit(command_line(sys.argv[1:]))


def _put_own_packages_first() -> None:
    """PYTHONPATH is meant for the project, which may be click itself, and may be mutated at this moment."""
    theirs = {os.path.abspath(entry) for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry}
    sys.path.sort(key=lambda entry: entry in theirs)


if __name__ == "__main__":
    main()
