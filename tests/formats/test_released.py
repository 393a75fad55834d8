"""What each release stored still replays, reruns and merges. Never regenerate one of these files."""

import sqlite3
from pathlib import Path

import pytest
from formats.released import build

from project import require

FOLDERS = {"format 1": Path(__file__).parent / "1/released", "format 2": Path(__file__).parent / "2"}
FOLDERS["format 3"] = Path(__file__).parent / "3"
every_format = pytest.mark.parametrize("stored", FOLDERS.values(), ids=FOLDERS)


@pytest.fixture
def released(project):
    build(project)
    return project


@every_format
@pytest.mark.parametrize("name", ["shard-1.json", "shard-2.json", "fix.json"])
def test_a_stored_manifest_agrees_with_a_new_run_of_its_worlds(released, stored, name):
    require("node")
    said = released.json("replay", stored / name, "--rerun")
    assert (said["valid"], said["verdict"]) == (True, "verified")


@every_format
def test_stored_shards_merge_into_a_manifest_that_replays(released, stored):
    merged = released.json("merge", stored / "shard-1.json", stored / "shard-2.json", "--out", released.outside / "out")
    assert [twin["control"] for twin in merged["twins"]] == ["edits", "tests"]
    assert released.json("replay", released.outside / "out")["valid"]


@every_format
def test_stored_shards_of_another_registry_are_refused(released, stored):
    released.write({"twinhook.yaml": released.read("twinhook.yaml").replace("4.50", "4.5").encode()})
    assert "another registry" in released.twinhook("merge", *sorted(stored.glob("shard-*")), exit=2).stderr


def test_a_ledger_of_format_1_keeps_its_history_under_a_new_run(released):
    require("node")
    released.env["TWINHOOK_LEDGER"] = str(released.outside / "ledger.sqlite")
    with sqlite3.connect(released.env["TWINHOOK_LEDGER"]) as ledger:
        ledger.executescript((FOLDERS["format 1"] / "ledger.sql").read_text() + "PRAGMA user_version = 1;")
    before = released.json("status")["twins"]
    released.twinhook("run")
    after = released.json("status")["twins"]
    assert [twin["since"] for twin in after] == [twin["since"] for twin in before]
    assert [twin["verdict"] for twin in after] == ["verified", "verified"]


def test_a_stored_audit_agrees_with_a_new_one(released):
    require("node")
    said = released.json("replay", FOLDERS["format 3"] / "audit.json", "--rerun")
    assert (said["valid"], said["verdict"]) == (True, "verified")
