import json
import sqlite3
from datetime import UTC, datetime, timedelta

import pytest
from results import LIMIT, RAISED, every_verdict, resealed

from project import CHECKOUT, Project


@pytest.fixture(scope="module")
def sharded(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("shards"))
    every_verdict(project)
    project.shards = [project.outside / f"{index}/manifest.json" for index in (1, 2)]
    for index, path in enumerate(project.shards, 1):
        project.twinhook("run", "--shard", f"{index}/2", "--out", path.parent, exit=[1, 3][index - 1])
    return project


@pytest.fixture(autouse=True)
def _in_the_project(sharded, monkeypatch):
    monkeypatch.chdir(sharded.root)


def rows(ledger, table="verdicts"):
    with sqlite3.connect(ledger) as db:
        return db.execute(f"SELECT * FROM {table}").fetchall()


def dated(days):
    def edit(document):
        for twin in document["twins"]:
            twin["at"] = (datetime.now(UTC) + timedelta(days=days)).isoformat()

    return edit


def test_merged_shards_say_what_one_run_says(sharded, judged, call, tmp_path):
    def steady(value):
        if isinstance(value, dict):
            return {key: None if key in ("seconds", "log", "advice") else steady(item) for key, item in value.items()}
        return list(map(steady, value)) if isinstance(value, list) else value

    said = call("merge", *sharded.shards[::-1], "--out", tmp_path, "--html", tmp_path / "r.html", exit=3)
    assert steady(said) == steady(judged.said)
    merged, whole = (json.loads(path.read_text()) for path in (tmp_path / "manifest.json", judged.manifest))
    assert merged["decision_digest"] == whole["decision_digest"] and call("replay", tmp_path)["valid"]
    assert "too high in my app.conf" in (tmp_path / "r.html").read_text()


def test_verdicts_that_the_shards_recorded_are_not_recorded_again(sharded, call):
    call("merge", *sharded.shards, exit=3)
    assert len(rows(sharded.root / ".git/twinhook/ledger.sqlite")) == 7


def test_verdicts_are_recorded_once_with_their_own_times(sharded, call, tmp_path, monkeypatch):
    def three_days_ago_by_a_test(document):
        dated(-3)(document)
        for twin in document["twins"]:
            for seen in twin["facts"]["mutations"][0]["observations"]:
                seen["executed"] = 1

    monkeypatch.setenv("TWINHOOK_LEDGER", str(ledger := tmp_path / "new/ledger"))
    old = [resealed(path, tmp_path / path.parent.name, three_days_ago_by_a_test) for path in sharded.shards]
    for _ in range(2):
        call("merge", *old, exit=3)
    assert len(rows(ledger)) == 7
    assert [call("status", "--max-age", age, exit=3)["twins"][0]["overdue"] for age in ("2d", "4d")] == [True, False]


@pytest.mark.parametrize(
    ("edit", "cause"),
    [
        (lambda document: document["source"].update(commit="0" * 40), "another commit"),
        (lambda document: document["source"].update(registry="sha256:" + "0" * 64), "another registry"),
        (lambda document: document["selection"].update(shards=3), "another division"),
        (lambda document: document["selection"].update(tags=["fast"]), "another choice"),
        (lambda document: document["selection"].update(shard=1), "1/2 is repeated"),
        (lambda document: document["selection"].update(shard=3), "missing: 2/2"),
        (lambda document: document.update(verdict="verified"), "not a valid manifest"),
        (dated(1), "future"),
    ],
)
def test_a_shard_that_does_not_belong_is_refused(sharded, call, tmp_path, monkeypatch, edit, cause):
    monkeypatch.setenv("TWINHOOK_LEDGER", str(tmp_path / "ledger"))
    assert cause in call("merge", sharded.shards[0], resealed(sharded.shards[1], tmp_path / "m", edit), exit=2)
    assert not (tmp_path / "ledger").exists()


def test_a_missing_shard_and_a_fix_are_refused(sharded, call):
    assert "missing: 1/2" in call("merge", sharded.shards[1], exit=2)
    assert "of a fix" in call("merge", CHECKOUT / "tests/formats/1/manifest-fix.json", exit=2)


def test_an_empty_shard_is_fine_and_a_part_of_a_twin_is_not_recorded(project):
    project.control("./limit.sh", RAISED, RAISED)
    project.commit({"my app.conf": "limit = 10\n", "limit.sh": LIMIT})
    for index in "12":
        project.twinhook("run", "check:m1", "--shard", f"{index}/2", "--out", project.outside / index)
    assert [twin["partial"] for twin in project.json("merge", "../1", "../2")["twins"]] == [True]
    assert rows(project.root / ".git/twinhook/ledger.sqlite") == []


def test_a_cached_twin_grows_no_younger(project):
    project.control("./limit.sh", RAISED)
    project.commit({"my app.conf": "limit = 10\n", "limit.sh": LIMIT})
    project.twinhook("run")
    with sqlite3.connect(project.root / ".git/twinhook/ledger.sqlite") as db:
        db.execute("UPDATE verdicts SET at = '2020-01-02T03:04:05+00:00'")
    project.twinhook("run", "--changed", "--out", project.outside)
    twin = json.loads((project.outside / "manifest.json").read_text())["twins"][0]
    assert (twin["cached"], twin["at"]) == (True, "2020-01-02T03:04:05Z")
