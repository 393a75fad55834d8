"""The tutorial works from top to bottom, and prints what it shows."""

import re

from project import CHECKOUT, Project

BLOCKS = re.findall(r"^```(\w+)\n(.*?)^```", (CHECKOUT / "docs/tutorial.md").read_text(), re.MULTILINE | re.DOTALL)


def stable(output):
    """Drop what differs from run to run: times, and the paths of logs."""
    return [re.sub(r"\s+[\d.]+s$", "", line) for line in output.splitlines() if not re.match(r"\s*Logs?: ", line)]


def shell(project, script):
    return project.run("bash", "-ec", f"exec 2>&1\n{script}")


def type_in(project, transcript):
    """Run each `$` line, and compare what it prints with the lines below it."""
    steps = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", transcript, re.MULTILINE)
    assert steps, transcript
    for command, shown in steps:
        done = shell(project, command)
        assert stable(done.text) == stable(shown), command
        assert done.returncode == (1 if "rejected" in shown else 0), command


def test_the_tutorial_prints_what_it_shows(tmp_path):
    project = Project(tmp_path, git=False)
    for language, text in BLOCKS:
        if language == "console":
            type_in(project, text)
        elif language == "sh":
            done = shell(project, text)
            assert done.returncode == 0, done.text
        else:  # A file, which its first line names.
            project.write({text.partition("\n")[0].removeprefix("# "): text})
    assert project.git("log", "-1", "--format=%s") == "Add a twin"
    assert project.git("status", "--short") == ""
