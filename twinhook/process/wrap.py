"""Start commands behind a prefix that the user has written, such as `docker run`."""

import contextlib
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from twinhook.process.backend import Backend
from twinhook.process.group import ProcessGroup
from twinhook.process.start import Start

PROBES = Path(__file__).parents[1]
"""The folder that holds them all."""
_PLACEHOLDER = re.compile(r"\{(copy|cwd|scratch|twinhook|env)\}")


class Wrap(Backend):
    """Puts a control's `wrap` before each command, and leaves the rest to another backend."""

    is_container = True

    def __init__(self, outer: Backend, prefix: Sequence[str], copy: Path, own_variables: Collection[str]) -> None:
        super().__init__(outer.env)
        self.isolation = outer.isolation or "wrap"
        self.may_collide_unseen = outer.may_collide_unseen
        self.build_cache = outer.build_cache
        self._outer = outer
        self._prefix = prefix
        self._copy = copy
        self._own_variables = own_variables

    def confine(self, start: Start, scratch: Path) -> Start:
        places: dict[str, object] = {
            "copy": self._copy,
            "cwd": start.cwd,
            "scratch": scratch,
            "twinhook": PROBES,
        }
        passed_on = variables_to_pass_on(start.env, self.env, self._own_variables)
        words = []
        for word in self._prefix:
            # A word with `{env}` is repeated for each variable.
            words += [_filled(word, places | {"env": name}) for name in (passed_on if "{env}" in word else [""])]
        return self._outer.confine(replace(start, argv=[*words, *start.argv]), scratch)

    @contextlib.contextmanager
    def with_services(self, group: ProcessGroup, folder: Path) -> Iterator[Backend]:
        with self._outer.with_services(group, folder) as outer:
            yield Wrap(outer, self._prefix, self._copy, self._own_variables)


def variables_to_pass_on(env: Mapping[str, str], users: Mapping[str, str], own: Collection[str]) -> list[str]:
    """Name those that the control or twinhook has set. The container has a PATH of its own."""
    return [name for name, value in env.items() if name in own or (name != "PATH" and value != users.get(name))]


def _filled(word: str, values: dict[str, object]) -> str:
    return _PLACEHOLDER.sub(lambda found: str(values[found[1]]), word)
