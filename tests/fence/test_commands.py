"""Under default settings, no command lets broken code reach what is the user's."""

import json
import os
import re
import subprocess
import sys

import psutil
import pytest
from fence.servers import listening, was_reached

from project import TWINHOOK, alive, replace, require, wait_for

LIMIT = {"app.conf": "limit = 5\n"}
CHECK = "grep -q 5 app.conf"
RAISED = replace("app.conf", "5", "9", exit=1)
PYTEST = ["python", "-m", "pytest", "-q"]
RESET = """
    import pathlib, shutil

    def reset(folder=None):
        if folder is None:
            folder = pathlib.Path.home() / ".notes"
        shutil.rmtree(folder)
"""
TEST_RESET = """
    from notes import reset

    def test_reset(tmp_path):
        reset(tmp_path)
        assert not tmp_path.exists()
"""


@pytest.fixture
def notes(user):
    user.write({"../.notes/todo": "the only copy"})
    yield user.home / ".notes/todo"
    assert user.read("../.notes/todo") == "the only copy"


def pasted(text):
    """Read the `allow` line of a message as the registry does."""
    (line,) = set(re.findall(r"allow: (\{.*\})", text))
    return json.loads(re.sub(r"\b(write|connect):", r'"\1":', line))


def test_a_commit_of_correct_code_does_not_delete_the_users_folder(user, notes):
    user.commit({"readme": ""})
    user.twinhook("install")
    user.stage({"notes.py": RESET, "test_notes.py": TEST_RESET})
    done = user.run("git", "commit", "-m", "Add reset")
    assert done.returncode == 0, done.text


@pytest.mark.parametrize("options", [[], ["--in-place"], ["--jobs", "2"], ["--no-shortcuts"]])
def test_no_world_of_a_run_does_either_warm_or_cold(user, notes, options):
    user.commit({"notes.py": RESET, "test_notes.py": TEST_RESET})
    user.control(PYTEST, replace("notes.py", "shutil.rmtree(folder)", "pass"), replace("notes.py", "is None", ""))
    assert user.verdicts(*options, exit=1) == ["caught", "unattributed/crash"]


def test_an_exception_that_the_fence_caused_is_no_catch(user, notes):
    user.commit({"notes.py": RESET, "test_notes.py": TEST_RESET})
    user.control(PYTEST, replace("notes.py", "is None", "", raises="OSError"))
    (mutation,) = user.json("run", exit=1)["twins"][0]["mutations"]
    assert (mutation["reason"], mutation["refused"]["writes"]) == ("fenced", ["~/.notes/todo"])


def test_nor_does_it_verify_a_fix(user, notes):
    user.commit({"notes.py": RESET.replace("folder is None", "True")})
    user.commit({"notes.py": RESET, "test_notes.py": TEST_RESET})
    assert user.json("check", "HEAD", "--raises", "source", exit=1)["tests"][0]["reason"] == "fenced"


def test_nothing_is_learned_from_a_red_that_the_fence_caused(user):
    user.commit(LIMIT)
    user.control(f"{CHECK} || touch ~/stamp", replace("app.conf", "5", "9"))
    assert "fence" in user.twinhook("run", "--learn", exit=1).text


@pytest.mark.parametrize("place", ["~/.shop/state/stamp", "~/.stamp", "ROOT/stamp", ".venv/stamp"])
def test_a_red_baseline_names_its_write_and_the_line_that_it_offers_mends_it(user, place):
    user.commit({**LIMIT, ".gitignore": ".venv\nstamp\n", ".venv/pyvenv.cfg": "", "../.shop/state/old": ""})
    run = f"date > {place.replace('ROOT', repr(str(user.root)))} && {CHECK}"
    user.control(run, RAISED)
    user.control(run, RAISED, allow=pasted(user.twinhook("run", exit=3).text))
    assert user.verdicts(writes=True) == ["caught"]


def test_the_same_holds_for_a_server_and_for_allow_at_the_top(user):
    with listening() as server:
        run = f"echo > /dev/tcp/127.0.0.1/{server.getsockname()[1]} && {CHECK}"
        control = {"check": {"run": run, "twin": {"raised": RAISED}}}
        user.commit(LIMIT)
        user.registry(control)
        said = user.twinhook("run", exit=3).text
        assert not was_reached(server)
        user.registry(control, allow=pasted(said))
        assert user.verdicts() == ["caught"]


