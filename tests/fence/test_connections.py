"""Fenced code reaches the servers that it started and those that are allowed, and no others."""

import ipaddress
import os
import socket

import pytest
from fence.servers import listening, was_reached

from twinhook.process.fence import addresses, listeners

CONNECT = "socket.create_connection(({!r}, {})); print('connected')"
CONNECT_UNIX = "socket.socket(socket.AF_UNIX).connect({!r}); print('connected')"


@pytest.mark.parametrize(
    ("bound", "asked", "name"),
    [
        ("127.0.0.1", "localhost", "localhost"),
        ("127.0.0.1", "0.0.0.0", "localhost"),
        ("127.0.0.9", "127.0.0.9", "127.0.0.9"),
    ],
)
def test_a_server_that_was_there_is_refused_and_named_as_allow_takes_it(yard, bound, asked, name):
    with listening(address=(bound, 0)) as server:
        port = server.getsockname()[1]
        assert yard.run(CONNECT.format(asked, port)) != "connected" and not was_reached(server)
        assert list(yard.attempts.connections) == [f"{name}:{port}"]
        assert yard.run(CONNECT.format(asked, port), servers=(f"{name}:{port}",)) == "connected"


def test_an_address_of_ipv4_in_the_form_of_ipv6_is_the_same_server(yard):
    with listening() as server:
        yard.run(CONNECT.format("::ffff:127.0.0.1", server.getsockname()[1]))
        assert not was_reached(server)


def test_allowing_one_port_opens_no_other(yard):
    with listening() as allowed, listening() as other:
        yard.run(CONNECT.format(*other.getsockname()), servers=(f"localhost:{allowed.getsockname()[1]}",))
        assert not was_reached(other)


@pytest.mark.parametrize("send", ["sendto(b'x', ADDRESS)", "sendmsg([b'x'], [], 0, ADDRESS)", "connect(ADDRESS)"])
def test_a_datagram_is_refused_too(yard, send):
    with listening(kind=socket.SOCK_DGRAM) as server:
        code = "socket.socket(type=socket.SOCK_DGRAM)." + send.replace("ADDRESS", repr(server.getsockname()))
        assert yard.run(code).startswith("PermissionError") and not was_reached(server)


def test_a_socket_file_is_refused_even_in_a_writable_folder_and_through_a_link(yard, monkeypatch):
    monkeypatch.chdir(yard.inside)  # A socket's path must be short.
    os.symlink("db.sock", "link")
    with listening(socket.AF_UNIX, "db.sock") as server:
        for path in ("db.sock", "link"):
            assert yard.run(CONNECT_UNIX.format(path)).startswith("PermissionError") and not was_reached(server)
            assert list(yard.attempts.connections) == [str(yard.inside / "db.sock")]
        for allowed in (yard.inside / "db.sock", yard.inside):
            assert yard.run(CONNECT_UNIX.format("link"), servers=(str(allowed),)) == "connected"


def test_a_failed_bind_does_not_make_a_server_its_own(yard, monkeypatch):
    monkeypatch.chdir(yard.inside)
    with listening(socket.AF_UNIX, "db.sock") as by_file, listening() as by_port:
        for family, server in (("AF_UNIX", by_file), ("AF_INET", by_port)):
            code = f"""
                try:
                    socket.socket(socket.{family}).bind({server.getsockname()!r})
                except OSError:
                    socket.socket(socket.{family}).connect({server.getsockname()!r})
            """
            assert yard.run(code).startswith("PermissionError") and not was_reached(server)


def test_an_abstract_socket_is_refused_unless_it_is_allowed(yard):
    name = f"shop-{os.getpid()}"
    with listening(socket.AF_UNIX, f"\0{name}") as server:
        assert yard.run(CONNECT_UNIX.format(f"\0{name}")).startswith("PermissionError") and not was_reached(server)
        assert yard.run(CONNECT_UNIX.format(f"\0{name}"), servers=(f"@{name}",)) == "connected"


@pytest.mark.parametrize(
    ("family", "address"), [("AF_INET", ("127.0.0.1", 0)), ("AF_UNIX", "own.sock"), ("AF_UNIX", "\0own-@PID@")]
)
def test_a_server_of_its_own_is_reached_from_another_process_again_and_again(yard, family, address):
    code = f"""
        server = socket.socket(socket.{family})
        server.bind({address!r})
        server.listen()
        for _ in range(3):
            if not os.fork():
                os._exit(socket.socket(socket.{family}).connect_ex(server.getsockname()))
            assert os.wait()[1] == 0
        print("connected")
    """
    assert yard.run(code.replace("@PID@", str(os.getpid()))) == "connected" and not yard.attempts.connections


def test_a_port_that_nobody_listens_on_is_closed_and_not_refused(yard):
    with listening() as server:
        port = server.getsockname()[1]
    assert yard.run(CONNECT.format("127.0.0.1", port)).startswith("ConnectionRefused") and not yard.attempts.connections


def test_a_server_on_another_machine_is_refused(yard, monkeypatch):
    """The loopback stands in for the other machine, so that no test reaches for the network."""
    monkeypatch.setattr(addresses, "is_on_this_machine", lambda _: False)
    code = "own = socket.create_server(('127.0.0.7', 0)); socket.create_connection(own.getsockname())"
    assert yard.run(code).startswith("PermissionError") and next(iter(yard.attempts.connections)).startswith(
        "127.0.0.7:"
    )


def test_an_address_for_documentation_is_not_taken_for_this_machine():
    assert not addresses.is_on_this_machine(ipaddress.ip_address("198.51.100.77"))


@pytest.mark.parametrize(
    ("fetchers", "fetching", "is_reached", "is_stopped"),
    [
        ("python", "allow", True, False),
        ("python", "stop", False, True),
        ("python", "refuse", False, False),
        ("^pip", "allow", False, False),
    ],
)
def test_only_a_fetcher_gets_the_network_and_only_when_it_is_opened(yard, fetchers, fetching, is_reached, is_stopped):
    with listening() as server:
        yard.run(CONNECT.format(*server.getsockname()), fetching=fetching, fetchers=fetchers)
        assert (was_reached(server), yard.attempts.stopped_a_fetcher) == (is_reached, is_stopped)


def test_a_kernel_that_lists_no_sockets_by_netlink_gives_the_same_answers(yard, monkeypatch):
    monkeypatch.setattr(listeners, "_NETLINK_SOCK_DIAG", 31)
    with listening() as server:
        own = "own = socket.create_server(('127.0.0.1', 0)); socket.create_connection(own.getsockname()); "
        yard.run(own + CONNECT.format(*server.getsockname()))
        assert list(yard.attempts.connections) == [f"localhost:{server.getsockname()[1]}"]
