"""The main jobs, with nothing that only one system has. `make windows` runs these under Wine."""

import json
import os
import random
import stat
import subprocess
import sys
import time

import psutil
import pytest

from project import IS_WINDOWS, TWINHOOK, alive, replace, require, wait_for

BUGGY = "def fee(n):\n    return 5 if n > 10 else 9\n"
FIXED = BUGGY.replace(">", ">=")
GOOD = "from shop.fee import fee\n\ndef test_ten():\n    assert fee(10) == 5\n"
HOLLOW = "from shop.fee import fee\n\ndef test_some():\n    assert fee(1) is not None\n"
PYTEST = {"pyproject.toml": "[tool.pytest.ini_options]\n", "shop/__init__.py": ""}
BOUNDARY = replace("shop/fee.py", ">= 10", "> 10")


def test_the_hooks_block_a_hollow_test_and_verify_a_fix(project):
    project.git("config", "core.autocrlf", "true")
    project.commit({**PYTEST, "shop/fee.py": BUGGY.replace("\n", "\r\n").encode()})
    project.twinhook("install")
    project.stage({"tests/test_some.py": HOLLOW})
    blocked = project.run("git", "commit", "-m", "Test the fee", timeout=300)
    assert blocked.returncode and "survived      tests/test_some.py::test_some" in blocked.text, blocked.text
    project.stage({"tests/test_some.py": None, "tests/test_fee.py": GOOD, "shop/fee.py": FIXED})
    passed = project.run("git", "commit", "-m", "Fix the fee for ten", timeout=300)
    assert passed.returncode == 0 and "verified" in passed.text, passed.text
    assert project.json("review", "HEAD~")["fixes"][0]["verdict"] == "verified"


def test_init_suggest_and_run_give_a_twin_that_is_caught(project):
    project.commit({**PYTEST, "shop/fee.py": FIXED, "tests/test_fee.py": GOOD})
    project.twinhook("init", writes=True)
    assert "python3 -m pytest" in project.read("twinhook.yaml")
    project.twinhook("suggest", "tests", "--limit", "1", "--write", writes=True)
    assert "file: shop/fee.py" in project.read("twinhook.yaml")
    assert project.verdicts() == ["caught"]


def test_an_audit_names_the_hollow_test(project):
    project.commit({**PYTEST, "shop/fee.py": FIXED, "tests/test_fee.py": GOOD + HOLLOW})
    verdicts = {each["id"]: each["verdict"] for each in project.json("audit", exit=1)["tests"]}
    assert verdicts == {"tests/test_fee.py::test_ten": "caught", "tests/test_fee.py::test_some": "survived"}


def test_an_agent_is_sent_back_for_a_hollow_test(project):
    def tell(event):
        said = json.dumps({"hook_event_name": event, "session_id": "one", "cwd": str(project.root)}).encode()
        return subprocess.run([*TWINHOOK, "hook", "agent"], input=said, env=project.env, capture_output=True).stdout

    project.commit({**PYTEST, "shop/fee.py": FIXED})
    tell("SessionStart")
    project.write({"tests/test_some.py": HOLLOW})
    assert json.loads(tell("Stop"))["decision"] == "block"


def test_a_twin_is_run_through_mcp(project):
    import anyio
    from mcp import ClientSession, StdioServerParameters, stdio_client

    async def call():
        server = StdioServerParameters(
            command=TWINHOOK[0], args=[*TWINHOOK[1:], "mcp"], env=project.env, cwd=project.root
        )
        with open(project.outside / "errors", "w") as errors, anyio.fail_after(120):
            async with stdio_client(server, errors) as streams, ClientSession(*streams) as session:
                await session.initialize()
                return await session.call_tool("run", {})

    project.control("python -m pytest", BOUNDARY)
    project.commit({**PYTEST, "shop/fee.py": FIXED, "tests/test_fee.py": GOOD})
    assert "verified" in anyio.run(call).content[0].text