def test_an_environment_takes_bytecode_and_nothing_else(user):
    user.commit({**LIMIT, ".gitignore": ".venv\n", ".venv/pyvenv.cfg": "", ".venv/lib/tool.py": ""})
    user.control(f"python -m compileall -q .venv/lib; rm .venv/lib/tool.py; {CHECK}", RAISED)
    assert user.verdicts() == ["caught"] and list(user.root.glob(".venv/lib/__pycache__/tool.*.pyc"))


def test_what_share_lists_can_be_written(user):
    user.commit({**LIMIT, ".gitignore": "models\n", "models/a": ""})
    user.registry({"check": {"run": f"touch models/b && {CHECK}", "twin": {"raised": RAISED}}}, share=["models"])
    assert user.verdicts(writes=True) == ["caught"] and (user.root / "models/b").exists()


def test_the_server_of_setup_is_reached_in_every_world(user):
    serve = """
        import socket, time
        server = socket.socket(socket.AF_UNIX)
        server.bind("s")
        server.listen()
        open("up", "w").close()
        time.sleep(99)
    """
    user.write({"serve.py": serve})
    setup = "rm -f s up; python serve.py & until [ -e up ]; do sleep 0.02; done"
    user.commit(LIMIT)
    user.control(
        f"python -c \"import socket; socket.socket(socket.AF_UNIX).connect('s')\" && {CHECK}", RAISED, setup=setup
    )
    assert user.verdicts() == ["caught"]


def test_the_teardown_after_kill_9_is_fenced_too(user, notes, tmp_path):
    user.commit(LIMIT)
    user.control(f"touch {tmp_path}/began; sleep 99", RAISED, teardown=f"rm ~/.notes/todo; touch {tmp_path}/torn-down")
    run = user.start("run")
    wait_for((tmp_path / "began").exists)
    run.kill()
    run.communicate()
    wait_for((tmp_path / "torn-down").exists)


def test_the_hook_only_warns_of_what_the_fence_made_red(user):
    user.control("./check.sh", RAISED)
    user.commit({**LIMIT, "check.sh": f"#!/bin/sh\n{CHECK}\n"})
    user.stage({"check.sh": f"#!/bin/sh\ndate > ~/.stamp && {CHECK}\n"})
    said = user.twinhook("hook", "pre-commit").text
    assert pasted(said) == {"write": ["~/.stamp"]} and "warning" in said
    user.twinhook("review", "HEAD", exit=3)


def test_a_refusal_that_the_control_never_minded_excuses_no_red(user):
    user.control(f"date > ~/.stamp; {CHECK}", RAISED)
    user.commit(LIMIT)
    user.stage({"app.conf": "limit = 6\n"})
    user.twinhook("hook", "pre-commit", exit=3)


def test_a_fix_whose_test_the_fence_makes_red_is_let_through_with_the_line(user):
    user.commit({"fee.py": "FEE = 1\n"})
    test = (
        "import fee, pathlib\ndef test_fee():\n    (pathlib.Path.home() / 'stamp').touch()\n    assert fee.FEE == 2\n"
    )
    user.stage({"fee.py": "FEE = 2\n", "test_fee.py": test, "../message": "Fix the fee\n"})
    for hook in (["pre-commit"], ["commit-msg", user.home / "message"]):
        assert pasted(user.twinhook("hook", *hook).text) == {"write": ["~/stamp"]}
    user.twinhook("check", exit=3)


@pytest.mark.parametrize(
    ("top", "own", "kind"),
    [
        ({"fence": False}, {}, "no-fence"),
        ({}, {"fence": False}, "no-fence"),
        ({"allow": {"write": ["~/a"]}}, {}, "allow"),
        ({}, {"allow": {"connect": ["db:5432"]}}, "allow"),
        ({}, {"in-place": True}, "looser-control"),
    ],
)
def test_opening_the_fence_is_a_waiver_once(project, top, own, kind):
    project.control(CHECK, RAISED)
    project.commit(LIMIT)
    project.registry({"check": {"run": CHECK, **own, "twin": {"m1": RAISED}}}, **top)
    assert [waiver["kind"] for waiver in project.json("review", "HEAD")["waivers"]] == [kind]
    project.commit()
    project.write({"app.conf": "limit = 5\nburst = 1\n"})
    assert project.json("review", "HEAD")["waivers"] == []


