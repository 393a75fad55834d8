"""The few facts by which the systems differ, for code outside this package. The idle hook imports it."""

import os
import re
import signal
import subprocess
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

if sys.platform == "win32":
    PROGRAMS = "Scripts"
    STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGBREAK)
    UNLESS_IGNORED: tuple[int, ...] = ()
    OWN_GROUP: "dict[str, Any]" = {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP}
    # Python writes to a pipe in the code page of the machine. An environment has no `python3`.
    CONTROL_ENV: dict[str, str] = {"PYTHONIOENCODING": "utf-8", "BASH_FUNC_python3%%": '() { python "$@"; }'}
    GIT_SETTINGS: tuple[str, ...] = ("core.longpaths=true",)
    PIPE_ENCODING: str | None = "utf-8"
    _ENTRY = r"(?:[A-Za-z]:[\\/])?[^:;]+"
else:
    PROGRAMS = "bin"
    """The folder of a Python environment that holds its programs."""
    STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGQUIT)
    UNLESS_IGNORED: tuple[int, ...] = (signal.SIGHUP,)
    """These stop the work too, except under `nohup`."""
    OWN_GROUP: "dict[str, Any]" = {"process_group": 0}
    """The arguments with which `subprocess` keeps Ctrl-C from a child."""
    CONTROL_ENV: dict[str, str] = {}
    """What a control gets, unless the user has set it."""
    GIT_SETTINGS: tuple[str, ...] = ()
    PIPE_ENCODING: str | None = None
    """That of twinhook's own output, where it is not the locale's."""
    _ENTRY = r"(?:^|(?<=:))[^:]*"

STARTS_WARM = sys.platform == "linux"
"""Windows has no `fork`. On macOS a fork is unsafe once a system framework is loaded, and Seatbelt admits no server."""
HAS_SH = sys.platform != "win32"
"""Any program can start `sh` by its name."""


def entries(written: str) -> list[str]:
    """Split a list of folders that a registry has written with `:`."""
    return re.findall(_ENTRY, written)


def with_programs(folder: str) -> str:
    """Spell the `bin` of a Python environment as this system has it. Any other folder stays."""
    home, name = os.path.split(folder)
    return os.path.join(home, PROGRAMS) if name == "bin" and os.path.isdir(os.path.join(home, PROGRAMS)) else folder


def owner() -> str | None:
    """Give the user's ids as a container engine takes them, where files have such owners."""
    if sys.platform == "win32":
        return None
    return f"{os.getuid()}:{os.getgid()}"