JS = "exports.fee = (n) => (n >= 10 ? 5 : 9);\n"
JS_TEST = 'const { fee } = require("../shop/fee.js");\nit("ten", () => { require("assert").equal(fee(10), 5); });\n'
RUNNERS = {
    "unittest": (
        "python -m unittest discover -s tests",
        "tests/test_fee.py",
        "import unittest\nfrom shop.fee import fee\nclass Fee(unittest.TestCase):\n"
        "    def test_ten(self):\n        self.assertEqual(fee(10), 5)\n",
    ),
    "node": ("node --test", "tests/fee.test.js", 'const { it } = require("node:test");\n' + JS_TEST),
    "jest": (["jest", "--transform={}", "--runInBand"], "tests/fee.test.js", JS_TEST),
    "vitest": ("vitest run --globals", "tests/fee.test.js", JS_TEST),
}


@pytest.mark.parametrize("runner", RUNNERS)
def test_each_runner_proves_a_fix_and_tells_an_accident(project, runner):
    run, path, test = RUNNERS[runner]
    source, code = ("shop/fee.py", FIXED) if runner == "unittest" else ("shop/fee.js", JS)
    require(*{"unittest": ()}.get(runner, [runner]))
    project.control(run, replace(source, ">= 10", ">= tne"))
    project.commit({"package.json": "{}", "shop/__init__.py": "", source: code.replace(">=", ">")})
    project.commit({source: code, path: test})
    (proof,) = project.json("check", "HEAD", "--attempts", "1")["tests"]
    assert proof["verdict"] == "caught" and "\\" not in proof["id"]
    assert project.verdicts(exit=1) == ["unattributed/crash"]


def test_the_decision_digest_is_the_same_on_every_system(project):
    project.control("python3 -m pytest", BOUNDARY, env={"PYTHONPATH": "lib:."}, fence=False)
    project.commit({**PYTEST, "shop/fee.py": FIXED, "tests/test_fee.py": GOOD})
    project.twinhook("run", "--out", project.outside / "out")
    manifest = (project.outside / "out/manifest.json").read_text("utf-8")
    assert project.outside.name not in manifest
    digest = json.loads(manifest)["decision_digest"]
    assert digest == "sha256:60bad7cf5d199677f379d03a9f2fdf750b69be6181b8f2e97f461c4d6d8c5487"


def script(project, code, *mutations, **keys):
    project.write(
        {"check.py": f"#!/usr/bin/env python3\nwrong = open('app.conf').read() != '5'\n{code}\n", "app.conf": "5"}
    )
    project.control("./check.py", *(mutations or [replace("app.conf", "5", "9", exit=1)]), **keys)


def test_a_crash_is_no_catch(project):
    crash = "import faulthandler\nif wrong: print('too high', flush=True); faulthandler._read_null()"
    script(project, crash, replace("app.conf", "5", "9", output="too high"))
    assert project.verdicts(exit=1) == ["unattributed/crash"]


def test_words_with_accents_are_read_and_printed(project):
    script(project, "if wrong: raise SystemExit('trop élevé ≥ 5')", replace("app.conf", "5", "9"))
    assert "trop élevé ≥ 5" in project.twinhook("run", exit=1).text


def test_a_string_with_shell_syntax_runs_in_bash(project):
    project.write({"app.conf": "5\n"})
    check = 'read -r n < app.conf; [[ $n == 5 ]] || { echo "is \\"$n\\" a\\\\b"; exit 1; }'
    project.control(check, replace("app.conf", "5", "9", output='is "9" a\\b'))
    assert project.verdicts() == ["caught"]


@pytest.mark.skipif(not IS_WINDOWS, reason="only Windows has cmd")
def test_the_arguments_of_a_cmd_shim_stay_text(project):
    words = ["a&b", 'c "d"', "e f\\"]
    words += [] if "WINEPREFIX" in os.environ else ["%OS%"]  # Wine's cmd expands what a variable holds once more.
    script(project, f"import sys\nassert sys.argv[1:] == {words!r}\nsys.exit(wrong)")
    project.write({"tools/check it.cmd": "@python check.py %*\n"})
    project.control(["tools/check it", *words], replace("app.conf", "5", "9", exit=1))
    assert project.verdicts() == ["caught"]


