"""The profile of macOS' fence. Only its self-test, on macOS itself, can show that Seatbelt obeys it."""

import sys

import pytest

from twinhook.process.fence.macos import profile
from twinhook.process.fence.rules import FenceRules

from project import IS_WINDOWS, replace

NETSTAT = """\
Active Internet connections (including servers)
Proto Recv-Q Send-Q  Local Address          Foreign Address        (state)
tcp4       0      0  192.168.1.5.50123      192.168.1.9.443        ESTABLISHED
tcp6       0      0  ::1.5432               *.*                    LISTEN
tcp46      0      0  *.8000                 *.*                    LISTEN
udp4       0      0  *.8125                 *.*
udp4       0      0  *.*                    *.*
Active LOCAL (UNIX) domain sockets
Address          Type   Recv-Q Send-Q            Inode             Conn             Refs          Nextref Addr
6f0d1c2b3a495867 stream      0      0 6f0d1c2b3a490001                0                0                0 /my db/.s.5432
6f0d1c2b3a495868 stream      0      0                0 6f0d1c2b3a495869                0                0
"""


@pytest.mark.skipif(IS_WINDOWS, reason="its paths are those of POSIX")
def test_servers_that_were_there_are_refused_unless_they_are_allowed():
    *_, refused, allowed = profile(FenceRules(paths=("/copy",), servers=("localhost:5432", "db:3306")), NETSTAT).split(
        "\n"
    )
    ports = " ".join(f'(remote ip "localhost:{port}")' for port in (5432, 8000, 8125))
    assert refused == f'(deny network-outbound {ports} (remote unix-socket (subpath "/my db/.s.5432")))'
    assert allowed.startswith("(allow") and allowed.endswith('(remote ip "localhost:5432") (remote ip "*:3306"))')


def test_a_path_stays_text_and_no_rule_is_left_without_a_filter():
    rules = profile(FenceRules(folders=('/a") (allow default',)), "")
    assert r'(subpath "/a\") (allow default")' in rules
    assert (rules.count("(deny file-write*"), rules.count("(deny network-outbound")) == (1, 1)


@pytest.mark.skipif(sys.platform != "darwin", reason="needs macOS")
def test_a_mutant_cannot_write_into_the_home_folder(user):
    user.write({"app.conf": "5\n"})
    user.control('grep -q 5 app.conf || { touch "$HOME/lost"; exit 1; }', replace("app.conf", "5", "9", exit=1))
    user.run(sys.executable, "-m", "twinhook", "run")
    assert user.json("status")["twins"] and not (user.home / "lost").exists()
