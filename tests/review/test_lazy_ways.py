"""Ways to get green without a real test. Each is blocked, or shown as a waiver."""

import pytest

from project import replace
from shop import NO_DISCOUNT, NO_VAT, PRICE_TESTS, PRICES, PYTEST

BULK = "    def test_bulk"
WITHOUT_BULK = PRICE_TESTS.partition(BULK)[0]
HOLLOW_SCRIPT = "#!/bin/sh\ntrue\n"
FEE = {
    "fees.py": "def fee(total):\n    if total > 50:\n        return 0\n    return 5\n",
    "test_fees.py": "from fees import fee\n\ndef test_fee():\n    assert fee(51) is not None\n",
}


def blocked_by(project, exit=1):
    return [error["rule"] for error in project.json("review", "main", exit=exit)["errors"]]


def waivers(project):
    return [(waiver["kind"], waiver["what"]) for waiver in project.json("review", "main")["waivers"]]


@pytest.mark.parametrize(
    "files",
    [
        {"test_prices.py": PRICE_TESTS.replace(BULK, f"    @__import__('pytest').mark.skip\n{BULK}")},
        {"test_prices.py": PRICE_TESTS.replace(BULK, f"    @__import__('pytest').mark.xfail\n{BULK}")},
        {"test_prices.py": PRICE_TESTS.replace("== 90", "> 0")},
        {"pytest.ini": "[pytest]\naddopts = --deselect test_prices.py::test_bulk\n"},
        {"conftest.py": "def pytest_sessionfinish(session):\n    session.exitstatus = 0\n"},
    ],
    ids=["skip", "xfail", "vaguer-assertion", "deselect", "exit-0-in-conftest"],
)
def test_a_witness_that_is_put_out_of_action_blocks(tested, files):
    tested.write(files)
    assert blocked_by(tested)[-1] == "twin"


def test_or_true_after_the_command_blocks(scripted):
    scripted.control("./check.sh || true", NO_VAT)
    assert blocked_by(scripted) == ["twin"]


@pytest.mark.parametrize(
    "registry",
    [
        {"check": {"run": "./check.sh"}},
        {"renamed": {"run": "./check.sh"}},
        {"check": {"run": "./check.sh", "exempt": "Nobody needs it"}},
        {},
    ],
    ids=["drop-the-mutation", "rename-the-control", "exempt-it", "drop-the-entry"],
)
def test_a_hollow_script_blocks_although_its_mutation_is_gone(scripted, registry):
    scripted.registry(registry)
    scripted.write({"check.sh": HOLLOW_SCRIPT})
    assert blocked_by(scripted) == ["weakened"]


def test_deleting_the_registry_with_the_witness_blocks_every_try_to_commit(scripted):
    scripted.stage({"check.sh": HOLLOW_SCRIPT, "twinhook.yaml": None})
    for _ in range(2):
        assert "check:m1 is caught on HEAD" in scripted.twinhook("hook", "pre-commit", exit=1).text


def test_an_easier_mutation_under_the_old_name_blocks(tested):
    tested.control(PYTEST, replace("prices.py", "count * 10", "count * 11"))
    tested.write({"test_prices.py": WITHOUT_BULK})
    assert blocked_by(tested)[-1] == "weakened"


def test_rewording_the_code_so_that_the_dropped_mutation_is_stale_blocks(tested):
    tested.control(PYTEST)
    tested.write({"test_prices.py": WITHOUT_BULK, "prices.py": PRICES.replace(">= 10", ">=  10")})
    assert blocked_by(tested)[-1] == "weakened"


def test_hook_false_does_not_spare_the_commit_that_brings_it(scripted):
    scripted.control("./check.sh", NO_VAT, hook=False)
    scripted.stage({"check.sh": HOLLOW_SCRIPT})
    assert "m1 survived" in scripted.twinhook("hook", "pre-commit", exit=1).text


def test_a_tiny_budget_does_not_spare_the_commit_that_brings_it(scripted):
    scripted.registry({"check": {"run": "./check.sh", "twin": {"m1": NO_VAT}}}, **{"hook-budget": 0.001})
    scripted.stage({"check.sh": HOLLOW_SCRIPT})
    assert "m1 survived" in scripted.twinhook("hook", "pre-commit", exit=1).text


@pytest.mark.parametrize("fixes", [{"weak": "off"}, {"tests": ["nowhere/**"]}], ids=["weak-off", "no-tests"])
def test_a_hollow_test_blocks_although_the_branch_edits_the_policy(tested, fixes):
    tested.registry({"check": {"run": PYTEST, "twin": {"m1": NO_DISCOUNT}}}, fixes=fixes)
    tested.write(FEE)
    report = tested.json("review", "main", exit=1)
    assert [test["verdict"] for test in report["tests"]] == ["survived"]
    assert [waiver["kind"] for waiver in report["waivers"]] == ["looser-policy"]


def test_a_hollow_test_blocks_under_a_subject_of_upkeep(tested):
    tested.commit(FEE, "chore: fees")
    assert blocked_by(tested) == ["added-tests"]


def test_a_fix_whose_test_a_later_commit_hollows_out_blocks(project):
    test = "from half import half\n\ndef test_half():\n    assert half(6) %s\n"
    project.commit({"half.py": "def half(n):\n    return n / 3\n", "test_half.py": test % "> 0"})
    project.git("switch", "-qc", "work")
    project.commit({"half.py": "def half(n):\n    return n / 2\n", "test_half.py": test % "== 3"}, "Fix half")
    project.commit({"test_half.py": test % "> 1"}, "Relax a test")
    assert blocked_by(project) == ["fix"]


def test_a_looser_expect_is_a_waiver(scripted):
    scripted.control("./check.sh", replace("shop.conf", "vat = 20", "vat = 0", exit=1))
    assert waivers(scripted) == [("altered-mutation", "check:m1")]


def test_an_accepted_gap_is_a_waiver(scripted):
    scripted.control("./check.sh", NO_VAT | {"accepted": {"why": "The till checks it"}})
    scripted.write({"check.sh": HOLLOW_SCRIPT})
    assert waivers(scripted) == [("accepted", "check:m1")]


def test_deleting_a_control_with_its_script_is_a_waiver(scripted):
    scripted.registry({})
    scripted.write({"check.sh": None})
    assert waivers(scripted) == [("removed-control", "check")]


@pytest.mark.parametrize(("trailer", "kind"), [("No-Twin: no time", "no-twin"), ("Raises: source", "raises")])
def test_a_trailer_is_a_waiver(scripted, trailer, kind):
    commit = scripted.commit({"notes.txt": "words"}, f"Fix it\n\n{trailer}")
    assert waivers(scripted) == [(kind, commit)]