def test_a_copy_gets_installed_packages_and_removing_it_spares_them(project):
    script(project, "open('node_modules/left/index.js').close()\nraise SystemExit(wrong)")
    project.write({".gitignore": "node_modules\n", "node_modules/left/index.js": "// Installed\n"})
    assert project.verdicts() == ["caught"]
    assert "Removed 1" in project.twinhook("clean").text


@pytest.mark.parametrize("place", ["--isolate", "--in-place"])
def test_a_read_only_file_is_mutated_and_restored(project, place):
    script(project, "raise SystemExit(wrong)")
    (project.root / "app.conf").chmod(stat.S_IREAD)
    assert project.verdicts(place) == ["caught"]


def test_a_restore_waits_for_a_program_that_has_the_file_open(project):
    script(project, WAITS + "raise SystemExit(wrong)")
    run = project.start("run", "--in-place")
    wait_for((project.outside / "started").exists, 60)
    with open(project.root / "app.conf"):
        (project.outside / "go").touch()
        time.sleep(1)
    assert (run.wait(60), project.read("app.conf")) == (0, "5"), run.stdout.read()


WAITS = """
import os, subprocess, sys, time
out = os.environ["OUTSIDE"]
if wrong:
    subprocess.Popen([sys.executable, "-S", "-c", "import time; time.sleep(600)"], start_new_session=True)
    open(out + "/started", "w").close()
    while not os.path.exists(out + "/go"):
        time.sleep(0.05)
"""


def processes_of(project):
    found = psutil.process_iter(["environ"])
    return [
        each for each in found if (each.info["environ"] or {}).get("OUTSIDE") == str(project.outside) and alive(each)
    ]


def test_a_timeout_ends_all_that_the_control_started(project):
    script(project, WAITS, timeout=4)
    assert project.verdicts(exit=4) == ["inconclusive/timeout"]
    assert (project.outside / "started").exists() and not processes_of(project)


INTERRUPTS = """
import os, signal, sys, threading, time
from twinhook.__main__ import main
def interrupt(number):
    while not os.path.exists(os.environ["OUTSIDE"] + "/started"):
        time.sleep(0.05)
    signal.raise_signal(number)
threading.Thread(target=interrupt, args=[getattr(signal, sys.argv.pop())]).start()
main()
"""


@pytest.mark.parametrize(("name", "exit"), [("SIGINT", 130), ("SIGBREAK", 149) if IS_WINDOWS else ("SIGQUIT", 131)])
def test_an_interrupt_restores(project, name, exit):
    """The signal is raised from within, because a test has no console to press keys in."""
    script(project, WAITS)
    done = project.run(sys.executable, "-P", "-c", INTERRUPTS, "run", "--in-place", name)
    assert (done.returncode, project.read("app.conf"), processes_of(project)) == (exit, "5", []), done.text


@pytest.mark.parametrize("half", [0, 1])
def test_kills_leave_the_tree_whole_and_no_process(project, half):
    """Each comes at a random moment after a first mutant is in place, while further ones come and go."""
    chance, started = random.Random(half), project.outside / "started"
    script(project, WAITS + "raise SystemExit(wrong)", *(replace("app.conf", "5", f"{n}0", exit=1) for n in range(40)))
    (project.outside / "go").touch()
    before = project.snapshot()
    for _ in range(int(os.environ.get("KILLS", "4")) // 2):
        started.unlink(missing_ok=True)
        run = project.start("run", "--in-place")
        wait_for(started.exists, 60)
        assert processes_of(project)
        time.sleep(chance.random() / 2)
        run.kill()
        run.communicate()
        assert run.returncode != 0
        wait_for(lambda: not processes_of(project))
        assert project.snapshot() == before


@pytest.mark.skipif(not IS_WINDOWS, reason="other systems have a fence")
def test_nothing_runs_until_the_user_agrees_to_do_without_a_fence(project):
    script(project, "raise SystemExit(wrong)")
    project.git("config", "--unset", "twinhook.fence")
    for command, exit in (("run", 2), ("install", 0)):
        assert "git config twinhook.fence false" in project.twinhook(command, exit=exit).text
