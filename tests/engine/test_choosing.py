"""Names, tags, shards, --changed, --dry-run, jobs and resources."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from twinhook.engine.selection import Shard, choose
from twinhook.registry.model import Control, Mutation, Registry

from project import replace
from shop import NO_VAT, SCRIPT_SHOP, runs


def ran(report):
    return {twin["control"]: [mutation["id"] for mutation in twin["mutations"]] for twin in report["twins"]}


@pytest.fixture
def shop(project):
    project.write(SCRIPT_SHOP)
    twin = {"zero": NO_VAT, "five": replace("shop.conf", "20", "5", exit=1)}
    controls = {
        name: {"run": "./check.sh", "twin": twin, "tags": [tag]} for name, tag in (("vat", "tax"), ("duty", "port"))
    }
    project.registry({**controls, "bare": {"run": "false"}})
    project.commit()
    return project


def test_twins_are_chosen_by_name_and_by_tag(shop):
    assert ran(shop.json("run", "vat:five")) == {"vat": ["five"]}
    assert ran(shop.json("run", "--tag", "port")) == {"duty": ["zero", "five"]}


@pytest.mark.parametrize(
    ("arguments", "said"),
    [
        (["vta"], "`vat`"),
        (["vat:zeor"], "`zero`"),
        (["bare"], "has no twin"),
        (["--tag", "taxx"], "`tax`"),
        (["--shard", "3/2"], "from 1 to N"),
        (["--jobs", "0"], "auto"),
    ],
)
def test_a_wrong_choice_is_refused_before_anything_runs(shop, arguments, said):
    assert said in shop.twinhook("run", *arguments, exit=2).text
    assert runs(shop) == 0


def test_a_part_of_a_twin_is_never_recorded_as_verified(shop):
    shop.twinhook("run", "vat:five")
    assert shop.json("status")["twins"][0]["verdict"] is None
    assert shop.json("run", "vat", "--changed")["twins"][0]["cached"] is False


def test_controls_with_one_command_share_a_baseline(shop):
    shop.twinhook("run")
    assert runs(shop) == 1 + 2 * 4  # Each of a twin's two mutants is followed by a green run.
    shop.twinhook("run", "--no-shortcuts")
    assert runs(shop) == 9 + 2 * 5


def test_a_dry_run_runs_and_writes_nothing(shop):
    shop.twinhook("run", "--dry-run")
    shop.write({"shop.conf": "vat: 20\n"})
    assert shop.verdicts("--dry-run", exit=3) == ["stale/no-match", "not-run"]
    assert runs(shop) == 0 and not (shop.root / ".git/twinhook").exists()


def test_changed_reuses_a_record_until_something_it_rests_on_changes(project):
    def cached(files):
        project.write(files)
        return project.json("run", "--changed")["twins"][0]["cached"]

    project.write(SCRIPT_SHOP)
    project.control("./check.sh", NO_VAT, inputs=["rates/**"])
    assert not cached({})
    assert cached({"unrelated.txt": "x"})
    assert not cached({"rates/new.txt": "x"})
    assert not cached({"shop.conf": "vat = 20\n"})
    assert not cached({"check.sh": SCRIPT_SHOP["check.sh"] + "    true\n"})
    project.control("./check.sh", NO_VAT)
    assert not cached({})
    assert cached({})
    assert cached({"unrelated.txt": "y"})
    assert not cached({"added.txt": "y"})
    assert project.json("run")["twins"][0]["cached"] is False


def test_changed_never_reuses_a_bad_verdict(project):
    project.write(SCRIPT_SHOP)
    project.control("true", NO_VAT)
    for _ in range(2):
        assert project.json("run", "--changed", exit=1)["twins"][0]["cached"] is False


def test_mutations_of_one_twin_run_side_by_side(project):
    meet = 'touch "$OUTSIDE/$(tr -dc 0-9 < shop.conf)"; until [ -e "$OUTSIDE/0" -a -e "$OUTSIDE/5" ]; do :; done'
    project.write(SCRIPT_SHOP)
    project.control(f"./check.sh || {{ {meet}; false; }}", NO_VAT, replace("shop.conf", "20", "5", exit=1), timeout=20)
    assert project.verdicts("--jobs", "2") == ["caught", "caught"]


def test_worlds_that_share_a_resource_never_overlap(project):
    project.write(SCRIPT_SHOP)
    run = 'mkdir "$OUTSIDE/db" || touch "$OUTSIDE/clash"; sleep 0.05; rmdir "$OUTSIDE/db"; ./check.sh'
    twin = {f"m{n}": replace("shop.conf", "20", str(n), exit=1) for n in range(3)}
    project.registry({name: {"run": f"{run} {name}", "resources": ["db"], "twin": twin} for name in "ab"})
    project.twinhook("run", "--jobs", "3")
    assert not (project.outside / "clash").exists()


@given(st.lists(st.integers(1, 5), min_size=1, max_size=20), st.integers(1, 6))
def test_shards_are_even_and_cover_every_twin_once(sizes, count):
    controls = tuple(
        Control(f"c{n}", mutations=tuple(Mutation(f"m{m}", ()) for m in range(size))) for n, size in enumerate(sizes)
    )
    registry = Registry(None, ("twinhook.yaml",), controls)
    shares = [[twin.control.id for twin in choose(registry, shard=Shard(i + 1, count))] for i in range(count)]
    assert sorted(id for share in shares for id in share) == sorted(control.id for control in controls)
    assert max(map(len, shares)) - min(map(len, shares)) <= 1
