"""A shortcut never changes a verdict."""

from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from twinhook.mutations.changes import Blob, Change
from twinhook.mutations.functions import sites

from project import replace
from shop import NO_DISCOUNT, PRICE_TESTS, PRICES, PYTEST, PYTHON_SHOP, TYPO

COUNTED = """
    import os, pytest

    @pytest.fixture(autouse=True)
    def counted(request):
        with open(os.environ["OUTSIDE"] + "/tests", "a") as file:
            print(request.node.name, file=file)
"""
CRASHES_FIRST = "from prices import price\ndef test_ratio():\n    1 / (price(10) - 100)\n"
SLOW = {"test_slow.py": "import time\ndef test_slow():\n    time.sleep(0.25)\n"}
"""With it a suite is no longer quick, so only parts of it are tried."""
SLOW_SHOP = {**PYTHON_SHOP, **SLOW}


def executed(project):
    path = project.outside / "tests"
    names = path.read_text().split()
    path.unlink()
    return names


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


@pytest.mark.parametrize("run", [PYTEST, "pytest -q"])
def test_a_later_run_needs_only_the_witness_and_its_neighbours(project, run):
    project.write({**SLOW_SHOP, "conftest.py": COUNTED})
    project.control(run, NO_DISCOUNT)
    project.twinhook("run")
    executed(project)
    assert project.json("run")["twins"][0]["mutations"][0]["by"] == ["test_prices.py::test_bulk"]
    assert executed(project) == ["test_one", "test_bulk", "test_slow"] + ["test_one", "test_bulk"] * 2


def test_a_first_run_tries_the_tests_that_reach_the_change(project):
    project.write({**SLOW_SHOP, "conftest.py": COUNTED})
    project.control(PYTEST, replace("prices.py", "count * 9", "count * 8"))
    project.twinhook("run")
    assert executed(project)[6:] == ["test_bulk"] + ["test_one", "test_bulk"] * 2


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


@pytest.mark.parametrize("more", [{}, SLOW], ids=["quick", "slow"])
def test_a_test_that_its_neighbour_blinds_earns_nothing(project, more):
    cache = "KEPT = set()\ndef load():\n    KEPT.add('a')\n"
    tests = "from cache import *\ndef test_add(): KEPT.add('a')\ndef test_load(): load(); assert KEPT\n"
    project.write({"cache.py": cache, "test_cache.py": tests, **more})
    project.control(PYTEST, replace("cache.py", "KEPT.add('a')", "pass"))
    assert project.verdicts(exit=1) == ["survived/weak"]


def test_a_quick_suite_is_seen_green_whole_after_its_mutants(project):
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
    mutations = project.json("run")["twins"][0]["mutations"]
    assert [mutation["by"] for mutation in mutations] == [["test_prices.py::test_bulk"], ["test_prices.py::test_one"]]
    assert all(Path(mutation["log"]).name == f"{mutation['id']}.log" for mutation in mutations), "a guess missed"


def test_a_witness_with_an_awkward_id_is_found_again(project):
    cases = 'import pytest\nfrom prices import price\n@pytest.mark.parametrize("s", ["a::b [c]", "é"])\n'
    project.write({"prices.py": PRICES, **SLOW, "test_p.py": cases + "def test_it(s): assert price(10) == 90"})
    project.control(PYTEST, NO_DISCOUNT)
    project.twinhook("run")
    assert project.json("run")["twins"][0]["mutations"][0]["executed"] == 1


@pytest.mark.parametrize(
    ("old", "new", "lines"),
    [
        ("price(10) == 90", "price(10) == 91", [(7, 7)]),
        ("assert price", "assert not price", [(4, 4), (7, 7)]),
        ("import price", "import cost", None),
        ("def test_one()", "def test_one(x)", None),
        ("== 10\n", "== 10\nprice(2)\n", None),
        ("== 10", "==", None),
        ("def test_one()", " def test_one()", None),
    ],
)
def test_only_a_change_inside_function_bodies_has_sites(old, new, lines):
    source = "".join(line[4:] or "\n" for line in PRICE_TESTS.splitlines(keepends=True)[1:])
    found = sites((Change("a.py", Blob(source.encode()), Blob(source.replace(old, new).encode())),))
    assert (found and [(site.entry.line, site.changed.line) for site in found]) == lines


@pytest.mark.parametrize(("default", "confined"), [("2", True), ("load()", False)])
def test_a_constant_default_matters_only_in_a_call(default, confined):
    source = "class A:\n    @cached\n    def f(self, x=1):\n        return x\n"
    found = sites((Change("a.py", Blob(source.encode()), Blob(source.replace("1", default).encode())),))
    assert bool(found) == confined


@given(st.data())
def test_a_change_with_sites_leaves_the_module_loadable_as_it_was(data):
    source = "import os\nclass A:\n    def f(self):\n        a = 1\n        return a\n    B = 2\ndef g():\n    pass\n"
    old = source.splitlines(keepends=True)
    start = data.draw(st.integers(0, len(old)))
    end = data.draw(st.integers(start, min(start + 3, len(old))))
    lines = st.builds(
        "{}{}\n".format, st.sampled_from(["", "    ", "        "]), st.sampled_from(["c = 3", "def h():"])
    )
    mutant = "".join([*old[:start], *data.draw(st.lists(lines, max_size=2)), *old[end:]])
    if sites((Change("a.py", Blob(source.encode()), Blob(mutant.encode())),)):
        was, now = {}, {}
        exec(source, was)
        exec(mutant, now)
        assert (list(was), list(vars(was["A"]))) == (list(now), list(vars(now["A"])))


def test_a_library_that_imports_the_project_is_not_preloaded(project):
    packages = project.outside / "site-packages"
    packages.mkdir()
    (packages / "library.py").write_text("import prices\n")
    project.write({**PYTHON_SHOP, "conftest.py": "import library\n"})
    project.control(PYTEST, NO_DISCOUNT, replace("prices.py", "count * 10", "count * 11"))
    project.env["PYTHONPATH"] += f":{packages}"
    for _ in range(2):
        mutations = project.json("run")["twins"][0]["mutations"]
        assert [Path(mutation["log"]).name for mutation in mutations] == ["m1.log", "m2.log"], "a fork ran old code"
