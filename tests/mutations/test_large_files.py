"""A long file gets the same diffs and edits as any other, up to the stated size."""

import pytest
from memory import after, reader, stale

from twinhook.mutations import diff
from twinhook.mutations.edits import DeleteLine, Move, Patch, Remove, Replace, Threshold
from twinhook.mutations.plan import plan
from twinhook.mutations.text import MAX_TEXT_BYTES

ROWS = 12_000
TOP_LINE = "--- a/data\n+++ b/data\n@@ -1 +1 @@\n-limit = 5\n+limit = 9\n"
RENAME = "diff --git a/data b/other\nsimilarity index 100%\nrename from data\nrename to other\n"


def table(row, changed_rows):
    return "".join("limit = 5\n" if number in changed_rows else row.format(number) for number in range(ROWS))


def of_size(size):
    return b"limit = 5\n".ljust(size, b"#")


@pytest.mark.parametrize("row", ["row {} é\n", "the same row\n"])
@pytest.mark.parametrize("rows", [{0, ROWS - 1}, {500, 503, 5500, 6000}])
def test_the_diff_of_a_long_file_applies_with_git_and_as_an_edit(project, row, rows):
    files = {"data": table(row, rows).encode()}
    changes = plan([Replace("data", "limit = 9\nmore = 1", "limit = 5", count=len(rows))], reader(files))
    files["edit.patch"] = diff.unified(changes).encode()
    project.write(files)
    project.git("apply", "edit.patch")
    assert (project.root / "data").read_bytes() == after(files, Patch("edit.patch"))["data"] == changes[0].after.data


def test_the_place_of_an_edit_in_a_long_file_is_its_line():
    changes = plan([Replace("data", "9", "= 5")], reader({"data": table("row {}\n", {10_000})}))
    assert diff.place(changes) == ("data", 10_001)


def test_a_file_of_the_largest_size_is_edited():
    assert after({"data": of_size(MAX_TEXT_BYTES)}, Replace("data", "9", "5"))["data"][:11] == b"limit = 9\n#"


@pytest.mark.parametrize(
    "edit", [Replace("data", "9", "5"), DeleteLine("data", "limit"), Threshold("data", "9", "limit"), Patch("p")]
)
def test_an_edit_of_a_larger_files_text_is_refused(edit):
    assert "data is larger than 64 MiB" in stale({"data": of_size(MAX_TEXT_BYTES + 1), "p": TOP_LINE}, edit)


@pytest.mark.parametrize("edit", [Remove("data"), Move("data", "other"), Patch("p")])
def test_a_larger_file_can_be_removed_or_moved_and_reports_only_name_it(edit):
    changes = plan([edit], reader({"data": of_size(MAX_TEXT_BYTES + 1), "p": RENAME}))
    assert (changes[0].path, changes[0].after) == ("data", None)
    assert "too large to show" in diff.for_reports(changes, 1000)
