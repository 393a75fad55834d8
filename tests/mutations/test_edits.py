import pytest
from hypothesis import given
from hypothesis import strategies as st
from memory import after, link, reader, stale

from twinhook.mutations.changes import Blob, FileChange
from twinhook.mutations.edits import Create, DeleteLine, Move, Remove, Replace
from twinhook.mutations.plan import plan, touched

BOM = b"\xef\xbb\xbf"


@pytest.mark.parametrize(
    ("before", "edit", "result"),
    [
        (b"a = 1\n", Replace("f", "2", old="1"), b"a = 2\n"),
        (b"caf\xe9\r\na\r\nb\r\n", Replace("f", "x\ny\nz", old="a\nb"), b"caf\xe9\r\nx\r\ny\r\nz\r\n"),
        (b"a\r\nb\nc\r\n", Replace("f", "x\ny\nz\n", old="a\nb\nc\n"), b"x\r\ny\nz\r\n"),
        (b"a\r\nb", Replace("f", "b\nc", old="b"), b"a\r\nb\r\nc"),
        (BOM + b"a\r\nba\r\n", Replace("f", "x", matching="^a$"), BOM + b"x\r\nba\r\n"),
        (b"a=1\r\nb\r\n", Replace("f", r"\1 \g<0>", matching="a=(.*)"), b"\\1 \\g<0>\r\nb\r\n"),
        (b"a a a", Replace("f", "", old="a", count=3), b"  "),
        (b"a\n", Replace("f", "b\n", matching=r"\Z"), b"a\nb\n"),
        (b"a\r\nb\r\n", Replace("f", "a\n", old="a\r\n"), b"a\nb\r\n"),
        (b"a\nb\n", Replace("f", "a\r\n", old="a\n"), b"a\r\nb\n"),
        (b"a\r\nb\r\n", Replace("f", "c\r\n", old="a\n"), b"c\r\nb\r\n"),
        (BOM + b"a", Replace("f", "", old="\ufeff"), b"a"),
        ("é\n".encode(), Replace("f", "ü", matching=r"^\w$"), "ü\n".encode()),
        (BOM + b"a\r\nb\r\n", DeleteLine("f", containing="a"), BOM + b"b\r\n"),
        (b"a\nb", DeleteLine("f", containing="b"), b"a\n"),
        (b"a a\nb\n", DeleteLine("f", containing="a"), b"b\n"),
        (b"a\x0cb\nc\n", DeleteLine("f", containing="a"), b"c\n"),
        (b"a1\r\nb\na2\r\n", DeleteLine("f", matching=r"^a\d$", count=2), b"b\n"),
    ],
)
def test_an_edit_changes_only_the_bytes_it_names(before, edit, result):
    assert after({"f": before}, edit) == {"f": result}


@pytest.mark.parametrize(
    ("edits", "said"),
    [
        ([Replace("f", "x", old="z")], "no-match: f: nothing matches 'z'"),
        ([Replace("f", "x", old="a")], "ambiguous: f: 'a' matches 2 times (lines 1, 2)"),
        ([Replace("f", "x", old="a", count=3)], "no-match: f: 'a' matches 2 times"),
        ([Replace("f", "x", old="==")], "ambiguous"),
        ([Replace("f", "b", old="b")], "no-change"),
        ([Replace("f", "x", old="b"), Replace("f", "b", old="x")], "no-change"),
        ([Remove("f"), Replace("f", "x", old="b")], "missing-file: edit 2 of 2: f does not exist"),
        ([DeleteLine("f", containing="a")], "ambiguous"),
        ([Create("f", "new")], "f already exists"),
        ([Create("f/g", "new")], "f is a file, not a folder"),
        ([Create("g/h", ""), Create("g", "")], "g is a folder"),
        ([Move("f", "d/e")], "d/e already exists"),
        ([Move("f", "f")], "no-change"),
        ([Remove("d")], "is a folder"),
        ([Remove("../f")], "leaves the project"),
        ([Create("/etc/x", "")], "leaves the project"),
        ([Create("d/.GIT/config", "")], "enters .git"),
        ([Replace("out", "x", old="a")], "leaves the project through a symlink"),
        ([Create("out/x", "")], "leaves the project through a symlink"),
        ([Replace("loop", "x", old="a")], "loop of symlinks"),
        ([Replace("absolute", "x", old="a")], "absolute path"),
        ([Replace("wide", "x", old="ab")], "not UTF-16"),
    ],
)
def test_an_edit_that_does_not_apply_is_stale(edits, said):
    links = {"out": link("../x"), "loop": link("loop"), "absolute": link("/x")}
    assert said in stale({"f": "a b\na ===\n", "d/e": "", "wide": "ab".encode("utf-16"), **links}, *edits)


def test_later_edits_see_earlier_ones_and_a_mode_travels_with_its_file():
    script = Blob(b"a", 0o100750)
    assert plan([Move("f", "d/g"), Replace("d/g", "b", old="a")], reader({"f": script})) == (
        FileChange("f", script, None),
        FileChange("d/g", None, Blob(b"b", 0o100750)),
    )


def test_content_goes_through_a_link_but_remove_and_move_take_the_link():
    files = {"real/f": "a b", "d/l": link("../real/f"), "alias": link("real")}
    assert after(files, Replace("d/l", "x", old="a"), Replace("alias/f", "y", old="b")) == {"real/f": b"x y"}
    assert after(files, Remove("d/l")) == {"d/l": None}
    assert after(files, Move("d/l", "d/m")) == {"d/l": None, "d/m": b"../real/f"}


def test_touched_names_stale_paths_and_the_targets_of_links():
    edits = [Replace("l", "x", old="nothing"), Move("gone", "there")]
    assert touched(edits, reader({"f": "", "l": link("f")})) == ("l", "f", "gone", "there")


noise = st.lists(st.sampled_from([b"\r\n", b"\n", b"\r", BOM, b"\xe9", b"\0"]) | st.binary(max_size=3)).map(
    lambda parts: b"".join(parts).replace(b"@", b"")
)


@given(noise, noise)
def test_replace_leaves_arbitrary_bytes_around_it_alone(head, tail):
    assert after({"f": head + b"@old@" + tail}, Replace("f", "new", old="@old@")) == {"f": head + b"new" + tail}


@given(noise, noise, st.sampled_from([b"\n", b"\r\n"]))
def test_delete_line_leaves_arbitrary_lines_around_it_alone(head, tail, end):
    before = head + b"\nx @ \xff" + end + tail
    assert after({"f": before}, DeleteLine("f", containing="@")) == {"f": head + b"\n" + tail}


@given(*[st.text("ab\n", max_size=8)] * 4)
def test_a_crlf_file_gets_the_same_edit_as_its_lf_original(head, old, new, tail):
    edit, text = Replace("f", new, old=f"@{old}"), f"\n{head}@{old}{tail}"
    assert after({"f": text.replace("\n", "\r\n")}, edit)["f"] == after({"f": text}, edit)["f"].replace(b"\n", b"\r\n")
