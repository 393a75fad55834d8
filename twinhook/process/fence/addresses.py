"""Read the address in a socket call."""

import functools
import ipaddress
import os
import socket
import struct
from collections.abc import Iterator
from typing import NamedTuple

import psutil

from twinhook.process.fence.caller import Caller
from twinhook.process.fence.seccomp import StoppedCall

Host = ipaddress.IPv4Address | ipaddress.IPv6Address

_LONGEST_ADDRESS = 128
_MESSAGE_SIZE = 64
"""The size of `struct mmsghdr`. It starts with the address and its length, as `struct msghdr` does."""
_MOST_MESSAGES = 1024


class Endpoint(NamedTuple):
    """An address on an IP network."""

    host: Host
    port: int

    def __str__(self) -> str:
        if self.is_localhost:
            return f"localhost:{self.port}"
        return f"[{self.host}]:{self.port}" if self.host.version == 6 else f"{self.host}:{self.port}"

    @property
    def is_localhost(self) -> bool:
        return self.host.is_unspecified or str(self.host) in ("127.0.0.1", "::1")

    def covers(self, wanted: "Endpoint") -> bool:
        """Say whether a socket that is bound here gets what is sent to another endpoint."""
        host = wanted.host
        if host.is_unspecified:  # A connection to "any address" goes to the loopback.
            host = ipaddress.ip_address("127.0.0.1" if host.version == 4 else "::1")
        is_any = self.host.is_unspecified and self.host.version >= host.version
        return self.port == wanted.port and (is_any or self.host == host)


def named_by(call: StoppedCall, caller: Caller) -> Iterator[Endpoint | str]:
    """List the addresses in a call. That of a Unix socket is its path as it was given, or `@NAME`."""
    for pointer, length in _pointers(call, caller):
        data = caller.read(pointer, min(length & 0xFFFFFFFF, _LONGEST_ADDRESS)) if pointer else b""
        if address := parse(data):
            yield address


def parse(data: bytes) -> Endpoint | str | None:
    """Read a `struct sockaddr`. None for a family that reaches no server, such as the kernel's netlink."""
    family, port = int.from_bytes(data[:2], "little"), int.from_bytes(data[2:4], "big")
    if family == socket.AF_INET and len(data) >= 8:
        return Endpoint(unpacked_host(data[4:8]), port)
    if family == socket.AF_INET6 and len(data) >= 24:
        return Endpoint(unpacked_host(data[8:24]), port)
    if family == socket.AF_UNIX and data[2:3] == b"\0":
        return "@" + os.fsdecode(data[3:]).replace("\0", "@")
    if family == socket.AF_UNIX:
        path = os.fsdecode(data[2:].partition(b"\0")[0])
        return f"./{path}" if path.startswith("@") else path
    return None


def is_on_this_machine(host: Host) -> bool:
    return host.is_loopback or host.is_unspecified or host in _own_hosts()


def hosts_named(name: str) -> set[Host]:
    """Look up a host's addresses. A name that cannot be looked up has none."""
    try:
        answers = socket.getaddrinfo(name, None, type=socket.SOCK_STREAM)
    except (OSError, UnicodeError):
        return set()
    return {ipaddress.ip_address(str(answer[4][0]).partition("%")[0]) for answer in answers}


def _pointers(call: StoppedCall, caller: Caller) -> list[tuple[int, int]]:
    name, arguments = call.syscall.name, call.arguments
    if name in ("bind", "connect"):
        return [(arguments[1], arguments[2])]
    if name == "sendto":
        return [(arguments[4], arguments[5])]
    count = {"listen": 0, "sendmsg": 1}.get(name, min(arguments[2] & 0xFFFFFFFF, _MOST_MESSAGES))
    return [struct.unpack("QI", caller.read(arguments[1] + at * _MESSAGE_SIZE, 12)) for at in range(count)]


def unpacked_host(packed: bytes) -> Host:
    host = ipaddress.ip_address(packed)
    return (host.ipv4_mapped or host) if isinstance(host, ipaddress.IPv6Address) else host


@functools.cache
def _own_hosts() -> set[Host]:
    entries = (entry for interface in psutil.net_if_addrs().values() for entry in interface)
    own = (entry.address for entry in entries if entry.family in (socket.AF_INET, socket.AF_INET6))
    return {ipaddress.ip_address(address.partition("%")[0]) for address in own}
