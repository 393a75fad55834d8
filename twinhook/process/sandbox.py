"""Start commands under bubblewrap. SECURITY.md says what that contains."""

import contextlib
import copy
import functools
import json
import os
import shutil
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from twinhook.errors import UsageError
from twinhook.process.backend import Backend
from twinhook.process.group import ProcessGroup
from twinhook.process.mounts import Mounts
from twinhook.process.start import Start

_SHARED = {"user": "--user", "mnt": "--mount", "net": "--net", "pid": "--pid", "ipc": "--ipc"}
# Without a user namespace of its own, and with any capability, root could make a mount writable again.
_ALWAYS = ("--unshare-user", "--unshare-uts", "--unshare-cgroup-try", "--cap-drop", "ALL")
_APART = ("--unshare-net", "--unshare-pid", "--unshare-ipc")
# bubblewrap exits 1 when a command is missing, which would read as the control's own red. A shell says 127.
_EXEC = ("/bin/sh", "-c", 'exec "$@"', "sh")
_START_LIMIT = 30.0
_APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_APPARMOR_REMEDY = """\
AppArmor restricts user namespaces on this machine, as Ubuntu does since 24.04. Load its profile for bubblewrap:
  sudo apt install apparmor-profiles
  sudo install -m 644 /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/
  sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict
Or, on a throwaway machine such as a CI runner, lift the restriction for all programs until the next boot:
  sudo sysctl -w kernel.apparmor_restrict_unprivileged_userns=0"""


class Sandbox(Backend):
    """Gives each run a file system, a loopback and process ids of its own. Only its copy and its cache outlast it."""

    isolation = "sandbox"
    is_container = True
    may_collide_unseen = False

    def __init__(
        self, env: Mapping[str, str], root: Path, readable: Sequence[Path], hidden: Sequence[Path], cache: Path
    ) -> None:
        """Commands get `env`, and see the `readable` paths. A `hidden` folder is empty but for those."""
        super().__init__({**env, "XDG_CACHE_HOME": str(cache)})
        self._bwrap = _bubblewrap(env.get("PATH"))
        self._root = root
        self._cache = self.build_cache = cache
        self._mounts = Mounts.of_system().readable(readable).emptied([Path("/tmp"), *hidden])
        self._shared_temp: Path | None = None
        self._enter_namespaces: tuple[str, ...] = ()

    def confine(self, start: Start, scratch: Path) -> Start:
        self._cache.mkdir(exist_ok=True)
        writable = [self._root, scratch, self._cache, *filter(None, [self._shared_temp])]
        mounts = self._mounts.writable(writable).readable([self._root / ".git"])
        # As arguments: in bubblewrap's own environment, LD_PRELOAD and its like would act outside.
        env = {"TMPDIR": str(self._shared_temp or "/tmp")} | start.env
        words = [
            *(*self._enter_namespaces, self._bwrap, *_ALWAYS, *(() if self._enter_namespaces else _APART)),
            *("--proc", "/proc", "--dev", "/dev", *mounts.arguments(), "--remount-ro", "/"),
            *(word for name, value in env.items() for word in ("--setenv", name, value)),
            *("--chdir", str(start.cwd), "--", *_EXEC, *start.argv),
        ]
        return Start(words, start.cwd, {})

    @contextlib.contextmanager
    def with_services(self, group: ProcessGroup, folder: Path) -> Iterator[Backend]:
        """Let commands share their namespaces, and `folder` as their TMPDIR, for as long as `group` lasts.

        The process that keeps the namespaces runs nothing of the project's, and cannot be reached into.
        """
        nsenter = shutil.which("nsenter", path=self.env.get("PATH"))
        if not nsenter:
            raise UsageError("--sandbox needs nsenter for a control with `setup` or `teardown`. Install util-linux.")
        keeper = [self._bwrap, *_ALWAYS, *_APART, "--dev-bind", "/", "/", "--proc", "/proc", "--info-fd", "1"]
        said = bytearray()
        start = Start([*keeper, "/bin/sh", "-c", "sleep 2000000000 &"], Path("/"), {"PATH": os.defpath})
        if group.run(start, _START_LIMIT, said.extend) != 0:
            raise _cannot_start(said.decode(errors="replace"))
        pid = json.loads(said)["child-pid"]
        with contextlib.ExitStack() as held:
            # By descriptor, because a process id can pass to another process.
            spaces = {flag: held.enter_context(open(f"/proc/{pid}/ns/{name}", "rb")) for name, flag in _SHARED.items()}
            flags = (f"{flag}=/proc/{os.getpid()}/fd/{space.fileno()}" for flag, space in spaces.items())
            shared = copy.copy(self)
            shared._shared_temp = folder
            shared._enter_namespaces = (os.path.abspath(nsenter), "--preserve-credentials", *flags, "--")
            yield shared


@functools.cache
def _bubblewrap(path: str | None) -> str:
    """Its absolute path, once it has been seen to work."""
    if not (found := shutil.which("bwrap", path=path)):
        raise UsageError(
            "--sandbox needs bubblewrap, and `bwrap` is not on PATH. Nothing was run. "
            "Install the package bubblewrap (Linux only), or use your own container with `wrap:`."
        )
    mounts = ("--proc", "/proc", "--dev", "/dev", *Mounts.of_system().arguments())
    trial = [found, *_ALWAYS, *_APART, *mounts, "/bin/sh", "-c", ":"]
    try:
        done = subprocess.run(trial, env={}, stdin=subprocess.DEVNULL, capture_output=True, timeout=_START_LIMIT)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise _cannot_start(str(error)) from error
    if done.returncode:
        raise _cannot_start(done.stderr.decode(errors="replace"))
    return os.path.abspath(found)


def _cannot_start(cause: str) -> UsageError:
    return UsageError(f"bubblewrap cannot start a sandbox here: {cause.strip()}\n{remedy()}")


def remedy(apparmor_switch: Path = _APPARMOR_SWITCH) -> str:
    """What to do about a bubblewrap that cannot start."""
    with contextlib.suppress(OSError):
        if apparmor_switch.read_bytes().strip() == b"1":
            return _APPARMOR_REMEDY
    return (
        "It needs user namespaces, which a container or a security policy may forbid. "
        "Allow them, or use your own container with `wrap:`."
    )
