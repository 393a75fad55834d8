"""Join several ranked lists, so that none has to wait for the whole of another."""

from collections.abc import Hashable, Iterable
from itertools import zip_longest
from typing import TypeVar

T = TypeVar("T", bound=Hashable)


def interleaved(groups: Iterable[Iterable[T]]) -> list[T]:
    """Give the first of each group, then the second of each, and so on. An item that comes again is left out."""
    return list(dict.fromkeys(each for turn in zip_longest(*groups) for each in turn if each is not None))
