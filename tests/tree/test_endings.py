"""However a run ends, the tree is whole and nothing of it lives on."""

import contextlib
import signal
import sys
import textwrap

import psutil
import pytest
from tree.held import MUTANT, ORIGINAL, RAISED, prepare, printed

from twinhook.process.environment import GIT_LOCAL

from project import TWINHOOK, Project, alive, wait_for

SERVICES = {"setup": 'sleep 600 & echo $! > "$OUTSIDE/server"', "teardown": 'cat app.conf >> "$OUTSIDE/torn"'}


def server(project):
    return psutil.Process(int((project.outside / "server").read_text()))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGQUIT])
def test_a_signal_restores_the_tree_and_runs_the_teardown(project, hold, number):
    prepare(project, **SERVICES)
    held = hold(project)
    started = [held.control, held.guardian, server(project)]
    held.run.send_signal(number)
    held.wait(128 + number)
    assert project.snapshot() == held.before and not any(map(alive, started))
    assert (project.outside / "torn").read_text() == ORIGINAL + MUTANT


def test_a_second_signal_ends_a_teardown_that_hangs(project, hold):
    prepare(project, teardown='grep -q 5 app.conf || { touch "$OUTSIDE/tearing"; sleep 600; }')
    held = hold(project)
    held.run.send_signal(signal.SIGINT)
    wait_for((project.outside / "tearing").exists)
    held.run.send_signal(signal.SIGINT)
    held.wait(130)
    assert project.snapshot() == held.before


@pytest.mark.parametrize("git", [True, False], ids=["git", "no git"])
def test_after_kill_9_the_guardian_ends_restores_and_tears_down(tmp_path, hold, git):
    project = Project(tmp_path, git=git)
    prepare(project, **SERVICES)
    held = hold(project)
    started = [held.control, server(project)]
    held.kill()
    assert project.snapshot() == held.before and not any(map(alive, started))
    assert (project.outside / "torn").read_text() == ORIGINAL * 2
    assert "Nothing to recover" in project.twinhook("recover").text


def test_the_guardian_saves_an_edit_and_the_next_command_says_where(project, hold):
    prepare(project)
    held = hold(project)
    project.git("add", "app.conf")
    project.write({"app.conf": "typed\n"})
    held.kill()
    assert project.read("app.conf") == ORIGINAL
    assert printed(project.twinhook("recover").text, project) == ["typed\n"]


@pytest.mark.parametrize("command", [["run"], ["run", "--isolate"], ["recover"]], ids=" ".join)
def test_with_the_guardian_killed_too_the_next_command_restores_first(project, hold, command):
    prepare(project)
    held = hold(project)
    held.kill_everything()
    assert project.read("app.conf") == MUTANT
    assert "killed in check:m1: restored app.conf" in project.twinhook(*command, writes=True).text
    assert project.snapshot() == held.before


def test_a_recovery_says_that_the_mutant_was_committed_meanwhile(project, hold):
    prepare(project)
    hold(project).kill_everything()
    project.commit()
    assert "git holds app.conf as it is in check:m1" in project.twinhook("recover", writes=True).text


@pytest.mark.parametrize(("choice", "left"), [("--keep", "typed\n"), ("--restore", ORIGINAL)])
def test_work_done_after_a_kill_stays_until_the_user_chooses(project, hold, choice, left):
    prepare(project)
    hold(project).kill_everything()
    project.write({"app.conf": "typed\n"})
    assert printed(project.twinhook("run", exit=5).text, project) == [ORIGINAL]
    project.twinhook("recover", choice, writes=True)
    saved = [path.read_text() for path in project.root.glob(".git/twinhook/saved/**/app.conf")]
    assert project.read("app.conf") == left and {left, *saved} == {ORIGINAL, "typed\n"}
    assert project.json("recover")["recovered"] is False


def test_a_second_run_names_the_first_and_never_copies_its_mutant(project, hold):
    prepare(project)
    held = hold(project)
    for command in (["run"], ["run", "--isolate"], ["recover"]):
        assert f"process {held.run.pid}" in project.twinhook(*command, exit=5).text
    held.finish(0)


