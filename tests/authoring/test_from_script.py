"""`add --from-script`"""

import os

import pytest

from twinhook.git.call_notes import CallNotes

CHECK = "#!/bin/sh\ngrep -q 'limit = 10' app.conf || { echo 'the limit is wrong'; exit 1; }\n"
PYTHON_CHECK = '''
    """Check the limit."""
    from __future__ import annotations
    if "limit = 10" not in open("app.conf").read():
        raise SystemExit("the limit is wrong")
'''
WITH_BACKUP = """
    #!/bin/bash
    CONTROL > last.log || exit 1
    sed -i.bak 's/= 10/= 99/' app.conf
    CONTROL && exit 1
    mv app.conf.bak app.conf
"""
WITH_GIT = """
    #!/bin/bash
    git diff --quiet || exit 1
    git checkout -q -- .
    sed -i 's/= 10/= 99/' app.conf
    CONTROL && exit 1
    git checkout -q -- .
"""
IN_A_COPY = """
    #!/bin/bash
    mkdir "$OUTSIDE/further" && cp app.conf check.sh "$OUTSIDE/further" && cd "$OUTSIDE/further"
    sed -i 's/= 10/= 99/' app.conf
    ! CONTROL
"""
IN_PYTHON = """
    #!/usr/bin/env python3
    import pathlib, subprocess, sys
    pathlib.Path("app.conf").write_bytes(pathlib.Path("app.conf").read_bytes().replace(b"10", b"99"))
    subprocess.run([sys.executable, "check.py"])
"""
RAISED = {"file": "app.conf", "old": "limit = 10", "new": "limit = 99"}


@pytest.fixture
def shop(guarded):
    guarded.commit({".gitattributes": "* text=auto\n", "app.conf": b"limit = 10\r\n", "check.py": PYTHON_CHECK})
    guarded.write({"check.sh": CHECK, "Makefile": b"check:\n\t@./check.sh\n"})  # Not committed.
    return guarded


def adopt(project, run, script, **how):
    project.registry({"c": {"run": run}})
    project.write({"my mutations": script.replace("CONTROL", run)})
    return project.twinhook("add", "c", "--from-script", "my mutations", **how).stdout


@pytest.mark.parametrize(
    ("run", "script"),
    [
        ("./check.sh", WITH_BACKUP),
        ("./check.sh", WITH_GIT),
        ("./check.sh", IN_A_COPY),
        ("make check", WITH_BACKUP),
        ("python check.py", IN_PYTHON),
    ],
    ids=["backup", "git", "further-copy", "program", "python"],
)
def test_what_is_changed_at_a_call_of_the_control_becomes_a_mutation(shop, run, script):
    adopt(shop, run, script, writes=True)
    expected = {"why": "From my mutations", "replace": RAISED, "expect": {"output": "the limit is wrong"}}
    assert shop.twin("c") == {"limit-99": expected}
    assert (shop.root / "app.conf").read_bytes() == b"limit = 10\r\n"


def test_a_second_call_writes_nothing_twice(shop):
    adopt(shop, "./check.sh", WITH_GIT, writes=True)
    assert "1 already in the twin" in shop.twinhook("add", "c", "--from-script", "my mutations").stdout


def test_a_defect_that_the_control_misses_is_shown_and_the_others_are_written(shop):
    script = WITH_GIT + "    echo 'debug = on' >> app.conf\n    CONTROL\n"
    assert "c:debug-on survived" in adopt(shop, "./check.sh", script, writes=True, exit=1)
    assert list(shop.twin("c")) == ["limit-99"]


@pytest.mark.parametrize(
    ("body", "cause"), [("echo > app.conf", "never seen to call c"), ("LIMIT=99 CONTROL", "no file of the project")]
)
def test_a_script_that_shows_the_control_no_defect_is_explained(shop, body, cause):
    assert cause in adopt(shop, "./check.sh", f"#!/bin/sh\n{body}\n", exit=1)


@pytest.mark.parametrize(("file", "cause"), [("gone.sh", "is no file"), ("app.conf", "Nothing says how")])
def test_a_file_that_is_no_script_is_refused(shop, file, cause):
    assert cause in shop.twinhook("add", "guard", "--from-script", file, exit=2).stderr


def test_an_edit_of_the_same_size_in_the_second_of_the_commit_is_noted(shop):
    file, second = shop.root / "app.conf", (1_700_000_000, 1_700_000_000)
    shop.git("config", "core.trustctime", "false")  # A test cannot set that time.
    os.utime(file, second)
    notes = CallNotes(shop.root, "app.conf")
    start = notes.commit_all()
    os.utime(notes.folder / "index", second)
    file.write_bytes(b"limit = 99\r\n")
    os.utime(file, second)
    shop.run("sh", str(notes.script), "check.sh")
    assert [note.tree != start for note in notes.read()] == [True]
