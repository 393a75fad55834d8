"""Each test runner has the shortcuts, and gives the same verdicts without them."""

import json
import os
import random

import pytest
from stacks import FUNCTIONS, STACKS

from project import TWINHOOK

each_stack = pytest.mark.parametrize("stack", STACKS.values(), ids=STACKS)
SEEDS = range(int(os.environ.get("SHORTCUT_SEEDS", "1")))


def executed(project):
    path = project.outside / "tests"
    names = path.read_text().split()
    path.unlink()
    return names


def verdicts(project, *options):
    (twin,) = json.loads(project.run(*TWINHOOK, "run", "--json", *options, timeout=900).stdout)["twins"]
    return twin["verdict"], [(mutation["verdict"], mutation["reason"]) for mutation in twin["mutations"]]


@each_stack
def test_a_first_run_stops_at_the_catch_and_a_later_one_needs_only_the_witness(project, stack):
    stack.set_up(project, [[("checks", 0)], [("checks", 1)], [("checks", 2)], [("checks", 3)]])
    project.control(stack.run, stack.defect(0))
    assert project.verdicts(writes=True) == ["caught"]
    assert executed(project).count("3x0") == 2  # Before the mutant and after it.
    assert project.verdicts(writes=True) == ["caught"]
    assert executed(project) == ["0x0", "1x0", "2x0", "3x0"] + ["0x0"] * 3


@each_stack
@pytest.mark.parametrize("seed", SEEDS)
def test_generated_suites_get_the_same_verdicts_with_and_without_shortcuts(project, stack, seed):
    chance = random.Random(f"{stack.run} {seed}")
    actions = ["checks", "checks", "blinds", "crashes"]
    files = [[(chance.choice(actions), chance.randrange(FUNCTIONS)) for _ in range(3)] for _ in range(4)]
    files[0][0] = ("checks", 0)
    stack.set_up(project, files)
    project.control(stack.run, *map(stack.defect, range(FUNCTIONS)))
    first = verdicts(project)
    assert first[1][0] == ("caught", None)
    assert first == verdicts(project, "--no-shortcuts") == verdicts(project)

    # New test code now hides the first defect, from the tests that share its process at least.
    stack.write_tests(project, 0, [("blinds", 0), *files[0][1:], ("checks", 0)])
    # It touches no other function, so only that defect needs the whole control again.
    assert verdicts(project)[1] == verdicts(project, "--no-shortcuts", "check:m1")[1] + first[1][1:]


@pytest.mark.parametrize("name", ["pytest-behind-make", "unittest", "mocha"])
def test_a_part_of_many_tests_reaches_its_probe(project, name):
    stack = STACKS[name]
    many = [("checks", 1)] * 800
    stack.set_up(project, [many, [("checks", 0)], [("checks", 2)], [("checks", 3)]])
    project.control(stack.run, stack.defect(0))
    assert project.verdicts(writes=True) == ["caught"]
    stack.write_tests(project, 0, [*many, ("checks", 2)])
    (mutation,) = project.json("run", writes=True)["twins"][0]["mutations"]
    assert mutation["executed"] == len(mutation["part"]) == 802
