"""A red counts only between two green runs, with no other job in its way, whichever command asks."""

import socket

import pytest

from project import replace
from shop import NO_DISCOUNT, PRICES, PYTEST

WITHOUT_DISCOUNT = "def price(count):\n    return count * 10\n"
PASSES_ONCE = """
    import os
    from prices import price

    def test_bulk():
        price(10)
        ticket = os.path.join(os.environ["OUTSIDE"], "ticket")
        was_there = os.path.exists(ticket)
        open(ticket, "w").close()
        assert not was_there
"""


@pytest.fixture
def passes_once(project):
    project.commit({"prices.py": WITHOUT_DISCOUNT})
    project.stage({"prices.py": PRICES, "test_bulk.py": PASSES_ONCE})
    return project


def test_a_test_that_passes_only_once_proves_no_fix(passes_once):
    assert passes_once.json("check", "--attempts", "1", exit=3)["tests"][0]["verdict"] == "not-run"


def test_nor_is_it_proven_as_an_added_test(passes_once):
    assert [test["verdict"] for test in passes_once.json("review", "HEAD")["tests"]] == ["untried"]


def test_a_witness_stands_for_the_whole_only_while_the_source_is_the_same(project):
    rates = "KNOWN = {}\ndef rate(count):\n    return KNOWN.get(count, 10 - (count >= 10))\n"
    start = "import rates\ndef warm_up():\n    %s\n"
    tests = {
        "test_a.py": "import start\ndef test_start():\n    assert start.warm_up() is None\n",
        "test_b.py": "import rates\ndef test_bulk():\n    assert rates.rate(10) == 9\n",
    }
    project.commit({"rates.py": rates, "start.py": start % "pass", **tests})
    project.control(PYTEST, replace("rates.py", ">= 10", ">= 99"))
    assert project.verdicts() == ["caught"]
    project.write({"start.py": start % "rates.KNOWN[10] = 9"})
    assert project.verdicts(exit=1) == ["survived/weak"]


HOLDS = {
    "a port": 'held = socket.socket(); held.bind(("127.0.0.1", PORT))',
    "a lock": 'held = open(SHARED, "w"); fcntl.flock(held, fcntl.LOCK_EX | fcntl.LOCK_NB)',
    "a folder": "os.mkdir(SHARED); atexit.register(os.rmdir, SHARED)",
}
NEEDS_IT_ALONE = """
    import atexit, fcntl, os, socket, time
    from prices import price

    SHARED, PORT = os.environ["OUTSIDE"] + "/shared", %d

    def test_bulk():
        try:
            %s
        except OSError:
            assert False, "it is in use"
        time.sleep(0.5)
        assert price(10) == 90
"""


@pytest.mark.parametrize("thing", HOLDS)
def test_two_jobs_that_want_the_same_thing_earn_each_other_no_catch(project, thing):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    project.write({"prices.py": PRICES, "test_bulk.py": NEEDS_IT_ALONE % (port, HOLDS[thing])})
    unseen = [replace("prices.py", "count * 10", f"count * {each}") for each in (11, 12)]
    project.control(PYTEST, *unseen, NO_DISCOUNT)
    assert project.verdicts("--jobs", "2", exit=1) == ["survived/weak", "survived/weak", "caught"]