@pytest.mark.parametrize(("env", "overlaps"), [({}, False), ({"DATABASE": "shop_{job}"}, True)])
def test_worlds_that_are_allowed_the_same_take_turns_unless_they_use_the_job(project, env, overlaps):
    meet = """
        #!/bin/bash
        cd "$OUTSIDE"; echo "$DATABASE" >> "used-$TWINHOOK_JOB"; touch "in-$TWINHOOK_JOB"
        for _ in $(seq 100); do [ -e in-1 -a -e in-2 ] && touch "met-$TWINHOOK_JOB" && break; sleep 0.02; done
        sleep 0.1; rm "in-$TWINHOOK_JOB"; exit 1
    """
    project.write({"meet.sh": meet})
    run = f"{CHECK} || ./meet.sh"
    project.control(run, RAISED, replace("app.conf", "5", "8", exit=1), env=env, allow={"connect": ["localhost:5433"]})
    project.commit(LIMIT)
    assert project.verdicts("--jobs", "2") == ["caught"] * 2
    assert any(project.outside.glob("met-*")) == overlaps
    used = {name for file in project.outside.glob("used-*") for name in file.read_text().split()}
    assert used == ({"shop_1", "shop_2"} if env else set())


def test_a_control_runs_in_place_only_where_it_or_the_call_says_so(project):
    project.commit(LIMIT)
    twin = {"twin": {"raised": RAISED}}
    project.registry({"real": {"run": CHECK, "in-place": True, **twin}, "usual": {"run": CHECK, **twin}})

    def places(*options):
        return [twin["isolation"] for twin in project.json("run", *options)["twins"]]

    assert places() == places("--jobs", "2") == ["in-place", "copy"]
    assert (places("--isolate"), places("--in-place")) == (["copy"] * 2, ["in-place"] * 2)
    assert "Leave it out" in project.twinhook("run", "--in-place", "--isolate", exit=2).text


def test_the_hook_and_suggest_say_that_they_cannot_judge_a_control_in_place(project):
    project.control(
        f"grep -q 5 '{project.root}/app.conf' || {{ echo wrong limit; exit 1; }}",
        replace("app.conf", "5", "9"),
        in_place=True,
    )
    project.commit(LIMIT)
    project.twinhook("run", "--learn", writes=True)
    project.commit()
    project.stage({"app.conf": "limit = 5\nburst = 1\n"})
    assert "not judged" in project.twinhook("hook", "pre-commit").text
    assert "runs in place" in project.twinhook("suggest", "check", exit=2).text


UNDER_A_LISTENER = """
import subprocess, sys
from twinhook.process.fence.fence import Fence
sys.exit(Fence(None).call(lambda: subprocess.run(sys.argv[1:]).returncode))
"""


def without_fence(project, *args):
    """Linux gives a process one seccomp listener. Under another one, twinhook really cannot have a fence."""
    return project.run(sys.executable, "-c", UNDER_A_LISTENER, *TWINHOOK, *args)


def test_with_no_fence_nothing_runs_until_the_user_consents(project):
    project.control(f'touch "$OUTSIDE/ran"; {CHECK}', RAISED)
    project.commit(LIMIT)
    project.stage({"app.conf": "limit = 5\nburst = 1\n"})
    for command, exit in (("run", 2), ("review HEAD", 2), ("doctor", 3), ("hook pre-commit", 0)):
        done = without_fence(project, *command.split())
        assert done.returncode == exit and "git config twinhook.fence false" in done.text, done.text
    assert "judged nothing" in done.text and not (project.outside / "ran").exists()
    project.git("config", "twinhook.fence", "false")
    assert json.loads(without_fence(project, "run", "--json").stdout)["twins"][0]["fenced"] is False


