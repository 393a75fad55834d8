"""Servers of the user's, which a test starts on the loopback or on a socket file."""

import contextlib
import socket


@contextlib.contextmanager
def listening(family=socket.AF_INET, address=("127.0.0.1", 0), kind=socket.SOCK_STREAM):
    with socket.socket(family, kind) as server:
        server.bind(address)
        if kind == socket.SOCK_STREAM:
            server.listen(100)
        server.setblocking(False)
        yield server


def was_reached(server):
    try:
        server.accept()[0].close() if server.type == socket.SOCK_STREAM else server.recv(100)
    except BlockingIOError:
        return False
    return True
