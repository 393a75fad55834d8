"""minitest, through a file that RUBYOPT has Ruby load."""

import posixpath
import re
from collections.abc import Sequence
from pathlib import Path

from twinhook.tools.launch import Launch
from twinhook.tools.project import ProjectFiles, UsualCommand, join
from twinhook.tools.ruby import RubyRunner

_LOAD_EACH = 'ARGV.shift(ARGV.size).flat_map { |glob| Dir[glob].sort }.each { |file| require "./#{file}" }'


class Minitest(RubyRunner):
    """Reads minitest's results from its probe."""

    name = "minitest"
    settings = ("Rakefile", ".simplecov")
    last_lines = r"\d+ runs, \d+ assertions, .*(\n(rake aborted!|Command failed with|\S+:in |Tasks: |\(See full).*)*"

    @classmethod
    def recognises(cls, words: Sequence[str]) -> bool:
        if words[0] == "ruby":
            return any(re.search(r"(_test|(^|/)test_[^/]*)\.rb$", word) for word in words[1:])
        return tuple(words[1:2]) == ("test",)

    @classmethod
    def usual_command(cls, folder: str, tests: Sequence[str], files: ProjectFiles) -> UsualCommand | None:
        own = [test for test in tests if cls.is_imported_by(test, files)]
        if not own:
            return None
        bundled = ("bundle", "exec") if files.is_file(join(folder, "Gemfile")) else ()
        if files.is_file(join(folder, "bin/rails")):
            return UsualCommand(("bin/rails", "test"), declared=True)
        if "TestTask" in files.text(join(folder, "Rakefile")):
            return UsualCommand((*bundled, "rake", "test"), declared=True)
        top = posixpath.relpath(posixpath.dirname(own[0]) or ".", folder).partition("/")[0]
        return UsualCommand(
            (*bundled, "ruby", "-Ilib", f"-I{top}", "-e", _LOAD_EACH, f"{top}/**/test_*.rb", f"{top}/**/*_test.rb")
        )

    @classmethod
    def is_imported_by(cls, file: str, files: ProjectFiles) -> bool:
        return not file.endswith("_spec.rb") or "minitest" in files.text(file)

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        launch.add_to_path("RUBYLIB", Path(__file__).parent)  # RUBYOPT has no quotes, so it cannot hold a path.
        launch.env["RUBYOPT"] = f"{launch.env.get('RUBYOPT', '')} -rtwinhook_minitest".lstrip()
