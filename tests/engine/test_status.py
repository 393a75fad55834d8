"""The ledger, through `status`."""

import sqlite3

from shop import NO_VAT, SCRIPT_SHOP


def age_the_ledger(project, moment):
    with sqlite3.connect(project.root / ".git/twinhook/ledger.sqlite") as ledger:
        ledger.execute("UPDATE verdicts SET at = ?, since = ?", (moment, moment))
    ledger.close()


def test_a_streak_starts_when_the_verdict_changes(project):
    project.write({**SCRIPT_SHOP, "shop.conf": "vat = 2\n"})
    project.control("./check.sh", NO_VAT)
    project.twinhook("run", exit=3)
    age_the_ledger(project, "2020-01-01T00:00:00+00:00")
    assert " days" in project.twinhook("run", exit=3).text
    (dead,) = project.json("status")["twins"]
    assert (dead["verdict"], dead["since"]) == ("dead", "2020-01-01T00:00:00+00:00")
    assert dead["at"] > dead["since"]
    project.write(SCRIPT_SHOP)
    project.twinhook("run")
    (mended,) = project.json("status")["twins"]
    assert mended["since"] == mended["at"]


def test_max_age_needs_a_recent_verification(project):
    project.write(SCRIPT_SHOP)
    project.control("./check.sh", NO_VAT)
    assert "never-run" in project.twinhook("status", "--max-age", "2d", exit=3).text
    project.twinhook("run")
    project.twinhook("status", "--max-age", "2d")
    age_the_ledger(project, "2020-01-01T00:00:00+00:00")
    project.twinhook("status")
    project.twinhook("status", "--max-age", "2d", exit=3)
    assert "2d" in project.twinhook("status", "--max-age", "soon", exit=2).text


def test_the_ledger_can_live_elsewhere(project):
    project.write(SCRIPT_SHOP)
    project.control("./check.sh", NO_VAT)
    project.env["TWINHOOK_LEDGER"] = str(project.outside / "kept/ledger.db")
    project.twinhook("run")
    assert project.json("status")["twins"][0]["verdict"] == "verified"
    assert not (project.root / ".git/twinhook/ledger.sqlite").exists()
