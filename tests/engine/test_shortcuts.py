"""A shortcut never changes a verdict."""

import json
import sqlite3

import pytest

from project import TWINHOOK, replace
from shop import NO_DISCOUNT, PRICES, PYTEST, PYTHON_SHOP, TYPO

COUNTED = """
    import os, pytest

    @pytest.fixture(autouse=True)
    def counted(request):
        with open(os.environ["OUTSIDE"] + "/tests", "a") as file:
            print(request.node.name, file=file)
"""
CRASHES_FIRST = "from prices import price\ndef test_ratio():\n    1 / (price(10) - 100)\n"
SLOW = {"test_slow.py": "import time\ndef test_slow():\n    time.sleep(0.25)\n"}
SLOW_SHOP = {**PYTHON_SHOP, **SLOW}


def executed(project):
    path = project.outside / "tests"
    names = path.read_text().split()
    path.unlink()
    return names


def part_of_next_run(project):
    return project.json("run")["twins"][0]["mutations"][0]["part"]


def test_both_modes_give_the_same_verdicts(project):
    project.commit({**SLOW_SHOP, "test_a.py": CRASHES_FIRST, "rates.py": "RATE = 2\n"})
    project.commit({"test_rates.py": "import rates\ndef test_rate():\n    assert rates.RATE == 2\n"})
    project.control(
        PYTEST,
        NO_DISCOUNT,
        TYPO,
        {**TYPO, "expect": {"raises": "NameError"}},
        {**NO_DISCOUNT, "expect": {"test": "test_one"}},
        {**NO_DISCOUNT, "expect": {"output": "2 failed"}},
        replace("prices.py", ">= 10", ">= 9"),
        replace("rates.py", "2", "3"),
    )
    slow = project.verdicts("--no-shortcuts", "--isolate", exit=1)
    caught = "caught"
    assert slow == [caught, "unattributed/crash", caught, "unattributed/unexpected", caught, "survived/weak", caught]
    (project.root / ".git/twinhook/ledger.sqlite").unlink()
    assert project.verdicts("--jobs", "2", exit=1) == slow
    assert project.verdicts(exit=1) == slow


@pytest.mark.parametrize("run", [PYTEST, "pytest -q", "make test"])
def test_a_later_run_needs_only_the_witness(project, run):
    project.write({**SLOW_SHOP, "conftest.py": COUNTED, "Makefile": b"test:\n\tpython -m pytest\n"})
    project.control(run, NO_DISCOUNT)
    project.twinhook("run")
    executed(project)
    assert part_of_next_run(project) == ["test_prices.py::test_bulk"]
    # The baseline; then the witness before the mutant, on it, and after it.
    assert executed(project) == ["test_one", "test_bulk", "test_slow"] + ["test_bulk"] * 3


def test_a_first_catch_comes_from_the_whole_control(project):
    project.write({**SLOW_SHOP, "conftest.py": COUNTED})
    project.control(PYTEST, NO_DISCOUNT)
    assert part_of_next_run(project) == []
    assert executed(project)[3:5] == ["test_one", "test_bulk"]


def test_a_witness_that_fails_only_after_anothers_crash_gives_way_to_one_that_needs_none(project):
    cascade = """
        from prices import price
        BUSY = []
        def test_crashes():
            BUSY.append(1)
            1 / (price(10) - 100)
            BUSY.pop()
        def test_idle():
            assert not BUSY
    """
    project.write({**PYTHON_SHOP, "test_a.py": cascade})
    project.control(PYTEST, NO_DISCOUNT)
    assert [part_of_next_run(project) for _ in range(3)] == [[], [], ["test_prices.py::test_bulk"]]


def test_source_that_is_only_named_like_tests_has_its_shortcuts(project):
    test = "from tests import is_odd\ndef test_odd():\n    assert is_odd(1)\n"
    project.write({"tests.py": "def is_odd(n):\n    return n % 2 == 1\n", "test_odd.py": test})
    project.control(PYTEST, replace("tests.py", "== 1", "== 0"))
    assert [part_of_next_run(project) for _ in range(2)] == [[], ["test_odd.py::test_odd"]]


def test_a_changed_file_is_not_taken_for_imported_because_a_test_has_its_name(project):
    project.write({**PYTHON_SHOP, "test_z.py": "def test_prices():\n    pass\ndef test_prices_again():\n    pass\n"})
    project.control(PYTEST, NO_DISCOUNT)
    project.twinhook("run")
    project.write({"test_prices.py": project.read("test_prices.py") + "\n"})
    assert part_of_next_run(project) == ["test_prices.py::test_one", "test_prices.py::test_bulk"]


