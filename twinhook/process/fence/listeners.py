"""Find the sockets of this machine that listen at an address. Each is named as `Caller.open_file` names it."""

import contextlib
import os
import socket
import struct
from collections.abc import Iterator

from twinhook.process.fence.addresses import Endpoint, unpacked_host
from twinhook.process.fence.caller import Caller

_NETLINK_SOCK_DIAG, _BY_FAMILY, _DUMP, _ERROR, _DONE = 4, 20, 0x301, 2, 3
_HEADER = struct.Struct("IHHII")
_SOCKET = struct.Struct("B3x2s2x16s44xI")
"""Of `struct inet_diag_msg`: the family, the port, the address and the inode. See sock_diag(7)."""
_TCP_LISTEN = 10


def at_endpoint(caller: Caller, wanted: Endpoint, is_tcp: bool) -> set[str]:
    """List the sockets that would get what the caller sends to an endpoint."""
    sockets = None
    if is_tcp and os.readlink(f"{caller.proc}/ns/net") == os.readlink("/proc/self/ns/net"):
        with contextlib.suppress(OSError):  # A kernel may be built without it.
            sockets = [each for family in (socket.AF_INET, socket.AF_INET6) for each in _from_netlink(family)]
    if sockets is None:
        sockets = list(_from_tables(caller, "tcp" if is_tcp else "udp"))
    return {f"socket:[{inode}]" for bound, inode in sockets if bound.covers(wanted)}


def at_abstract_name(caller: Caller, name: str) -> set[str]:
    """List the Unix sockets that listen under a name that starts with `@`."""
    named = (row[5:7] for row in _rows(caller, "unix", 7) if row[7:] == [name])
    # A connection to it has the name too: with the state 03, or with no inode until it is accepted.
    return {f"socket:[{inode}]" for state, inode in named if state != "03" and inode != "0"}


def _from_netlink(family: int) -> Iterator[tuple[Endpoint, int]]:
    """Ask for the TCP listeners alone. The tables in /proc take milliseconds, since they walk all connections."""
    request = struct.pack("BBxxI48x", family, socket.IPPROTO_TCP, 1 << _TCP_LISTEN)
    with socket.socket(socket.AF_NETLINK, socket.SOCK_RAW, _NETLINK_SOCK_DIAG) as link:
        link.send(_HEADER.pack(_HEADER.size + len(request), _BY_FAMILY, _DUMP, 0, 0) + request)
        while data := link.recv(1 << 16):
            while data:
                length, kind, *_ = _HEADER.unpack_from(data)
                if kind == _ERROR or (kind == _DONE and any(data[_HEADER.size : length])):
                    raise OSError("the kernel lists no sockets")
                if kind == _DONE:
                    return
                _, port, host, inode = _SOCKET.unpack_from(data, _HEADER.size)
                yield (
                    Endpoint(unpacked_host(host[:4] if family == socket.AF_INET else host), int.from_bytes(port)),
                    inode,
                )
                data = data[(length + 3) & ~3 :]


def _from_tables(caller: Caller, protocol: str) -> Iterator[tuple[Endpoint, int]]:
    for table in (protocol, f"{protocol}6"):
        for _, local, _, state, *_, inode, _ in _rows(caller, table, 10):
            if protocol == "udp" or int(state, 16) == _TCP_LISTEN:
                host, _, port = local.partition(":")
                # The kernel prints an address as 32-bit words, each in the processor's byte order.
                packed = b"".join(bytes.fromhex(host[at : at + 8])[::-1] for at in range(0, len(host), 8))
                yield Endpoint(unpacked_host(packed), int(port, 16)), int(inode)


def _rows(caller: Caller, table: str, most_splits: int) -> list[list[str]]:
    try:
        with open(f"{caller.proc}/net/{table}", errors="surrogateescape") as file:
            return [row.split(maxsplit=most_splits) for row in file.read().splitlines()[1:]]
    except FileNotFoundError:  # IPv6 may be turned off.
        return []
