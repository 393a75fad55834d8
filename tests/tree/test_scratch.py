"""The folders that a run's reports go in."""

import pytest

from twinhook.workspace.scratch import Scratch


@pytest.fixture
def scratch():
    scratch = Scratch()
    yield scratch
    scratch.close()


def test_an_untouched_folder_is_lent_again_and_removed_at_the_end(scratch):
    with scratch.folder() as first:
        pass
    with scratch.folder() as second:
        assert second == first
    scratch.close()
    assert not first.exists()


def test_what_one_run_wrote_never_reaches_the_next(scratch):
    with scratch.folder() as first:
        (first / "report.jsonl").write_text("{}")
    assert not first.exists()
    with scratch.folder() as second:
        pass
    (second / "late").touch()
    with scratch.folder() as third:
        assert list(third.iterdir()) == []


def test_a_folder_that_became_a_link_is_not_lent_again(scratch, tmp_path):
    (tmp_path / "mine").mkdir()
    with scratch.folder() as first:
        first.rmdir()
        first.symlink_to(tmp_path / "mine")
    with scratch.folder() as second:
        assert not second.is_symlink()
    assert (tmp_path / "mine").is_dir()


def test_two_folders_that_are_lent_at_once_differ(scratch):
    with scratch.folder():
        pass
    with scratch.folder() as outer, scratch.folder() as inner:
        assert outer != inner
    scratch.close()
    assert not outer.exists()
    assert not inner.exists()
