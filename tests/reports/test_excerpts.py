"""The terminal shows the start of a defect's diff."""

import pytest

from twinhook.reports.advice import changed_lines


@pytest.mark.parametrize(
    ("diff", "shown"),
    [
        ("-a -b -c +x", "-a -b -c +x"),
        ("-a -b -c -d +x", "-a -b ... +x"),
        ("-a +v +w +x +y", "-a +v +w ..."),
        ("-a -b -c -d -e", "-a -b -c -d ..."),
    ],
)
def test_a_long_diff_keeps_lines_of_both_sides(diff, shown):
    lines = changed_lines("f", 1, "\n".join(["@@ -1 +1 @@", *diff.split()]))
    assert [line.removeprefix("f:1").replace(" ", "") for line in lines] == shown.split()