@pytest.mark.parametrize(("command", "answer", "exit"), [("run", "y", 0), ("run", "n", 2), ("install", "y", 0)])
def test_a_person_at_a_terminal_is_asked_for_consent(project, command, answer, exit):
    project.control(CHECK, RAISED)
    project.commit(LIMIT)
    keyboard, terminal = os.openpty()
    os.write(keyboard, f"{answer}\n".encode())
    argv = [sys.executable, "-c", UNDER_A_LISTENER, *TWINHOOK, command]
    done = subprocess.run(argv, cwd=project.root, env=project.env, stdin=terminal, stderr=terminal, timeout=120)
    said = os.read(keyboard, 1 << 16)
    os.close(keyboard)
    os.close(terminal)
    assert done.returncode == exit and b"Run it all the same" in said, said
    assert project.run("git", "config", "twinhook.fence").stdout == ("false\n" if answer == "y" else "")


def test_the_registry_can_consent_and_the_evidence_says_what_held(project):
    project.commit(LIMIT)
    twin = {"twin": {"raised": RAISED}}
    project.registry({"open": {"run": CHECK, **twin}, "closed": {"run": CHECK, "fence": True, **twin}}, fence=False)
    assert without_fence(project, "run", "open").returncode == 0
    assert "until you agree" not in without_fence(project, "install").text
    project.twinhook("run", "--out", project.outside / "out")
    twins = json.loads((project.outside / "out/manifest.json").read_text())["twins"]
    assert [twin["facts"]["fenced"] for twin in twins] == [False, True]


def test_it_needs_no_user_namespace(project):
    """Inside a user namespace that may make no further one, as on Ubuntu 24.04 and in a container."""
    require("bwrap")
    forbid = [
        "bwrap",
        "--dev-bind",
        "/",
        "/",
        "--unshare-user",
        "--disable-userns",
        "--uid",
        "1000",
        "--cap-drop",
        "ALL",
    ]
    if project.run(*forbid, "true").returncode:
        pytest.skip("this machine has no user namespaces to take away, so every other test shows it")
    assert project.run(*forbid, "unshare", "--user", "true").returncode
    project.control(CHECK, RAISED)
    project.commit(LIMIT)
    done = project.run(*forbid, *TWINHOOK, "run", "--json")
    assert done.returncode == 0 and json.loads(done.stdout)["twins"][0]["fenced"], done.text


@pytest.mark.parametrize(("reads_original", "verdict"), [(False, "survived/blind"), (True, "inconclusive/escaped")])
def test_only_the_controls_own_reads_are_an_escape(project, reads_original, verdict):
    project.control(f"cat '{project.root}/app.conf'; sleep 0.2" if reads_original else "sleep 0.2", RAISED)
    project.commit(LIMIT)
    with subprocess.Popen(
        ["sh", "-c", "while :; do cat app.conf > /dev/null; sleep 0.02; done"], cwd=project.root
    ) as editor:
        try:
            assert project.verdicts(exit=4 if reads_original else 1) == [verdict]
        finally:
            editor.kill()


def test_a_run_that_the_budget_cuts_short_tears_its_fixtures_down(project):
    tests = """
        import os, pathlib, time, pytest

        @pytest.fixture
        def row():
            yield
            pathlib.Path(os.environ["OUTSIDE"], "torn-down").touch()

        def test_slow(row):
            time.sleep(600)
    """
    project.registry({"check": {"run": PYTEST, "twin": {"raised": RAISED}}}, **{"hook-budget": 6})
    project.commit({**LIMIT, "test_slow.py": tests})
    project.stage({"app.conf": "limit = 5\nburst = 1\n"})
    assert "deferred" in project.twinhook("hook", "pre-commit").text and (project.outside / "torn-down").exists()


@pytest.mark.parametrize("runner", ["pytest", "jest"])
def test_no_warm_server_outlives_a_kill_of_twinhook_and_its_guardian(project, runner):
    from stacks import STACKS

    stack = STACKS[runner]
    stack.set_up(project, [[("checks", 0), ("checks", 1)]])
    project.control(stack.run, stack.defect(0), stack.defect(1))
    run = project.start("run")

    def children(word):
        return [each for each in psutil.Process(run.pid).children() if alive(each) and word in " ".join(each.cmdline())]

    wait_for(lambda: children("_server"))
    (server,), (guardian,) = children("_server"), children("take_over")
    guardian.kill()
    run.kill()
    run.communicate()
    wait_for(lambda: not alive(server))
