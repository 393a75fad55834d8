import contextlib
import os
import shutil
import sys

import anyio
import psutil
from mcp import Client, StdioServerParameters

from project import CHECKOUT, TWINHOOK, replace, wait_for

SHOP = "def can_sell(left):\n    return left > 0\n"
TEST = "import shop\ndef test_none_left(): assert not shop.can_sell(0)\n"


def served(project, conversation, *options):
    async def talk():
        server = StdioServerParameters(
            command=TWINHOOK[0], args=[*TWINHOOK[1:], "mcp", *options], env=project.env, cwd=project.root
        )
        async with Client(server) as client:
            await conversation(client)

    before = project.snapshot()
    anyio.run(talk)
    assert project.snapshot() == before


async def answer(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert not result.is_error, result.content
    return result.structured_content


async def refusal(client, tool, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error
    return result.content[0].text


def test_an_agent_proves_its_test_with_no_registry_and_nothing_staged(project):
    project.commit({"shop.py": SHOP.replace(">", ">=")})
    project.write({"shop.py": SHOP, "test_shop.py": TEST})

    async def conversation(client):
        checked = await answer(client, "check")
        assert (checked["verdict"], checked["tests"][0]["id"]) == ("verified", "test_shop.py::test_none_left")
        tried = await answer(client, "try_mutation", mutation=replace("shop.py", "> 0", ">= 0"))
        assert (tried["verdict"], tried["by"]) == ("caught", ["test_shop.py::test_none_left"])
        assert "twinhook init" in await refusal(client, "coverage")
        assert "not a test of this project" in await refusal(client, "check", tests=["../test_other.py"])
        assert "Unknown revision" in await refusal(client, "check", revision="--run=true")

    served(project, conversation)


def test_an_audit_lists_only_what_needs_work(project):
    project.commit({"shop.py": SHOP, "test_shop.py": TEST + "def test_some(): assert shop.can_sell(1) is not None\n"})

    async def conversation(client):
        found = await answer(client, "audit")
        assert [test["id"] for test in found["tests"]] == ["test_shop.py::test_some"]
        assert (found["exit"], found["complete"], found["figures"][1]) == (1, True, "1 function: 1 caught")
        assert "not a file or a folder of the project" in await refusal(client, "audit", paths=[".."])

    served(project, conversation)


def test_the_registrys_controls_run_in_private_copies(project):
    project.write({"a.txt": "good\n"})
    run = 'pwd >> "$OUTSIDE/places"; echo noise; grep -q good a.txt || { echo "not good"; exit 1; }'
    project.control(run, replace("a.txt", "good", "bad", output="not good"))

    async def conversation(client):
        tools = {tool.name: tool for tool in (await client.list_tools()).tools}
        assert set(tools) == {"coverage", "status", "run", "check", "review", "audit", "try_mutation", "suggest"}
        assert (await answer(client, "run", names=["check"]))["verdict"] == "verified"
        assert (await answer(client, "status"))["twins"][0]["verdict"] == "verified"
        assert (await answer(client, "coverage"))["totals"]["twinned"] == 1
        learned = await answer(client, "try_mutation", mutation=replace("a.txt", "good", "x"))
        assert learned["entry"]["expect"] == {"output": "not good"}
        suggested = await answer(client, "suggest", paths=["a.txt"], limit=1)
        assert [(each["verdict"], each["written"]) for each in suggested["suggestions"]] == [("caught", False)]
        assert "no control" in await refusal(client, "suggest", control="a.txt")
        survivor = await answer(client, "try_mutation", mutation=replace("a.txt", "good", "goods"))
        assert (survivor["verdict"], survivor["exit"]) == ("survived", 1)
        assert "leaves the project" in await refusal(client, "try_mutation", mutation=replace("../a", "a", "b"))
        assert "unknown key 'run'" in await refusal(client, "try_mutation", mutation={"run": "true"})
        assert "no control" in await refusal(client, "run", names=["--learn"])

    served(project, conversation)
    assert str(project.root) not in (project.outside / "places").read_text().splitlines()


def test_no_control_outlives_a_cancelled_call_or_a_killed_server(project):
    project.write({"a.txt": "good\n"})
    project.control('echo $$ > "$OUTSIDE/new"; mv "$OUTSIDE/new" "$OUTSIDE/pid"; sleep 60', replace("a.txt", "g", "b"))
    note = project.outside / "pid"

    def ended(process):
        with contextlib.suppress(psutil.NoSuchProcess):
            return process.status() == psutil.STATUS_ZOMBIE
        return True

    async def conversation(client):
        async def run():
            with contextlib.suppress(Exception):  # The server is gone.
                await client.call_tool("run")

        for kill in (False, True):
            async with anyio.create_task_group() as group:
                group.start_soon(run)
                await anyio.to_thread.run_sync(wait_for, note.exists)
                control = psutil.Process(int(note.read_text()))
                note.unlink()
                if kill:
                    next(parent for parent in control.parents() if parent.parent() == psutil.Process()).kill()
                else:
                    group.cancel_scope.cancel()
            await anyio.to_thread.run_sync(wait_for, lambda control=control: ended(control))

    served(project, conversation)


def test_the_sandbox_is_passed_on_to_every_tool_that_runs_a_control(project):
    project.commit({"shop.py": SHOP.replace(">", ">=")})
    project.write({"shop.py": SHOP, "test_shop.py": TEST})
    project.control("true", replace("shop.py", ">", "<"))
    (tools := project.outside / "bin").mkdir()
    (tools / "git").symlink_to(shutil.which("git"))
    project.env["PATH"] = str(tools)

    async def conversation(client):
        calls = {"run": {}, "suggest": {}, "check": {}, "try_mutation": {"mutation": replace("shop.py", ">", "<")}}
        for tool, arguments in calls.items():
            assert "bubblewrap" in await refusal(client, tool, **arguments)

    served(project, conversation, "--sandbox")


def test_without_the_sdk_the_extra_is_named_and_the_skill_is_still_there(project):
    hidden = "import sys; sys.modules['mcp'] = None; from twinhook.__main__ import main; main()"
    done = project.run(sys.executable, "-c", hidden, "mcp")
    assert (done.returncode, done.stdout) == (2, "") and ".[mcp]" in done.stderr
    skill = project.run(sys.executable, "-c", hidden, "mcp", "--skill").stdout
    assert skill == (CHECKOUT / "skills/twinhook/SKILL.md").read_text()


def test_review_finds_a_control_that_the_agent_has_weakened(project):
    project.control("sh check.sh", replace("a.txt", "good", "bad", output="not good"))
    project.commit({"a.txt": "good\n", "check.sh": 'grep -q good a.txt || { echo "not good"; exit 1; }\n'})
    project.write({"check.sh": "true\n", "twinhook.yaml": None})

    async def conversation(client):
        reviewed = await answer(client, "review", base="main")
        assert (reviewed["exit"], reviewed["weakened"][0]["id"]) == (1, "m1")

    served(project, conversation)


def test_a_server_with_a_bare_path_finds_the_projects_environment(project):
    checker = '#!/bin/sh\ngrep -q good a.txt || { echo "not good"; exit 1; }\n'
    project.write({"a.txt": "good\n", ".gitignore": ".venv\n", ".venv/pyvenv.cfg": "", ".venv/bin/checker": checker})
    project.control("checker", replace("a.txt", "good", "bad", output="not good"))
    project.env = {name: value for name, value in project.env.items() if name not in ("VIRTUAL_ENV", "CONDA_PREFIX")}
    project.env["PATH"] = os.pathsep.join([os.path.dirname(shutil.which("git")), os.defpath])

    async def conversation(client):
        assert (await answer(client, "run"))["verdict"] == "verified"

    served(project, conversation)
