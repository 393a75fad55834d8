import os
import subprocess
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from memory import after, link, reader, stale

from twinhook.mutations.changes import Blob, FileChange, Stale
from twinhook.mutations.diff import place, unified
from twinhook.mutations.edits import Patch
from twinhook.mutations.plan import plan, touched

from project import IS_WINDOWS, Project

PATCH = Patch("p")
HUNK = "@@ -1,3 +1,3 @@\n a\n-b\n+B\n c\n"
PLAIN = "--- a/f\n+++ b/f\n" + HUNK


def git(project, *args, input=None):
    return subprocess.run(["git", *args], cwd=project.root, env=project.env, input=input, capture_output=True)


def tree(project):
    found = {}
    for path in project.root.rglob("*"):
        name = path.relative_to(project.root).as_posix()
        if path.is_symlink():
            found[name] = link(os.readlink(path))
        elif path.is_file() and not name.startswith(".git/"):
            found[name] = Blob(path.read_bytes(), 0o100755 if os.access(path, os.X_OK) else 0o100644)
    return found


def patched(files, patch):
    result = files | {change.path: change.after for change in plan([PATCH], reader(files | {"p": patch}))}
    return {name: content for name, content in result.items() if content}


@pytest.mark.parametrize(
    "header",
    [
        "--- f\n+++ f\n",
        "--- ./f.orig\t2024-01-01 10:00:00.000000000 +0100\n+++ ./f\t2024-01-02 10:00:00.000000000 +0100\n",
        "--- f  2024-01-01 10:00:00\n+++ f.new  2024-01-01 10:00:00\n",
        "--- f\n+++ /tmp/mutant\n",
        "diff -ru before/f after/f\n--- before/f\n+++ after/f\n",
        "diff --git i/f w/f\nindex 1..2 100644\n--- i/f\n+++ w/f\n",
        "From 1 Mon\nSubject: x\n\n--- not a name\n---\n f | 2 +-\n\ndiff --git a/f b/f\n--- a/f\n+++ b/f\n",
    ],
)
def test_every_usual_header_names_the_file(header):
    files = {"f": "a\nb\nc\n", "f.orig": "a\nb\nc\n", "p": header + HUNK + "-- \n2.43.0\n"}
    assert after(files, PATCH) == {"f": b"a\nB\nc\n"}


@pytest.mark.parametrize(
    ("before", "patch", "result"),
    [
        ("x\ny\na\nb\nc\nz\n", PLAIN, "x\ny\na\nB\nc\nz\n"),
        ("a\nb\nc\na\nb\nc\n", PLAIN, "a\nB\nc\na\nb\nc\n"),
        ("\ufeffa\r\nb\r\nc\r\n", PLAIN, "\ufeffa\r\nB\r\nc\r\n"),
        ("a\nb\nc\n", "\ufeff" + PLAIN.replace("\n", "\r\n"), "a\nB\nc\n"),
        ("a\r\nb\r\nc\n", PLAIN.replace("\n", "\r\n"), "a\r\nB\r\nc\n"),
        ("a\nb\nc\n", "--- f\n+++ f\n@@ -1,2 +1,2 @@\n \ufeffa\r\n-b\r\n+B\r\n", "a\nB\nc\n"),
        ("a\nb\nc", PLAIN.rstrip(), "a\nB\nc"),
        ("a\n\nc\n", "--- f\n+++ f\n@@ -1,3 +1,2 @@\n-a\n\n c\n", "\nc\n"),
        ("a\r\nb\r\n", "--- f\n+++ f\n@@ -1,0 +2 @@\n+x\n", "a\r\nx\r\nb\r\n"),
        ("-- a\n", "--- f\n+++ f\n@@ -1 +1 @@\n--- a\n+++ b\n", "++ b\n"),
    ],
)
def test_a_hunk_fits_a_file_that_has_shifted_or_was_saved_otherwise(before, patch, result):
    assert after({"f": before, "p": patch}, PATCH) == {"f": result.encode()}