CACHE = "KEPT = set()\ndef load():\n    KEPT.add('a')\n"
LOADS = "import cache\ndef test_load():\n    cache.load()\n    assert cache.KEPT\n"
NOT_LOADED = replace("cache.py", "KEPT.add('a')", "pass")


@pytest.mark.parametrize(
    "blinder",
    [
        {"test_a.py": "import cache\ndef test_add():\n    cache.KEPT.add('a')\n"},
        {"test_z.py": "import cache\ncache.KEPT.add('a')\n"},
        {"conftest.py": "import cache\ndef pytest_runtest_setup(item):\n    cache.KEPT.add(item)\n"},
    ],
    ids=["an earlier test", "a later file as it loads", "a shared fixture"],
)
def test_a_known_witness_earns_nothing_once_new_test_code_blinds_it(project, blinder):
    project.write({"cache.py": CACHE, "test_m.py": LOADS, "test_n.py": "def test_other():\n    pass\n"})
    project.control(PYTEST, NOT_LOADED)
    assert project.verdicts() == ["caught"]
    project.write(blinder)
    assert project.verdicts(exit=1) == ["survived/weak"]


def test_a_proof_older_than_a_week_calls_for_the_whole_control(project):
    project.write(PYTHON_SHOP)
    project.control(PYTEST, NO_DISCOUNT)
    project.twinhook("run")
    with sqlite3.connect(project.root / ".git/twinhook/ledger.sqlite") as ledger:
        ledger.execute("UPDATE proofs SET at = datetime('now', '-8 days')")
    assert part_of_next_run(project) == []


LOCK = """
    import os
    UNREAD = 30
    def acquire():
        return not os.path.exists(os.environ["OUTSIDE"] + "/lock") and bool(open(os.environ["OUTSIDE"] + "/lock", "w"))
    def release():
        os.remove(os.environ["OUTSIDE"] + "/lock")
"""
USES_LOCK = """
    import os, lock
    def test_lock():
        try:
            assert lock.acquire()
        finally:
            lock.release()
        assert not os.path.exists(os.environ["OUTSIDE"] + "/lock")
"""


@pytest.mark.parametrize("mode", [[], ["--no-shortcuts"]], ids=["shortcuts", "no-shortcuts"])
def test_what_one_mutant_leaves_outside_the_tree_does_not_catch_the_next(project, mode):
    project.write({"lock.py": LOCK, "test_lock.py": USES_LOCK})
    project.control(PYTEST, replace("lock.py", "os.remove(", "("), replace("lock.py", "30", "0"))
    mutations = json.loads(project.run(*TWINHOOK, "run", "--json", *mode).stdout)["twins"][0]["mutations"]
    assert [mutation["verdict"] for mutation in mutations] == ["caught", "not-run" if mode else "survived"]


def test_each_attempt_of_a_part_has_a_hash_seed_of_its_own(project):
    seeds = "import os, prices\ndef test_seed():\n    if prices.price(10) != 90:\n"
    seeds += (
        "        print(hash('a'), file=open(os.environ['OUTSIDE'] + '/seeds', 'a'), flush=True)\n        assert 0\n"
    )
    project.write({"prices.py": PRICES, "test_seed.py": seeds})
    project.control(PYTEST, NO_DISCOUNT, attempts=3)
    project.twinhook("run")
    (project.outside / "seeds").unlink()
    assert part_of_next_run(project)
    assert len(set((project.outside / "seeds").read_text().split())) == 3


def test_the_whole_control_stops_at_an_assertion_and_not_at_a_crash(project):
    project.write(
        {**PYTHON_SHOP, "conftest.py": COUNTED, "test_a.py": CRASHES_FIRST, "test_z.py": "def test_z(): pass"}
    )
    project.control(PYTEST, NO_DISCOUNT, setup="true")
    assert project.verdicts() == ["caught"]
    assert executed(project)[4:-4] == ["test_ratio", "test_one", "test_bulk"]


@pytest.mark.parametrize(
    ("files", "options", "verdict"),
    [
        pytest.param({}, ["-k", "not bulk"], "survived/weak", id="no longer selected"),
        pytest.param({"test_a.py": CRASHES_FIRST}, ["-x"], "unattributed/crash", id="never reached"),
        pytest.param(
            {"test_z.py": "from prices import price\nassert price(10) == 90\n"},
            [],
            "unattributed/broken",
            id="another file no longer loads",
        ),
        pytest.param(
            {"conftest.py": "def pytest_sessionfinish(session):\n    session.exitstatus = 0\n"},
            [],
            "survived/swallowed",
            id="the exit code is lost",
        ),
        pytest.param(
            {
                "test_a.py": "import prices\ndef test_a(): prices.READY = True\n",
                "test_prices.py": "import prices\ndef test_bulk(): assert hasattr(prices, 'READY')\n",
            },
            [],
            "survived/weak",
            id="it fails alone with or without the mutation",
        ),
    ],
)
def test_a_recorded_witness_earns_nothing_that_the_whole_control_would_not(project, files, options, verdict):
    project.write(SLOW_SHOP)
    project.control(PYTEST, NO_DISCOUNT)
    project.twinhook("run")
    project.write(files)
    project.control([*PYTEST, *options], NO_DISCOUNT)
    assert project.verdicts(exit=1) == [verdict]


