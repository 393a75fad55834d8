"""No two versions of a file share a time, since ruff's cache goes by nothing else."""

from twinhook.workspace.timestamps import Timestamps


def test_versions_of_two_sizes_that_are_both_moved_to_a_later_second_keep_different_times(tmp_path):
    file, timestamps, times = tmp_path / "fee.py", Timestamps(), []
    for code in ("a", "b", "c", "aa", "bb", "cc"):
        file.write_text(code)
        timestamps.renew(file, code)
        times.append(file.stat().st_mtime_ns)
    assert len(set(times)) == len(times)
