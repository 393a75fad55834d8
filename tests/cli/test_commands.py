"""What all commands have in common, and the small ones."""

import os
import pty
import shlex
import subprocess

import pytest

import twinhook
from twinhook.cli.main import COMMANDS, group

from project import TWINHOOK
from shop import NO_VAT, SCRIPT_SHOP


@pytest.fixture
def shop(project):
    project.write(SCRIPT_SHOP)
    project.control("./check.sh", {**NO_VAT, "why": "It shipped once"})
    return project


def on_a_terminal(project, *arguments):
    ours, theirs = pty.openpty()
    env = {name: value for name, value in project.env.items() if name != "CI"} | {"TERM": "xterm"}
    subprocess.run([*TWINHOOK, *arguments], cwd=project.root, env=env, stdout=theirs, stderr=theirs, check=True)
    said = os.read(ours, 1 << 16).decode()
    os.close(ours)
    os.close(theirs)
    return said


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_has_an_example(name):
    assert f"twinhook {name}" in group.get_command(None, name).help.partition("Example")[2]


def test_a_terminal_gets_live_progress_and_colour_unless_it_says_no(shop):
    said = on_a_terminal(shop, "run")
    assert "[1/1] check: m1" in said and "\x1b[32mverified" in said
    shop.env["NO_COLOR"] = "1"
    assert "\x1b[32m" not in on_a_terminal(shop, "run")
    assert "\x1b" not in shop.twinhook("run").text


def test_show_prints_a_patch_that_git_applies(shop):
    shown = shop.twinhook("show", "check:m1").stdout
    assert "It shipped once" in shown
    (shop.outside / "shown.patch").write_text(shown)
    shop.git("apply", shop.outside / "shown.patch")
    assert shop.read("shop.conf").startswith("vat = 0\n")
    assert "Stale" in shop.twinhook("show", "check", exit=3).text


def test_the_shell_completes_commands_and_twins(shop):
    def completions(line):
        shop.env |= {"_TWINHOOK_COMPLETE": "bash_complete", "COMP_WORDS": line, "COMP_CWORD": str(line.count(" "))}
        return [entry.removeprefix("plain,") for entry in shop.twinhook().stdout.split()]

    assert completions("twinhook cov") == ["coverage"]
    assert completions("twinhook run check:") == ["check:m1"]


def test_a_project_on_pythonpath_does_not_replace_twinhooks_own_packages(shop):
    shop.write({"src/click/__init__.py": "raise SystemExit(42)\n"})
    shop.env["PYTHONPATH"] += os.pathsep + "src"
    shop.twinhook("run")


def test_the_api_runs_a_registry(shop, monkeypatch):
    monkeypatch.setenv("OUTSIDE", str(shop.outside))
    monkeypatch.delenv("TWINHOOK_LEDGER", raising=False)
    heard = []

    class Listener(twinhook.Progress):
        def world(self, control, world):
            heard.append(world)

    registry = twinhook.load(shop.root / "twinhook.yaml")
    result = twinhook.run(registry, ["check"], progress=Listener())
    assert (result.verdict, result.exit, result.twins[0].mutations[0].verdict) == ("verified", 0, "caught")
    assert heard == ["baseline", "m1", "restored"]
    assert twinhook.status(registry)[0].last.verdict == "verified"
    with pytest.raises(twinhook.UsageError, match="no control `nope`"):
        twinhook.run(registry, ["nope"])


def test_the_demo_ends_as_it_should(project):
    said = project.twinhook("demo").text
    assert "Every story ended as it should" in said and "Traceback" not in said


def test_a_closed_pipe_does_not_change_the_exit_code(shop):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*TWINHOOK, "run"], cwd=shop.root, env=shop.env, stdout=writer, stderr=writer)
    os.close(writer)
    assert done.returncode == 0


def test_a_live_mutant_is_not_taken_for_a_stale_edit(shop):
    look = f"{shlex.join(TWINHOOK)} run --dry-run; a=$?; {shlex.join(TWINHOOK)} show check; echo exits $a $?"
    shop.control(f"./check.sh || {{ {look}; false; }}", {**NO_VAT, "expect": {"output": "exits 5 5"}})
    assert shop.verdicts("--in-place") == ["caught"]
