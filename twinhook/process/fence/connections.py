"""Decide on a system call that names a socket's address. Code in the fence may reach the servers that it started."""

import contextlib
import errno
import os
import signal

from twinhook.process.fence import addresses, listeners, writes
from twinhook.process.fence.addresses import Endpoint, Host
from twinhook.process.fence.caller import Caller
from twinhook.process.fence.rules import Attempts, FenceRules, Fetching
from twinhook.process.fence.seccomp import StoppedCall

_DNS_PORT = 53
_NAME_SERVICES = (
    "/run/nscd/",
    "/var/run/nscd/",
    "/run/systemd/resolve/",
    "/run/systemd/userdb/",
    "/var/lib/sss/pipes/",
)
"""The C library asks these for the names of hosts and users. A question changes nothing."""
_MOST_NOTED = 100


class Connections:
    """Knows which sockets belong to the code inside one fence."""

    def __init__(self, rules: FenceRules) -> None:
        self._rules = rules
        self._own_sockets: set[str] = set()
        self._own_files: set[str] = set()
        self._known_hosts: dict[str, set[Host]] = {}

    def adopt(self, socket_file: str) -> None:
        """Count a socket file that twinhook made for the code inside as that code's own."""
        self._own_files.add(os.path.realpath(socket_file))

    def decide(self, call: StoppedCall, caller: Caller, attempts: Attempts, fetching: Fetching) -> int:
        """Give the `errno` with which the call must fail, or 0."""
        descriptor = call.arguments[0]
        self._own_sockets.add(caller.open_file(descriptor))
        for address in addresses.named_by(call, caller):
            if call.syscall.name == "bind":
                error = self._bind(address, caller, attempts)
            elif isinstance(address, Endpoint):
                error = self._to_endpoint(address, caller.protocol(descriptor), caller, attempts, fetching)
            else:
                error = self._to_unix_socket(address, caller, attempts)
            if error:
                return error
        return 0

    def _bind(self, address: Endpoint | str, caller: Caller, attempts: Attempts) -> int:
        if isinstance(address, Endpoint):
            if address.port:  # For port 0 the kernel picks a free one.
                attempts.used.add(f"port {address.port}")
            return 0
        if address.startswith("@"):
            attempts.used.add(address)
            return 0
        path, exists = caller.resolve(address)
        if exists:  # It is someone else's, and the kernel says that it is in use.
            attempts.wanted.add(path)
            return 0
        if error := writes.decide_path("replace", path, exists, self._rules, attempts):
            return error
        self._own_files.add(path)
        return 0

    def _to_unix_socket(self, address: str, caller: Caller, attempts: Attempts) -> int:
        if address.startswith("@"):
            name, is_foreign = address, not self._own_sockets.issuperset(listeners.at_abstract_name(caller, address))
        else:
            name, exists = caller.resolve(address, follow=True)
            is_foreign = exists and name not in self._own_files and not name.startswith(_NAME_SERVICES)
        attempts.wanted.add(name)
        is_allowed = any(f"{name}/".startswith(f"{server}/") for server in self._rules.servers)
        return self._refuse(name, attempts) if is_foreign and not is_allowed else 0

    def _to_endpoint(self, to: Endpoint, protocol: str, caller: Caller, attempts: Attempts, fetching: Fetching) -> int:
        # The C library connects to port 0 to learn a route. Nothing can be sent there.
        if to.port in (0, _DNS_PORT) or self._is_allowed(to):
            return 0
        if addresses.is_on_this_machine(to.host):
            attempts.wanted.add(f"port {to.port}")
            is_tcp = "TCP" in protocol
            listening = listeners.at_endpoint(caller, to, is_tcp)
            if is_tcp and not listening:  # A firewall rule could still lead it into a container.
                return errno.ECONNREFUSED
            # By a datagram, Gradle asks the user's own daemon to let go of the cache that they share.
            if listening <= self._own_sockets or (not is_tcp and self._rules.is_fetcher(caller.command_line())):
                return 0
        if fetching != "refuse" and self._rules.is_fetcher(caller.command_line()):
            if fetching == "allow":
                return 0
            attempts.stopped_a_fetcher = True
            with contextlib.suppress(OSError):
                os.kill(caller.thread, signal.SIGKILL)
        return self._refuse(str(to), attempts)

    def _is_allowed(self, to: Endpoint) -> bool:
        for name, _, port in (server.rpartition(":") for server in self._rules.servers):
            if port != str(to.port):
                continue
            if name == "localhost" and to.is_localhost:
                return True
            hosts = self._known_hosts.setdefault(name, set())
            if to.host not in hosts:  # A name may lead to other addresses with each question.
                hosts |= addresses.hosts_named(name.strip("[]"))
            if to.host in hosts:
                return True
        return False

    def _refuse(self, server: str, attempts: Attempts) -> int:
        if len(attempts.connections) < _MOST_NOTED and not self._rules.is_unimportant(server):
            attempts.connections[server] = None
        return errno.EACCES
