"""`--shard I/N --split`: shards divide the mutations of one twin, and `merge` joins them."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from results import LIMIT

from twinhook.engine.selection import Shard, choose
from twinhook.registry.model import Control, Mutation, Registry

from project import replace

RAISED = {f"to-{n}": replace("my app.conf", "limit = 10", f"limit = {n}", output="too high") for n in (20, 30, 40)}
NEUTRALS = {word: replace("my app.conf", "Limits", word) for word in ("Bounds", "Caps")}


@pytest.fixture
def limits(project):
    project.registry({"limit": {"run": "./limit.sh", "twin": RAISED, "neutral": NEUTRALS}})
    project.commit({"my app.conf": "# Limits\nlimit = 10\n", "limit.sh": LIMIT})
    return project


def shard(project, index, count=2, exit=0, split=("--split",)):
    folder = project.outside / f"shard-{index}"
    project.twinhook("run", "--shard", f"{index}/{count}", *split, "--out", folder, exit=exit)
    return folder


def digest(folder):
    return json.loads((folder / "manifest.json").read_text())["decision_digest"]


def test_merged_shares_decide_what_one_run_decides(limits):
    limits.twinhook("merge", shard(limits, 2), shard(limits, 1), "--out", limits.outside / "merged")
    limits.twinhook("run", "--out", limits.outside / "whole")
    assert digest(limits.outside / "merged") == digest(limits.outside / "whole")


def test_only_merge_records_a_split_twin_as_verified(limits):
    only = shard(limits, 1, count=1)
    limits.twinhook("status", "--max-age", "1d", exit=3)
    limits.twinhook("merge", only)
    limits.twinhook("status", "--max-age", "1d")


def test_a_share_can_be_run_again(limits):
    assert limits.json("replay", shard(limits, 1, count=1), "--rerun")["rerun"]["agrees"]


def test_a_survivor_in_one_share_rejects_the_twin(limits):
    limits.commit({"limit.sh": LIMIT.replace("'limit = 10'", "'limit = [13]0'")})
    shares = shard(limits, 1), shard(limits, 2, exit=1)
    assert limits.json("merge", *shares, exit=1)["verdict"] == "rejected"


def test_a_baseline_that_is_red_on_one_machine_makes_the_twin_dead(limits):
    limits.commit({"limit.sh": LIMIT.replace("grep", '[ -z "$DOWN" ] && grep')})
    first = shard(limits, 1)
    limits.env["DOWN"] = "1"
    assert limits.json("merge", first, shard(limits, 2, exit=3), exit=3)["verdict"] == "dead"


def test_another_shards_baseline_earns_a_mutation_no_catch(limits):
    limits.commit({"limit.sh": LIMIT.replace("grep", 'echo "$BANNER"; grep')})
    first = shard(limits, 1)
    limits.env["BANNER"] = "too high"
    said = limits.twinhook("merge", first, shard(limits, 2, exit=1), exit=2).text
    assert "baselines of `limit` differ" in said


def test_shares_of_twins_and_of_mutations_do_not_mix(limits):
    said = limits.twinhook("merge", shard(limits, 1), shard(limits, 2, split=()), exit=2).text
    assert "from another division" in said


def test_split_needs_a_shard(limits):
    assert "Add --shard" in limits.twinhook("run", "--split", exit=2).text


@given(st.lists(st.tuples(st.integers(1, 7), st.integers(0, 4)), min_size=1, max_size=5), st.integers(1, 9))
def test_each_world_is_in_one_share_and_the_shares_are_even(sizes, count):
    def worlds(letter, size):
        return tuple(Mutation(f"{letter}{n}", ()) for n in range(size))

    controls = [
        Control(f"c{n}", "true", mutations=worlds("m", ms), neutrals=worlds("n", ns))
        for n, (ms, ns) in enumerate(sizes)
    ]
    registry = Registry(Path("/nowhere"), ("twinhook.yaml",), tuple(controls))
    shares = [choose(registry, shard=Shard(index, count, split=True)) for index in range(1, count + 1)]
    held = [(twin.control.id, m.id) for share in shares for twin in share for m in (*twin.mutations, *twin.neutrals)]
    assert sorted(held) == sorted((c.id, m.id) for c in controls for m in (*c.mutations, *c.neutrals))
    counts = [sum(len(twin.mutations) for twin in share) for share in shares]
    assert max(counts) - min(counts) <= 1 and all(twin.mutations for share in shares for twin in share)