def test_a_test_that_another_files_test_blinds_earns_nothing(project):
    project.write({"cache.py": CACHE, "test_a.py": "import cache\ndef test_add():\n    cache.KEPT.add('a')\n"})
    project.write({"test_m.py": LOADS})
    project.control(PYTEST, NOT_LOADED)
    assert project.verdicts(exit=1) == ["survived/weak"]


def test_a_suite_is_seen_green_whole_after_its_mutants(project):
    spoils = "import os\nfrom prices import price\nMARK = os.environ['OUTSIDE'] + '/mark'\n"
    spoils += "def test_a(): assert not os.path.exists(MARK)\ndef test_b(): price(10) == 90 or open(MARK, 'w')\n"
    project.write({**PYTHON_SHOP, "test_a.py": spoils})
    project.control(PYTEST, NO_DISCOUNT)
    assert project.json("run", exit=4)["verdict"] == "inconclusive"


def test_an_assertion_before_a_hang_is_caught_in_both_modes(project):
    project.write(
        {**PYTHON_SHOP, "test_z.py": "from prices import price\ndef test_z():\n    while price(10) > 90: pass\n"}
    )
    project.control(PYTEST, NO_DISCOUNT, timeout=3)
    assert project.verdicts() == project.verdicts("--no-shortcuts") == ["caught"]


def test_a_warm_pytest_never_holds_the_projects_code(project):
    project.write({**PYTHON_SHOP, "plugin.py": "import prices\n"})
    project.control([*PYTEST, "-p", "plugin"], NO_DISCOUNT, replace("prices.py", "count * 10", "count * 11"))
    project.twinhook("run")
    mutations = project.json("run")["twins"][0]["mutations"]
    assert [mutation["part"] for mutation in mutations] == [["test_prices.py::test_bulk"], ["test_prices.py::test_one"]]


STARTS = """
    import os, sys
    def pytest_sessionfinish(exitstatus):
        is_warm = "twinhook_pytest_server" in sys.modules["__main__"].__file__
        with open(os.environ["OUTSIDE"] + "/starts", "a") as file:
            print("warm" if is_warm else "cold", int(exitstatus), sep="-", file=file)
"""


@pytest.mark.parametrize(
    ("second", "verdict", "starts"),
    [
        (replace("prices.py", "count * 10", "count * 11"), "caught", ["cold-1", "warm-0", "warm-1"]),
        (replace("prices.py", ">= 10", ">= 9"), "survived/weak", ["cold-0", "cold-2"]),
        (TYPO, "unattributed/crash", ["cold-1", "cold-0", "cold-1"]),
    ],
    ids=["caught", "survived", "unattributed"],
)
def test_pytest_starts_the_whole_control_cold_and_only_its_witness_warm(project, second, verdict, starts):
    project.write({**PYTHON_SHOP, "conftest.py": STARTS})
    project.control(PYTEST, NO_DISCOUNT, second)
    assert project.verdicts(exit=int(verdict != "caught")) == ["caught", verdict]
    assert (project.outside / "starts").read_text().split() == ["cold-0", "cold-1", *starts, "cold-0"]


def test_the_first_assertion_is_found_after_many_crashes(project):
    crashes = "import pytest\nfrom prices import price\n@pytest.mark.parametrize('n', range(30))\n"
    project.write({**PYTHON_SHOP, "test_a.py": crashes + "def test_ratio(n):\n    1 / (price(10) - 100)\n"})
    project.control(PYTEST, NO_DISCOUNT)
    (mutation,) = project.json("run")["twins"][0]["mutations"]
    assert mutation["by"] == ["test_prices.py::test_bulk"]
    assert (project.root / mutation["log"]).read_text().count("in test_ratio\n") == 10


def test_a_witness_with_an_awkward_id_is_found_again(project):
    cases = 'import pytest\nfrom prices import price\n@pytest.mark.parametrize("s", ["a::b [c]", "é"])\n'
    project.write({"prices.py": PRICES, **SLOW, "test_p.py": cases + "def test_it(s): assert price(10) == 90"})
    project.control(PYTEST, NO_DISCOUNT)
    project.twinhook("run")
    assert project.json("run")["twins"][0]["mutations"][0]["executed"] == 1