@pytest.mark.parametrize(
    ("before", "patch", "said"),
    [
        ("a\nB\nc\n", PLAIN, "no-change: p: f: hunk 1 is already applied"),
        ("a\nB\nc\na\nb\nc\n", PLAIN, "already applied"),
        ("a\nb\n", "--- f\n+++ f\n@@ -1 +1,2 @@\n a\n+b\n", "already applied"),
        ("b\na\n", "--- f\n+++ f\n@@ -1 +1,2 @@\n+b\n a\n", "already applied"),
        ("a\nx\nc\n", PLAIN, "no-match: p: f: hunk 1 does not fit"),
        ("x\na\nb\nc\na\nb\nc\n", PLAIN, "ambiguous: p: f: hunk 1 fits at both line 2 and line 5"),
        ("", PLAIN.replace("/f", "/g"), "missing-file: g does not exist"),
        ("x\n", "--- /dev/null\n+++ b/f\n@@ -0,0 +1 @@\n+a\n", "f already exists"),
        ("a\nb\n", "--- a/f\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n", "holds other lines too"),
        ("", "diff --git a/f b/f\nindex 1..2 100644\nGIT binary patch\n", "p:3: a binary patch"),
        ("", "Binary files a/f and b/f differ\n", "p:1: a binary patch"),
        ("", PLAIN.removesuffix(" c\n"), "shorter than its header"),
        ("", PLAIN + "+d\n", "p:8: the hunk is longer than its header"),
        ("", "", "holds no unified diff"),
        ("", PLAIN.encode("utf-16"), "save it as UTF-8"),
        ("a\nb\nc\n", PLAIN.replace("b/f", "b/../f"), "leaves the project"),
        ("", "--- /dev/null\n+++ b/.git/hooks/x\n@@ -0,0 +1 @@\n+a\n", "enters .git"),
        (
            "",
            "diff --git a/l b/l\nnew file mode 120000\n--- /dev/null\n+++ b/l\n@@ -0,0 +1 @@\n+..\n\\ No newline\n"
            "--- /dev/null\n+++ b/l/x\n@@ -0,0 +1 @@\n+a\n",
            "leaves the project through a symlink",
        ),
    ],
)
def test_a_patch_that_does_not_apply_says_why(before, patch, said):
    assert said in stale({"f": before, "p": patch}, PATCH)


def test_a_leftover_backup_does_not_stand_in_for_a_file_that_is_gone():
    assert stale({"f.orig": "a\nb\nc\n", "p": "--- f.orig\n+++ f\n" + HUNK}, PATCH) == "missing-file: f does not exist"


def test_a_missing_patch_is_stale_and_a_stale_one_still_names_its_files():
    assert stale({}, PATCH) == "missing-file: the patch p does not exist"
    assert touched([PATCH], reader({})) == ()
    assert touched([PATCH], reader({"p": PLAIN + PLAIN.replace("/f", "/g")})) == ("f", "g")


@pytest.mark.parametrize(
    ("named", "present", "meant"),
    [("f", ["s/f", "f"], "s/f"), ("s/f", ["s/f"], "s/f"), ("s/f", ["s/f", "s/s/f"], "s/s/f"), ("t/f", ["t/f"], "t/f")],
)
def test_paths_start_at_the_registry_and_else_at_the_root(named, present, meant):
    patch = f"diff --git a/{named} b/{named}\nindex 1..2 100644\n--- a/{named}\n+++ b/{named}\n{HUNK}"
    assert list(after({"p": patch, **dict.fromkeys(present, "a\nb\nc\n")}, Patch("p", "s"))) == [meant]


@pytest.mark.skipif(IS_WINDOWS, reason="needs symbolic links, modes, and a quote in a name")
@pytest.mark.parametrize("options", [[], ["--no-renames"], ["--no-prefix"], ["-U0"], ["-C", "--find-copies-harder"]])
def test_all_that_git_can_say_of_a_tree_is_applied_and_written_back(project, options):
    long = "".join(f"line {number}\n" for number in range(30))
    other = long.replace("line", "row")
    project.write({"my dir/é x.txt": long, 'q"\t.txt': "a", "old name": other, "gone": "x\n", "void": "", "sh": "s\n"})
    project.write({"a/b": "1\n", "turns": "t\n"})
    (project.root / "l").symlink_to("sh")
    project.commit()
    before = tree(project)
    project.write({"my dir/é x.txt": long.replace("line 3\n", "").replace("line 25", "x\ny"), 'q"\t.txt': "a\n"})
    project.write({"old name": None, "new é": other + "more\n", "gone": None, "void": None, "l": None, "turns": None})
    project.write({"made/new file": b"#!caf\xe9\r\n", "copy": long, "a/b": "2\n"})
    (project.root / "sh").chmod(0o755)
    (project.root / "l").symlink_to("copy")
    (project.root / "turns").symlink_to("sh")
    project.stage()
    wanted, patch = tree(project), git(project, "diff", "--cached", *options).stdout
    assert patched(before, patch) == wanted

    ours = unified(plan([PATCH], reader(before | {"p": patch}))).encode(errors="surrogateescape")
    assert patched(before, ours) == wanted
    project.git("reset", "-q", "--hard")
    assert git(project, "apply", input=ours).returncode == 0
    assert tree(project) == wanted


