import json
import os
import signal
import subprocess
import sys

import psutil

from project import TWINHOOK, replace, wait_for

LAX = "#!/bin/sh\ngrep -q limit app.conf\n"


def test_the_index_of_the_commit_is_judged_and_the_work_tree_is_not(guarded):
    strict = guarded.read("check.sh")
    guarded.write({"check.sh": LAX})
    assert "SKIP=twinhook " in guarded.commits("-am", "Relax", lands=False)
    guarded.stage({"notes.txt": "words"})
    guarded.commits("-m", "Only the notes", "notes.txt")
    guarded.write({"check.sh": strict})
    before = guarded.snapshot()
    guarded.commits("-m", "Relax", lands=False)
    assert guarded.snapshot() == before
    guarded.env["SKIP"] = "other, twinhook"
    guarded.commits("-m", "Relax")


def test_a_twin_that_fails_in_the_same_way_on_head_only_warns(guarded):
    guarded.commit({"check.sh": LAX})
    guarded.stage({"app.conf": "limit = 10\nmore\n"})
    assert "same way on HEAD" in guarded.commits("-m", "More")
    guarded.stage({"check.sh": None})
    assert "dead" in guarded.twinhook("hook", "pre-commit", exit=3).text


def imported(project):
    done = project.run(sys.executable, "-X", "importtime", *TWINHOOK[1:], "hook", "pre-commit")
    assert done.returncode == 0, done.text
    return {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}


def test_an_idle_hook_imports_nothing_slow_and_its_table_is_never_stale(guarded):
    guarded.stage({"notes.txt": "words"})
    assert "click" in imported(guarded)
    assert imported(guarded).isdisjoint({"click", "dataclasses", "git", "ruamel.yaml", "twinhook.engine"})
    assert not (guarded.outside / "ran").exists()
    guarded.control("./check.sh", replace("app.conf", "10", "99", output="bad limit"), inputs=["*.txt"])
    guarded.commit()
    guarded.stage({"notes.txt": "other words"})
    assert "git" not in imported(guarded)
    assert (guarded.outside / "ran").exists()


def test_a_first_commit_with_a_registry_in_a_subfolder_is_judged(hooked):
    hooked.control("./check.sh", replace("app.conf", "10", "99", output="bad"))
    registry = hooked.read("twinhook.yaml")
    hooked.stage({"twinhook.yaml": None, "a/twinhook.yaml": registry, "a/app.conf": "limit = 10", "a/check.sh": LAX})
    assert "survived" in hooked.commits("-m", "Start", lands=False, cwd="a")


def test_a_linked_worktree_and_a_submodule_are_judged_by_their_own_index(guarded):
    guarded.git("worktree", "add", "-q", "../linked")
    guarded.git("-c", "protocol.file.allow=always", "submodule", "add", "-q", guarded.root, "inner")
    guarded.commits("-m", "Add a submodule")
    guarded.run(*TWINHOOK, "install", cwd="inner")
    for folder in ("../linked", "inner"):
        guarded.write({f"{folder}/check.sh": LAX})
        assert "survived" in guarded.commits("-am", "Relax", lands=False, cwd=folder)


def test_twins_past_the_budget_are_named_and_slow_ones_are_left_to_run(hooked):
    twin = {"m": replace("app.conf", "10", "99")}
    controls = {"slow": {"run": "sleep 60", "twin": twin}, "nightly": {"run": "false", "hook": False, "twin": twin}}
    hooked.registry(controls, **{"hook-budget": 0.3})
    hooked.stage({"app.conf": "10"})
    said = hooked.commits("-m", "Start")
    assert "twinhook run slow\n" in said and "dead" not in said


def test_a_broken_registry_blocks_only_the_commit_that_breaks_it(guarded):
    guarded.stage({"twinhook.yaml": "version: 1\ncontrls: {}\n"})
    assert "twinhook.yaml:2" in guarded.commits("-m", "Break", lands=False)
    guarded.commit()
    guarded.stage({"notes.txt": "words"})
    assert "warning" in guarded.commits("-m", "Notes")


