"""What format 1 left on people's disks. Every later version must open these files, so they are never regenerated."""

import contextlib
import shutil
import sqlite3
from pathlib import Path

import pytest

from twinhook import api
from twinhook.evidence.ledger import Ledger
from twinhook.verdict.twin import judge

STORED = Path(__file__).parent / "1"


@pytest.fixture
def state(project):
    project.commit({"twinhook.yaml": (STORED / "twinhook.yaml").read_bytes(), "app.toml": "limit = 5\n"})
    folder = project.root / ".git/twinhook"
    folder.mkdir()
    with contextlib.closing(sqlite3.connect(folder / "ledger.sqlite")) as ledger:
        ledger.executescript((STORED / "ledger.sql").read_text())
    return folder


@pytest.fixture
def killed(project, state):
    """The tree and the state folder as a run left them that was killed with its guardian."""
    project.write({"app.toml": "limit = 9\n", "new/made": "made\n", "out/new": "built\n"})
    shutil.copy(STORED / "journal.json", state)
    project.write({".git/twinhook/backups/app.toml": "limit = 5\n", ".git/twinhook/backups/out/old": "built\n"})
    for name in ("app.toml", "new/made", ".git/twinhook/backups/app.toml", ".git/twinhook/backups/out/old"):
        (project.root / name).chmod(0o644)
    return state


def test_the_registry_runs_and_the_ledger_carries_its_streak_on(project, state):
    assert project.verdicts() == ["caught"] * 4
    (twin,) = project.json("status")["twins"]
    assert (twin["verdict"], twin["since"]) == ("verified", "2026-01-02T03:04:05+00:00") and twin["at"] != twin["since"]


def test_the_ledgers_facts_give_the_verdict_that_was_recorded(project, state):
    control = api.load(project.root / "twinhook.yaml").twinned[0]
    with Ledger(state / "ledger.sqlite") as ledger:
        result = judge(ledger.facts(control, "stored"))
    assert result.verdict == "verified" and len(result.mutations) == 4


def test_the_journal_is_recovered(project, killed):
    assert "killed in limit:replaced" in project.twinhook("recover", writes=True).text
    assert project.git("status", "--porcelain", "--untracked-files") == "?? out/old"


@pytest.mark.parametrize("command", [["run"], ["recover", "--restore"], ["recover", "--keep"]], ids=" ".join)
def test_a_newer_journal_is_refused_and_left_alone(project, killed, command):
    journal = killed / "journal.json"
    journal.write_text(journal.read_text().replace('"format": 1', '"format": 999'))
    said = project.twinhook(*command, exit=5).text
    assert "newer twinhook" in said and str(killed / "backups") in said and journal.exists()


def test_a_newer_ledger_is_refused(project, state):
    with contextlib.closing(sqlite3.connect(state / "ledger.sqlite")) as ledger:
        ledger.execute("PRAGMA user_version = 999")
    assert "newer twinhook" in project.twinhook("run", exit=2).text


def test_a_newer_registry_is_refused(project, state):
    project.write({"twinhook.yaml": project.read("twinhook.yaml").replace("version: 1", "version: 999\nnew-key: 1")})
    assert "upgrade twinhook" in project.twinhook("run", exit=2).text
