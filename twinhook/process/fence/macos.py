"""Start commands inside the fence of macOS, which is Seatbelt. It refuses, but does not say what it has refused.

In a profile, the last rule that matches decides. An address is `localhost` or `*`, with a port. So the servers that
were there before a world are kept from it by their ports and their socket files.
"""

import os
import re
import socket
import subprocess
import sys
import tempfile
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from twinhook.errors import NoFence
from twinhook.process.backend import Backend
from twinhook.process.fence.rules import FenceRules
from twinhook.process.start import Start

_LAUNCHER = "/usr/bin/sandbox-exec"
# It exits 71 when a command is missing, which would read as the control's own red. A shell says 127.
_EXEC = ("/bin/sh", "-c", 'exec "$@"', "sh")
_DEVICES = r"^/dev/(null|zero|u?random|tty.*|ptmx|fd/.*|dtracehelper|std(out|err))$"
_NAME_SERVICE = "/private/var/run/mDNSResponder"
_LIMIT = 30.0
_TRIES = """
import socket, sys
for path in sys.argv[1:3]:
    try: open(path, "w").close()
    except OSError: pass
own = socket.create_server(("127.0.0.1", 0))
for address in (own.getsockname(), ("127.0.0.1", int(sys.argv[3])), sys.argv[4]):
    print(socket.socket(socket.AF_UNIX if isinstance(address, str) else socket.AF_INET).connect_ex(address) == 0)
"""


class SeatbeltFences:
    """Makes a profile for each world, since servers come and go."""

    def around(self, inner: Backend, rules: FenceRules | None, traces: bool) -> Backend:
        if rules is None or traces:
            raise NoFence("only Linux shows which files a control opens")
        caches = (Path.home() / "Library/Caches", Path(os.path.realpath(tempfile.gettempdir())).with_name("C"))
        return InSeatbelt(inner, profile(replace(rules, folders=(*rules.folders, *map(str, caches))), _sockets()))

    def close(self) -> None:
        """It holds nothing."""


class InSeatbelt(Backend):
    """Puts a profile around each command."""

    is_fenced = True

    def __init__(self, inner: Backend, rules: str) -> None:
        super().__init__(inner.env)
        self._rules = rules

    def confine(self, start: Start, scratch: Path) -> Start:
        return replace(start, argv=[_LAUNCHER, "-p", self._rules, *_EXEC, *start.argv])


def profile(rules: FenceRules, sockets: str) -> str:
    """Spell the rules for Seatbelt. `sockets` is what `netstat -an` has printed."""
    writable = [f"(subpath {_quoted(path)})" for path in (*rules.folders, *rules.paths)]
    compiled = [f'(require-all (subpath {_quoted(path)}) (regex #"{rules.compiled}"))' for path in rules.environments]
    above = {folder for path in rules.paths for folder in map(str, Path(path).parents) if not os.path.exists(folder)}
    ports = re.findall(r"(?m)^(?:tcp\S* +\d+ +\d+ +\S+\.(\d+) .*LISTEN|udp\S* +\d+ +\d+ +\S+\.(\d+) )", sockets)
    files = map(os.path.realpath, re.findall(r"(?m)^ *[0-9a-f]+ +(?:stream|dgram) .*? (/.*)$", sockets))
    return "\n".join(
        [
            "(version 1) (allow default) (deny file-write*) (deny network-outbound)",
            _rule("allow file-write*", [f'(regex #"{_DEVICES}")', *writable, *compiled]),
            _rule("allow file-write-create", (f"(literal {_quoted(folder)})" for folder in sorted(above))),
            _rule("deny file-write*", (f"(subpath {_quoted(path)})" for path in rules.protected)),
            _rule("allow network-outbound", ['(remote ip "localhost:*")']),
            _rule("allow network-outbound", (f"(remote unix-socket {each})" for each in writable)),
            _rule("deny network-outbound", map(_server, [*(f"localhost:{''.join(each)}" for each in ports), *files])),
            _rule("allow network-outbound", map(_server, [_NAME_SERVICE, *rules.servers])),
        ]
    )


def _rule(action: str, filters: Iterable[str]) -> str:
    """With no filter, a rule would hold for everything."""
    listed = " ".join(dict.fromkeys(filter(None, filters)))
    return f"({action} {listed})" if listed else ""


def _server(server: str) -> str:
    if server.startswith("/"):
        return f"(remote unix-socket (subpath {_quoted(server)}))"
    host, _, port = server.rpartition(":")
    is_local = host in ("localhost", "127.0.0.1", "[::1]")
    return f'(remote ip "{"localhost" if is_local else "*"}:{port}")' if port.isdecimal() else ""


def _quoted(text: str) -> str:
    return '"' + re.sub(r'["\\]', r"\\\g<0>", text) + '"'


def _sockets() -> str:
    """Only root may ask the kernel for the sockets of all users, and netstat is allowed to."""
    listed = subprocess.run(["/usr/sbin/netstat", "-an"], capture_output=True, timeout=_LIMIT, check=True)
    return os.fsdecode(listed.stdout)


def first_fault(folder: str) -> str | None:
    """See that a fence lets through what a world may do, and stops a write and both kinds of connection."""
    inside, outside, file = (os.path.join(folder, name) for name in ("inside", "outside", "s"))
    with socket.create_server(("127.0.0.1", 0)) as by_port, socket.socket(socket.AF_UNIX) as by_file:
        by_file.bind(file)
        by_file.listen()
        rules = profile(FenceRules(paths=(inside, file)), _sockets())
        tries = [sys.executable, "-I", "-c", _TRIES, inside, outside, str(by_port.getsockname()[1]), file]
        done = subprocess.run([_LAUNCHER, "-p", rules, *tries], capture_output=True, timeout=_LIMIT)
    faults = {
        f"Seatbelt did not start ({done.stderr.decode(errors='replace').strip()})": done.returncode != 0,
        "an allowed write failed": not os.path.exists(inside),
        "a forbidden write was not stopped": os.path.exists(outside),
        "connections were not told apart": done.stdout.split() != [b"True", b"False", b"False"],
    }
    return next((fault for fault, happened in faults.items() if happened), None)
