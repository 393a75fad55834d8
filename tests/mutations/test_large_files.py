"""A file too large to be split into lines gets the same diffs and edits as any other."""

import pytest
from memory import after, reader

from twinhook.mutations import diff
from twinhook.mutations.edits import Patch, Replace
from twinhook.mutations.plan import plan

ROWS = 120_000


def table(row, changed_rows):
    return "".join("limit = 5\n" if number in changed_rows else row.format(number) for number in range(ROWS))


@pytest.mark.parametrize("row", ["row {} é\n", "the same row\n"])
@pytest.mark.parametrize("rows", [{0, ROWS - 1}, {500, 503, 5500, 60_000}])
def test_the_diff_of_a_large_file_applies_with_git_and_as_an_edit(project, row, rows):
    files = {"data": table(row, rows).encode()}
    changes = plan([Replace("data", "limit = 9\nmore = 1", "limit = 5", count=len(rows))], reader(files))
    files["edit.patch"] = diff.unified(changes).encode()
    project.write(files)
    project.git("apply", "edit.patch")
    assert (project.root / "data").read_bytes() == after(files, Patch("edit.patch"))["data"] == changes[0].after.data


def test_the_place_of_an_edit_in_a_large_file_is_its_line():
    changes = plan([Replace("data", "9", "= 5")], reader({"data": table("row {}\n", {100_000})}))
    assert diff.place(changes) == ("data", 100_001)
