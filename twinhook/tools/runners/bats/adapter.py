"""bats. Its TAP names no files, so each test is looked up by its description."""

import posixpath
from collections.abc import Sequence
from functools import cached_property

from twinhook.languages.outline import Wanted
from twinhook.tools.declared_tests import declared_in
from twinhook.tools.project import ProjectFiles, UsualCommand
from twinhook.tools.runners.tap.adapter import Tap
from twinhook.verdict.test_id import TestId


class Bats(Tap):
    """Reads the TAP of bats."""

    name = "bats"
    language = "shell"
    reads = ()
    reads_all_it_runs = True

    @classmethod
    def usual_command(cls, folder: str, tests: Sequence[str], files: ProjectFiles) -> UsualCommand | None:
        folders = {
            posixpath.relpath(posixpath.dirname(test) or ".", folder) for test in tests if test.endswith(".bats")
        }
        return UsualCommand(("bats", *sorted(folders))) if folders else None

    @classmethod
    def id_of(cls, wanted: Wanted, folder: str) -> TestId:
        return TestId("".join(wanted.names) or posixpath.relpath(wanted.file, folder), wanted.file, wanted.names)

    def id_named(self, description: str) -> TestId:
        return TestId(description, self._homes.get(description, ""), [description])

    @cached_property
    def _homes(self) -> dict[str, str]:
        project = ProjectFiles(self.launch.root)
        files = self.part.files or project.glob(["**/*.bats"])
        return {test.names[0]: file for file in files for test in declared_in(project, file)}
