"""The `twinhook` command."""

import gc
import os
import sys


def main() -> None:
    gc.set_threshold(100_000)  # Importing makes many objects and no garbage.
    _put_own_packages_first()
    if _is_idle_hook(sys.argv[1:]):
        return
    from twinhook.cli.main import main as command_line

    status = command_line(sys.argv[1:])
    gc.freeze()  # Or Python would walk every object once more on its way out.
    sys.exit(status)


def _is_idle_hook(arguments: list[str]) -> bool:
    """Whether this is a hook with nothing to do. Most are, and finding out is quicker than importing click."""
    match arguments:
        case ["hook", "pre-commit"] | ["hook", "commit-msg", _] if arguments[-1][:1] != "-":
            try:
                from twinhook.hooks.idle import is_idle

                return is_idle(*arguments[1:])
            except KeyboardInterrupt:
                sys.exit(130)
    return False


def _put_own_packages_first() -> None:
    """Move PYTHONPATH to the end of the search path. It is meant for the project, which may be a mutated click."""
    theirs = {os.path.abspath(entry) for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry}
    sys.path.sort(key=lambda entry: entry in theirs)


if __name__ == "__main__":
    main()
