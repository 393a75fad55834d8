"""A mutant that someone takes out of the user's tree during its world, or that comes back after it."""

import json
import signal
import subprocess

import pytest
from tree.held import MUTANT, ORIGINAL, RAISED, prepare

from project import wait_for

SLOW_HOOK = {
    ".pre-commit-config.yaml": """
        repos:
          - repo: local
            hooks:
              - {id: slow, name: slow, language: system, entry: ./slow.sh, always_run: true}
    """,
    "slow.sh": """
        #!/bin/bash
        touch "$OUTSIDE/go"
        for _ in $(seq 1500); do [ -e "$OUTSIDE/run-ended" ] && break; sleep 0.02; done
    """,
}


def verdict_after(held):
    said = held.finish(5)
    mutation = json.JSONDecoder().raw_decode(said, said.index('{\n  "schema"'))[0]["twins"][0]["mutations"][0]
    return mutation["verdict"], mutation["reason"]


@pytest.fixture
def returned(project, hold):
    """A project whose mutant was stashed during a run, and popped after it."""
    prepare(project)
    held = hold(project)
    project.git("stash")
    held.finish(5)
    project.git("stash", "pop")
    return project


@pytest.mark.parametrize(
    "script",
    [
        "git restore app.conf",
        "git stash -q && git stash pop -q",
        "echo 'limit = 5' > app.conf && echo 'limit = 9' > app.conf",
        "mv app.conf aside && mv aside app.conf",
    ],
)
def test_a_world_whose_mutant_was_out_for_any_time_proves_nothing(project, hold, script):
    prepare(project)
    held = hold(project, "--in-place", "--json")
    assert project.run("bash", "-c", script).returncode == 0
    assert verdict_after(held) == ("inconclusive", "disturbed")


def test_a_removed_file_that_git_brought_back_for_a_moment_proves_nothing(project, hold):
    prepare(project)
    project.control("./check.sh", {"remove": {"file": "app.conf"}, "expect": {"exit": 1}})
    project.commit()
    held = hold(project, "--in-place", "--json")
    project.git("stash")
    project.git("stash", "pop")
    assert verdict_after(held) == ("inconclusive", "disturbed")


def test_a_control_that_touches_its_source_in_every_run_is_still_judged(project):
    project.write({"app.conf": ORIGINAL})
    project.control("touch app.conf; grep -q 'limit = 5' app.conf", RAISED)
    assert project.verdicts("--in-place") == ["caught"]


def test_a_commit_under_pre_commit_is_told_that_the_mutant_may_come_back(project, hold):
    project.write(SLOW_HOOK)
    prepare(project)
    assert project.run("pre-commit", "install").returncode == 0
    held = hold(project)
    project.write({"other.txt": "unrelated work\n"})
    project.git("add", "other.txt")
    with subprocess.Popen(["git", "commit", "-qm", "Other"], cwd=project.root, env=project.env):
        try:
            said = held.wait(5)
        finally:
            (project.outside / "run-ended").touch()
    assert project.read("app.conf") == MUTANT, "pre-commit no longer brings it back"
    assert "may come back later" in said


def test_an_interrupted_run_still_says_that_the_mutant_may_come_back(project, hold):
    prepare(project)
    held = hold(project)
    project.git("restore", "app.conf")
    held.run.send_signal(signal.SIGINT)
    assert "may come back later" in held.wait(130)


def test_the_next_run_names_a_mutant_that_has_come_back(returned):
    assert "app.conf (check:m1) was taken out" in returned.twinhook("run", exit=5).text


def test_recover_restore_takes_out_a_mutant_that_has_come_back(returned):
    returned.twinhook("recover", "--restore", writes=True)
    assert returned.read("app.conf") == ORIGINAL


def test_recover_keep_accepts_the_change_for_good(returned):
    returned.twinhook("recover", "--keep")
    returned.twinhook("recover")


def test_a_mutant_that_comes_back_later_in_the_run_is_undone(project):
    waits_in_step_4 = """
        #!/bin/bash
        grep -q 'limit = 5' app.conf || { touch "$OUTSIDE/mutated"; exit 1; }
        [ -e "$OUTSIDE/mutated" ] || exit 0
        touch "$OUTSIDE/restored"
        for _ in $(seq 1500); do [ -e "$OUTSIDE/go" ] && break; sleep 0.02; done
    """
    project.write({"app.conf": ORIGINAL, "check.sh": waits_in_step_4})
    project.control("./check.sh", RAISED)
    with project.start("run", "--in-place") as run:
        wait_for((project.outside / "restored").exists)
        project.write({"app.conf": MUTANT})
        (project.outside / "go").touch()
        said = run.communicate()[0]
    assert (run.returncode, project.read("app.conf")) == (5, ORIGINAL), said
