"""Gradle, through an init script. Its JUnit files hold display names, which lead to no method."""

import json
import posixpath
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from twinhook.languages.shell.calls import Command, option_values, plain_words, without
from twinhook.tools.events import RunEvents
from twinhook.tools.jvm import JvmRunner
from twinhook.tools.launch import Launch
from twinhook.tools.project import ProjectFiles, UsualCommand, join
from twinhook.tools.reading import Reading
from twinhook.tools.runners.junit.fault import problem_of_text
from twinhook.verdict.facts import Passed, Problem
from twinhook.verdict.test_id import TestId

_PROBE = Path(__file__).resolve().with_name("twinhook.gradle")
_BUILDS = ("build.gradle", "build.gradle.kts")
_TOPS = ("settings.gradle", "settings.gradle.kts")
_RUNS_TESTS = re.compile(r"(.*:)?(check|build|test(\w*Test)?|[a-z]\w*Test)")
_REPLACED = ("--daemon", "--no-daemon", "--watch-fs", "--configuration-cache")


class Gradle(JvmRunner):
    """Runs the tests in every world, whatever Gradle believes to be up to date. It never uses the user's daemon."""

    name = "gradle"
    settings = (*_BUILDS, *_TOPS, "gradle.properties", "gradle/libs.versions.toml")
    last_lines = r"BUILD FAILED in .*"
    valued_options = ("--tests", "-x", "--exclude-task", "-p", "--project-dir", "-I", "--init-script", "-g")

    @classmethod
    def recognises(cls, words: Sequence[str]) -> bool:
        skips = "test" in option_values(words, "-x", "--exclude-task")
        return any(map(_RUNS_TESTS.fullmatch, without(words[1:], valued=cls.valued_options))) and not skips

    @classmethod
    def usual_command(cls, folder: str, tests: Sequence[str], files: ProjectFiles) -> UsualCommand | None:
        settings = files.nearest(folder, *_TOPS)
        if not (tests and (settings or any(files.is_file(join(folder, name)) for name in _BUILDS))):
            return None
        top = posixpath.dirname(settings) or "." if settings else folder
        return UsualCommand(("./gradlew" if files.is_file(join(top, "gradlew")) else "gradle", "test"), folder=top)

    @classmethod
    def commands_for(
        cls, folder: str, tests: Sequence[str], files: ProjectFiles, env: Mapping[str, str]
    ) -> Iterator[UsualCommand]:
        if (usual := cls.usual_command(folder, tests, files)) and usual.folder:
            module = ("-p", posixpath.relpath(folder, usual.folder)) if usual.folder != folder else ()
            yield replace(usual, run=(*usual.run, *module))

    @classmethod
    def daemon_command(cls, command: Command, folder: Path) -> tuple[str, ...]:
        words = plain_words(command)
        return (words[0], "--quiet", "--offline", "help", *_daemon_options(folder)) if words else ()

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self._report, request = launch.scratch / "gradle.jsonl", launch.scratch / "gradle.json"
        request.write_text(json.dumps({"report": str(self._report), "patterns": self._patterns()}), encoding="utf-8")
        own = [f"--init-script={_PROBE}", f"-Ptwinhook.request={request}", *_daemon_options(launch.daemon)]
        own += ["--continue"] if self.part.files else []
        if not self.edit_arguments(lambda arguments: [*without(arguments, _REPLACED), *own]):
            _add_to_any_call(launch, own)

    def read(self, exit: int | None) -> Reading | None:
        run = RunEvents(self.name)
        for event in run.follow(self._report):
            module = self.launch.from_root(event["module"])
            test = self.id_in(module, event["suite"] or "", event["name"])
            if event["event"] == "begin":
                run.begin(test)
            elif event["event"] == "SKIPPED":
                run.end(test)
            else:
                run.add(self._result(test, module, event))
        return run.reading(exit) or (Reading(executed=0) if exit == 0 else None)

    def _result(self, test: TestId, module: str, event: dict[str, Any]) -> Passed | Problem:
        if event["event"] == "SUCCESS":
            return Passed(test, event["seconds"])
        trace = "\n".join(event["traces"])
        kind, _, message = trace.partition("\n\tat ")[0].partition(": ")
        return self.judged_by_trace(problem_of_text(test, kind, message, trace, self.launch), module, trace)

    def _patterns(self) -> list[str]:
        chosen = [f"{'$'.join(test.names[:-1])}.{test.names[-1]}" for test in self.part.tests]
        return list(dict.fromkeys(chosen or self.class_patterns()))


def _daemon_options(folder: Path | None) -> list[str]:
    """Gradle finds a daemon through a list in this folder. One that watches files could miss a quick edit."""
    own = ["--daemon", f"-Dorg.gradle.daemon.registry.base={folder}"] if folder else ["--no-daemon"]
    return [*own, "-Dorg.gradle.vfs.watch=false", "-Dorg.gradle.configuration-cache=false"]


def _add_to_any_call(launch: Launch, arguments: Sequence[str]) -> None:
    """Reach a Gradle that a script starts, through the `java` that `gradlew` then starts from PATH."""
    script = f'case "$*" in *-Dorg.gradle.appname=*) set -- "$@" {shlex.join(arguments)};; esac'
    if home := launch.env.pop("JAVA_HOME", None):
        launch.add_to_path("PATH", Path(home, "bin"), first=True)
        script += f"\nexport JAVA_HOME={shlex.quote(home)}"
    launch.intercept("java", script)
