"""A tree held in a dict, for tests of pure edits."""

import stat

import pytest

from twinhook.mutations.changes import Blob, Stale
from twinhook.mutations.plan import plan


def link(target):
    return Blob(target.encode(), stat.S_IFLNK | 0o777)


def blob(content):
    return content if isinstance(content, Blob) else Blob(content.encode() if isinstance(content, str) else content)


def reader(files):
    def read(path):
        if path == "." or any(name.startswith(f"{path}/") for name in files):
            raise Stale("missing-file", f"{path} is a folder")
        return blob(files[path]) if path in files else None

    return read


def after(files, *edits):
    """The bytes of each file that the edits change; None where it is gone."""
    return {change.path: change.after and change.after.data for change in plan(edits, reader(files))}


def stale(files, *edits):
    """`reason: message` of edits that must not apply."""
    with pytest.raises(Stale) as caught:
        plan(edits, reader(files))
    return f"{caught.value.reason}: {caught.value}"
