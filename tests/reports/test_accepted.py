import json
from xml.etree import ElementTree

import pytest

from project import replace
from shop import NO_VAT, SCRIPT_SHOP

GAP = replace("shop.conf", "# Rates", "rate = 0")
FOR_GOOD = {"accepted": {"why": "the till checks it"}}


@pytest.fixture
def shop(project):
    project.commit(SCRIPT_SHOP)
    return project


def test_an_accepted_survivor_keeps_its_verdict_and_does_not_reject(shop):
    shop.control("./check.sh", NO_VAT, GAP | FOR_GOOD)
    (twin,) = shop.json("run")["twins"]
    assert (twin["verdict"], twin["accepted"], twin["mutations"][1]["verdict"]) == ("verified", 1, "survived")


def test_every_report_counts_an_accepted_gap_apart(shop):
    shop.control("./check.sh", NO_VAT, GAP | FOR_GOOD)
    out = shop.outside
    said = shop.twinhook("run", "--out", out, "--junit", out / "j", "--sarif", out / "s", "--html", out / "h").text
    for text in (said, (out / "h").read_text(), (out / "summary.md").read_text()):
        assert ", 1 accepted" in text and "accepted: the till checks it" in text
    assert ElementTree.parse(out / "j").getroot().attrib.items() >= {("skipped", "1"), ("failures", "0")}
    assert json.loads((out / "s").read_text())["runs"][0]["results"] == []
    assert shop.json("replay", out / "manifest.json")["valid"]


def test_an_acceptance_ends_after_its_last_day(shop):
    shop.control("./check.sh", NO_VAT, GAP | {"accepted": {"why": "soon", "until": "2001-01-01"}})
    assert "It was accepted until 2001-01-01: soon" in shop.twinhook("run", exit=1).text


def test_an_accepted_mutation_that_is_caught_again_says_so(shop):
    shop.control("./check.sh", NO_VAT | FOR_GOOD)
    assert "caught again" in shop.twinhook("run").text
    assert shop.json("coverage")["controls"][0]["status"] == "twinned"


def test_a_twin_of_gaps_alone_is_accepted_and_exempt_but_not_verified(shop):
    shop.control("./check.sh", GAP | FOR_GOOD)
    assert shop.json("run")["verdict"] == "accepted"
    assert shop.json("coverage")["controls"][0]["status"] == "exempt"
    (twin,) = shop.json("status", "--max-age", "1d")["twins"]
    assert (twin["verdict"], twin["verified_at"]) == ("accepted", None)


def test_accepted_does_not_excuse_a_stale_edit(shop):
    shop.control("./check.sh", NO_VAT, replace("shop.conf", "absent", "x") | FOR_GOOD)
    assert shop.json("run", exit=3)["verdict"] == "stale"


@pytest.mark.parametrize(
    ("accepted", "cause"),
    [
        ({"until": "2999-01-01"}, "needs `why`"),
        ({"why": "x", "until": "2999-02-30"}, "no such day"),
        ({"why": "x", "until": "soon"}, "must be a date"),
        (True, "must be a mapping"),
    ],
)
def test_a_bad_acceptance_is_refused(shop, accepted, cause):
    shop.control("./check.sh", GAP | {"accepted": accepted})
    assert cause in shop.twinhook("run", exit=2).text


def test_the_owner_is_shown_only_with_what_needs_work(shop):
    shop.control("./check.sh", NO_VAT | {"owner": "tax"}, GAP, GAP | {"owner": "pricing"}, owner="platform")
    said = shop.twinhook("run", exit=1).text
    assert [line.strip() for line in said.splitlines() if "Owner" in line] == ["Owner: platform", "Owner: pricing"]
