"""RSpec, through a file that SPEC_OPTS has it load."""

import shlex
from collections.abc import Sequence
from pathlib import Path

from twinhook.tools.launch import Launch
from twinhook.tools.project import ProjectFiles, UsualCommand, join
from twinhook.tools.ruby import RubyRunner


class Rspec(RubyRunner):
    """Reads RSpec's results from its probe."""

    name = "rspec"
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
    def is_imported_by(cls, file: str, files: ProjectFiles) -> bool:
        return file.endswith("_spec.rb") and "minitest" not in files.text(file)

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        option = ["--require", str(Path(__file__).with_name("twinhook_rspec.rb"))]
        launch.env["SPEC_OPTS"] = f"{launch.env.get('SPEC_OPTS', '')} {shlex.join(option)}".lstrip()
        if "SPEC_OPTS" in launch.assigned:  # The command would overwrite ours.
            self.edit_arguments(lambda arguments: [*option, *arguments], program="rspec")