def test_a_linked_worktree_has_its_own_lock_and_journal(project, hold):
    prepare(project)
    linked = Project(project.outside / "other", git=False)
    project.git("worktree", "add", "-q", "--detach", str(linked.root))
    held = hold(linked)
    (project.outside / "go").touch()
    project.twinhook("run")
    held.kill_everything()
    assert "restored app.conf" in linked.twinhook("recover", writes=True).text
    assert linked.git("status", "--porcelain") == ""


def test_runs_in_private_copies_work_side_by_side(project, hold):
    prepare(project)
    first, second = hold(project, "--isolate"), hold(project, "--isolate")
    assert first.control.cwd() != second.control.cwd() and project.snapshot() == first.before
    first.finish(0)
    second.finish(0)


HELPERS = """
    #!/bin/bash
    note() { "$@" sh -c 'echo $$ >> "$0"; exec sleep 600' "$OUTSIDE/helpers" & }
    : > "$OUTSIDE/helpers"
    note; note setsid; (note setsid); (note env -i); (trap '' TERM; note setsid); (note setsid env -i)
    until [ "$(wc -l < "$OUTSIDE/helpers")" = 6 ]; do sleep 0.01; done
    cat "$OUTSIDE/helpers" >> "$OUTSIDE/all"
    read -r answer || read -r answer < /dev/tty
    grep -q 5 app.conf
"""


def test_helpers_that_hide_are_ended_and_nobody_waits_for_input(project):
    project.write({"app.conf": ORIGINAL, "check.sh": HELPERS})
    project.control("./check.sh", RAISED, timeout=30)
    project.twinhook("run")
    left = []
    for pid in (helpers := (project.outside / "all").read_text().split()):
        with contextlib.suppress(psutil.NoSuchProcess):
            left += filter(alive, [psutil.Process(int(pid))])
    assert len(helpers) == 18 and left == []


PRINTS_PEAK = """
    import resource, subprocess, sys
    subprocess.run(sys.argv[1:], check=True)
    print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024))
"""


def test_a_flood_of_output_is_searched_in_bounded_memory(project):
    project.write({"app.conf": ORIGINAL})
    flood = "grep -q 5 app.conf || { head -c 120M /dev/zero; echo needle; head -c 8M /dev/zero; exit 1; }"
    project.control(flood, RAISED | {"expect": {"output": "needle"}})
    # Resident memory, since RLIMIT_DATA also counts the unused stacks of threads. A child of pytest inherits its peak.
    done = project.run(sys.executable, "-c", textwrap.dedent(PRINTS_PEAK), *TWINHOOK, "run")
    assert done.returncode == 0, done.text
    assert int(done.stdout.split()[-1]) < 110 << 20


def test_no_variable_that_names_a_repository_reaches_a_control(project):
    assert set(project.git("rev-parse", "--local-env-vars").split()) <= GIT_LOCAL | {
        "GIT_CONFIG_COUNT",
        "GIT_CONFIG_PARAMETERS",
    }
    project.write({"app.conf": ORIGINAL})
    project.control('test -z "$GIT_DIR$GIT_INDEX_FILE" && grep -q 5 app.conf', RAISED)
    project.env |= {"GIT_DIR": str(project.root / ".git"), "GIT_INDEX_FILE": str(project.root / ".git/index")}
    project.twinhook("run")


def test_hooks_judge_what_is_staged_while_a_run_holds_the_tree(project, hold):
    prepare(project)
    project.stage({"app.conf": ORIGINAL + "# staged\n"})
    held = hold(project)
    project.env["OUTSIDE"] = str(elsewhere := project.outside / "for hooks")
    elsewhere.mkdir()
    (elsewhere / "go").touch()
    for hook in [project.start("hook", "pre-commit") for _ in range(2)]:
        said = hook.communicate(timeout=60)[0]
        assert hook.returncode == 0 and "verified" in said, said
    assert project.read("app.conf") == MUTANT + "# staged\n"
    project.git("add", "app.conf")
    assert "app.conf" in project.twinhook("hook", "pre-commit", exit=5).text
    assert "was staged" in held.finish(5)