@pytest.mark.skipif(IS_WINDOWS, reason="needs diff")
def test_diff_of_two_folders_adds_and_deletes(project):
    project.write({"old/gone": "x\n", "old/f": "a\n", "new/f": "b\n", "new/made": "y\n"})
    files = {"gone": "x\n", "f": "a\n", "p": project.run("diff", "-ruN", "old", "new").stdout}
    assert after(files, PATCH) == {"f": b"b\n", "gone": None, "made": b"y\n"}


@pytest.fixture(scope="module")
def scratch(tmp_path_factory):
    return Project(tmp_path_factory.mktemp("patches"))


pieces = [
    b"a\n",
    b"a\n",
    b"b\n",
    b"\n",
    b"c\r\n",
    b"\r",
    b"\xe9",
    b"-- x\n",
    b"\xef\xbb\xbf",
    b"\\ y\n",
    b"1\n2\n3\n4\n",
]
contents = st.lists(st.sampled_from(pieces), max_size=14).map(b"".join)


@settings(max_examples=150)
@given(contents, contents, contents, contents)
def test_patches_agree_with_git_both_ways(scratch, head, old, new, tail):
    before, wanted = head + old + tail, head + new + tail + (b"x" if old == new else b"")
    scratch.write({"f": before, "f.new": wanted})
    theirs = git(scratch, "diff", "--no-index", "f", "f.new").stdout
    ours = unified((FileChange("f", Blob(before), Blob(wanted)),)).encode(errors="surrogateescape")
    assert after({"f": before, "p": theirs}, PATCH) == after({"f": before, "p": ours}, PATCH) == {"f": wanted}
    assert git(scratch, "apply", input=ours).returncode == 0
    assert (scratch.root / "f").read_bytes() == wanted


def test_a_long_file_shows_only_the_lines_that_differ():
    lines = [f"{number}\n" for number in range(2000)]
    before, wanted = "".join(lines).encode(), "".join([lines[-1], *lines[:900], "x\n", *lines[901:-1]]).encode()
    patch = unified((FileChange("f", Blob(before), Blob(wanted)),))
    assert [line for line in patch.split("\n")[3:] if line.startswith(("+", "-"))] == ["+1999", "-900", "+x", "-1999"]
    assert after({"f": before, "p": patch}, PATCH) == {"f": wanted}


LINES = [
    *PLAIN.splitlines(),
    *[
        "diff --git a/f b/g",
        'diff --git "a/\\303" "b/\\"',
        "rename from f",
        "rename to g",
        "copy to ..",
        "\\",
        "",
        "\r",
    ],
    *["new file mode 120000", "deleted file mode 100644", "new mode 100755", "--- /dev/null", "+++ /dev/null", "--- "],
    *["@@ -0,0 +1 @@", "@@ -9,0 +0,0 @@", "@@ -1 +0,0 @@", "@@", "+++ \0", "+++ b/", "diff --git "],
]


@given(st.lists(st.tuples(st.integers(0, 8), st.integers(0, 2), st.sampled_from(LINES)), max_size=5))
def test_a_damaged_patch_applies_inside_the_project_or_is_stale(damage):
    lines = PLAIN.splitlines()
    for at, cut, line in damage:
        lines[at : at + cut] = [line]
    files = {"f": "a\nb\nc\n", "p": "\n".join(lines)}
    named = touched([PATCH], reader(files))
    assert not any(path.startswith(("..", "/")) for path in named)
    with suppress(Stale):
        assert set(after(files, PATCH)) <= set(named)


@pytest.mark.parametrize(("new", "line"), [(b"a\nx\nc\n", 2), (b"a\nb\nc\nd\n", 3), (b"", 1)])
def test_the_place_is_the_first_line_that_differs(new, line):
    assert place((FileChange("made", None, Blob(b"")), FileChange("f", Blob(b"a\nb\nc\n"), Blob(new)))) == ("f", line)