def test_a_hook_that_a_control_starts_does_nothing(guarded):
    guarded.stage({"check.sh": LAX})
    guarded.env["TWINHOOK_ACTIVE"] = "1"
    assert guarded.twinhook("hook", "pre-commit").text == ""


HOLDS = """
    #!/bin/sh
    grep -q 10 app.conf && exit
    echo $$ > "$OUTSIDE/new" && mv "$OUTSIDE/new" "$OUTSIDE/pid"
    exec sleep 60
"""


def test_a_live_mutation_cannot_be_committed(guarded):
    guarded.commit({"check.sh": HOLDS})
    run = guarded.start("run", "--in-place")
    try:
        wait_for((guarded.outside / "pid").exists)
        assert "app.conf is staged while it holds the mutation" in guarded.commits("-am", "Work", lands=False)
    finally:
        run.terminate()
        run.communicate()


def test_ctrl_c_in_a_hook_ends_the_control_and_changes_nothing(guarded):
    guarded.stage({"check.sh": HOLDS})
    guarded.write({"app.conf": "unstaged"})
    before = guarded.snapshot()
    how = {"cwd": guarded.root, "env": guarded.env, "start_new_session": True, "stderr": subprocess.PIPE}
    commit = subprocess.Popen(["git", "commit", "-m", "Work"], **how)
    wait_for((guarded.outside / "pid").exists)
    os.killpg(commit.pid, signal.SIGINT)
    assert b"Traceback" not in commit.communicate(timeout=20)[1]
    assert commit.returncode != 0 and guarded.snapshot() == before
    wait_for(lambda: not psutil.pid_exists(int((guarded.outside / "pid").read_text())))


def test_a_changed_patch_or_a_new_included_registry_outdates_the_table(hooked):
    patch = "--- a/%s\n+++ b/%s\n@@ -1 +1 @@\n-1\n+2\n"
    hooked.registry({"a": {"run": "true", "twin": {"m": {"patch": "m.diff"}}}}, include=["more/*.yml"])
    hooked.commit({"m.diff": patch % ("one", "one"), "one": "1\n", "two": "1\n", "three": "1\n"})
    included = "version: 1\ncontrols: {b: {run: 'true', twin: {m: {remove: {file: ../three}}}}}"
    for files, path in (({"m.diff": patch % ("two", "two")}, "two"), ({"more/b.yml": included}, "three")):
        hooked.stage({path: "1\n\n"})
        assert hooked.twinhook("hook", "pre-commit").text == ""
        hooked.commit(files)
        hooked.stage({path: "1\n\n\n"})
        assert "survived" in hooked.twinhook("hook", "pre-commit").text
        hooked.commit()


def test_a_damaged_cache_is_made_anew(guarded):
    guarded.stage({"app.conf": "limit = 10\nmore\n"})
    for name in ("triggers.json", "registries.pickle", "triggers.json"):
        guarded.write({f".git/twinhook/{name}": "[1"})
        assert "verified" in guarded.twinhook("hook", "pre-commit").text


def test_a_script_that_make_has_only_just_begun_to_run_affects_the_twin(hooked):
    hooked.control("make check", replace("app.conf", "10", "99", exit=2), inputs=["app.conf"])
    hooked.commit({"app.conf": "limit = 10\n", "Makefile": b"check:\n\tgrep -q 10 app.conf\n"})
    hooked.stage({"Makefile": b"check:\n\tsh new.sh\n", "new.sh": "grep -q 10 app.conf\n"})
    hooked.commits("-m", "Move the check into a script")
    hooked.stage({"new.sh": "true\n"})
    assert "survived" in hooked.commits("-m", "Hollow it out", lands=False)


def test_the_hooks_table_is_made_anew_by_other_code(guarded):
    guarded.stage({"note.txt": "one"})
    guarded.commits("-m", "Note")
    table = json.loads(guarded.read(".git/twinhook/triggers.json"))
    guarded.write({".git/twinhook/triggers.json": json.dumps(table | {"code": [1, 1, 1], "paths": []}).encode()})
    guarded.stage({"check.sh": LAX})
    assert "survived" in guarded.commits("-m", "Hollow it out", lands=False)
