"""Take requests for runs from a socket, and fork for them. Python 3.8, standard library only.

A request is an environment and a descriptor for the output. The answers are the fork's id, and then its exit status.
"""

from __future__ import annotations

import array
import gc
import json
import os
import socket
import struct
import sys

_NUMBER = struct.Struct("i")
REFUSED = 0
"""In place of a fork's id."""


def ask(channel: socket.socket, environment: dict[str, str], output: int) -> None:
    request = json.dumps(environment).encode()
    channel.sendmsg([_NUMBER.pack(len(request))], [(socket.SOL_SOCKET, socket.SCM_RIGHTS, array.array("i", [output]))])
    channel.sendall(request)


def receive(channel: socket.socket) -> tuple[dict[str, str], int]:
    """Wait for a request. The process ends if no more can come."""
    descriptors = array.array("i")
    header, extras, _, _ = channel.recvmsg(_NUMBER.size, socket.CMSG_LEN(descriptors.itemsize))
    if not header:
        os._exit(0)
    descriptors.frombytes(extras[0][2])
    return json.loads(channel.recv(_NUMBER.unpack(header)[0], socket.MSG_WAITALL)), descriptors[0]


def say(channel: socket.socket, number: int) -> None:
    channel.sendall(_NUMBER.pack(number))


def hear(channel: socket.socket) -> int | None:
    """Gives None if the other side has ended."""
    data = channel.recv(_NUMBER.size, socket.MSG_WAITALL)
    return _NUMBER.unpack(data)[0] if data else None


def fork_for(channel: socket.socket) -> bool:
    """Give True in the fork, and False in the server once the fork has ended."""
    sys.stdout.flush()
    gc.freeze()  # Or the fork would copy the heap just to look for garbage in it.
    if not (child := os.fork()):
        gc.set_threshold(50_000)
        gc.enable()
        os.setsid()
        say(channel, os.getpid())
        channel.close()
        return True
    status = os.waitpid(child, 0)[1]
    say(channel, -os.WTERMSIG(status) if os.WIFSIGNALED(status) else os.WEXITSTATUS(status))
    return False
