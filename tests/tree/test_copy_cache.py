"""Private copies do not pile up."""

import os
import shutil
import time

import pytest
from tree.copying import LIMIT
from tree.held import RAISED

from twinhook.workspace import copies, copy_cache

from project import Project


@pytest.fixture
def cache(project, monkeypatch):
    monkeypatch.setenv("TWINHOOK_CACHE", project.env["TWINHOOK_CACHE"])
    project.commit(LIMIT)
    project.control("grep -q 5 app.conf", RAISED)
    return project.outside / "cache"


def copy_of_another(project, name):
    """Make a project of one mebibyte, and leave a measured copy of it in the cache."""
    other = Project(project.outside, name)
    other.commit({"blob": os.urandom(1 << 20)})
    with copies.lease(other.root, None) as copy:
        copy.refresh()
    copy_cache.prune([copy.slot], copy_cache.size_limit(), call_seconds=1)
    return copy


def test_the_copy_of_a_deleted_project_goes_at_a_later_call(project, cache):
    gone = copy_of_another(project, "gone")
    shutil.rmtree(gone.origin)
    project.twinhook("run")
    assert list(cache.rglob("blob")) == []


def test_a_copy_goes_when_it_is_old(project, cache):
    old, recent = copy_of_another(project, "old"), copy_of_another(project, "recent")
    os.utime(old.slot, (0, time.time() - 15 * 86_400))
    project.twinhook("run")
    assert (old.root.exists(), recent.root.exists()) == (False, True)


def test_the_least_recently_used_copy_goes_beyond_the_size_limit(project, cache):
    first, second = copy_of_another(project, "first"), copy_of_another(project, "second")
    project.env["TWINHOOK_CACHE_MB"] = "2"
    project.twinhook("run", "--isolate")
    assert (first.root.exists(), second.root.exists()) == (False, True)


@pytest.mark.parametrize("command", ["run", "clean"])
def test_a_copy_in_use_stays(project, cache, command):
    other = copy_of_another(project, "busy")
    project.env["TWINHOOK_CACHE_MB"] = "0"
    with copies.lease(other.origin, None):
        project.twinhook(command)
    assert (other.root / "blob").exists()


def test_clean_removes_copies_and_nothing_that_they_link_to(project, cache):
    project.commit({".gitignore": "node_modules/\n", "node_modules/left/index.js": "mine"})
    project.twinhook("run", "--isolate")
    assert project.json("clean")["removed"] == 1
    assert list(cache.rglob("app.conf")) == []


def test_a_size_limit_that_is_no_number_is_refused(project, cache):
    project.env["TWINHOOK_CACHE_MB"] = "lots"
    assert "TWINHOOK_CACHE_MB is 'lots'" in project.twinhook("run", exit=2).text
