"""RSpec, through a file that SPEC_OPTS has it load."""

import os
import posixpath
import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from twinhook.languages.outline import Wanted
from twinhook.tools.events import RunEvents, problem_of
from twinhook.tools.launch import Launch
from twinhook.tools.project import ProjectFiles, UsualCommand, join
from twinhook.tools.reading import Reading
from twinhook.tools.tool import Runner
from twinhook.verdict.facts import Passed
from twinhook.verdict.test_id import TestId


class Rspec(Runner):
    """Reads RSpec's results from its probe."""

    name = "rspec"
    language = "ruby"
    settings = (".rspec", ".simplecov", "Rakefile")
    last_lines = r"\d+ examples?, \d+ failures?.*(\n((Failed examples:|rspec |Randomized with seed ).*)?$)*"
    valued_options = ("-r", "--require", "-I", "-O", "--options", "-o", "--out", "-e", "--example", "--exclude-pattern")

    @classmethod
    def recognises(cls, words: Sequence[str]) -> bool:
        return words[0] == "rspec" or tuple(words) == ("rake", "spec")

    @classmethod
    def usual_command(cls, folder: str, tests: Sequence[str], files: ProjectFiles) -> UsualCommand | None:
        if not any(test.endswith("_spec.rb") for test in tests):
            return None
        return UsualCommand("bundle exec rspec" if files.is_file(join(folder, "Gemfile")) else "rspec")

    @classmethod
    def id_of(cls, wanted: Wanted, folder: str) -> TestId:
        return _id(posixpath.relpath(wanted.file, folder), wanted.file, " ".join(wanted.names))

    @classmethod
    def is_wanted(cls, test: TestId, wanted: Wanted) -> bool:
        """A typed description may be that of a group."""
        is_inside = not wanted.names or f"{' '.join(test.names)} ".startswith(f"{' '.join(wanted.names)} ")
        return test.file == wanted.file and bool(test.names) and is_inside

    @classmethod
    def parse_id(cls, text: str, test_files: Mapping[str, str]) -> Wanted | None:
        file, _, description = text.partition("::")
        return Wanted(file, (description,)) if description and file in test_files else None

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self._report = launch.scratch / "rspec.jsonl"
        path = launch.scratch / "rspec.request"
        path.write_bytes(b"".join(os.fsencode(f"{name}\0{value}\0") for name, value in self._request() if value))
        launch.env["TWINHOOK_RSPEC"] = str(path)
        option = ["--require", str(Path(__file__).with_name("twinhook_rspec.rb"))]
        launch.env["SPEC_OPTS"] = f"{launch.env.get('SPEC_OPTS', '')} {shlex.join(option)}".lstrip()
        if "SPEC_OPTS" in launch.assigned:  # The command would overwrite ours.
            self.edit_arguments(lambda arguments: [*option, *arguments], program="rspec")

    def _request(self) -> Iterator[tuple[str, object]]:
        launch = self.launch
        yield from (("report", self._report), ("root", launch.root), ("cwd", launch.cwd))
        yield from (("files", launch.root / file) for file in self.part.files)
        yield from (("only", test.names[0]) for test in self.part.tests if test.names)
        if stop := self.part.stop_at:
            yield from (("stop", True), ("stop_test", stop.test), ("stop_raises", stop.raises))

    def read(self, exit: int | None) -> Reading | None:
        run = RunEvents(self.name)
        for event in run.follow(self._report):
            file = event["file"]
            test = _id(self.launch.relative(file), self.launch.from_root(file), event["name"]) if file else None
            match event["event"]:
                case "problem":
                    run.add(problem_of(test or TestId(self.name), event))
                case "begin" if test:
                    run.begin(test)
                case "skip" if test:
                    run.end(test)
                case "pass" if test:
                    run.add(Passed(test, event["seconds"]))
        return run.reading(exit)


def _id(shown: str, file: str, description: str) -> TestId:
    return TestId(f"{shown}::{description}", file, [description]) if description else TestId(shown, file)
