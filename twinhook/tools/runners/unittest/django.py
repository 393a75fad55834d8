"""Django's own test runner. It is unittest's underneath, so that tool reads it; here is how a project starts it."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import dataclass

from twinhook.languages.shell.calls import calls
from twinhook.tools.project import ProjectFiles, join, upwards
from twinhook.tools.wrappers import unwrap

_MANAGE = "manage.py"
_OWN_SCRIPTS = ("runtests.py", "run_tests.py", "tests/runtests.py")
_READY_FOR_PYTEST = re.compile(r"pytest[-_]django|django\.setup\(|settings\.configure\(|DJANGO_SETTINGS_MODULE|--ds\b")
_SETTINGS_MODULE = re.compile(r"""DJANGO_SETTINGS_MODULE["']?\s*=\s*["']?([\w.]+)""")
_PYTEST_SETTINGS = ("pytest.ini", "pyproject.toml", "setup.cfg", "tox.ini")
_REQUIREMENTS = ("requirements*.txt", "requirements/*.txt", "Pipfile")


@dataclass(frozen=True)
class DjangoCommand:
    """A project's own way to start Django's runner."""

    folder: str
    words: tuple[str, ...]
    """What follows `python`."""


def command_for(folder: str, tests: Sequence[str], files: ProjectFiles) -> DjangoCommand | None:
    """Find the project's own way to run these tests by Django's runner. There is none if pytest is set up for them."""
    above_tests = upwards(posixpath.dirname(tests[0]) or ".") if tests else ()
    homes = [home for home in dict.fromkeys([folder, *above_tests]) if folder in upwards(home)]
    for home in homes:
        if words := _own_script(home, files) or _call_in_tox(home, files):
            return None if _uses_pytest({folder, home}, tests, files) else DjangoCommand(home, words)
    return None


def _own_script(home: str, files: ProjectFiles) -> tuple[str, ...] | None:
    for script in (*_OWN_SCRIPTS, _MANAGE):
        words = (script, "test") if script == _MANAGE else (script,)
        if test_labels(script, files.text(join(home, script)), words[1:]) is not None:
            return words
    return None


def _call_in_tox(home: str, files: ProjectFiles) -> tuple[str, ...] | None:
    """Find `django-admin test` among tox's commands. A reusable app often names its settings only there."""
    from twinhook.tools.wrappers.tox.config import ToxConfig  # Late: every run of a script loads this module.

    config = ToxConfig.find(files, home)
    scripts = (script for name in config.default_environments for script in config.scripts(name, ()))
    for call in (call for script in scripts if script.folder == home for call in calls(script.command)):
        words = unwrap(call.words)[1]
        if words[:2] not in (("django", "test"), ("django-admin", "test")) or any("{" in word for word in words):
            continue
        if any(word.startswith("--settings") for word in words):
            return ("-m", "django", *words[1:])
        if settings := _SETTINGS_MODULE.search(files.text(config.file)):
            return ("-m", "django", *words[1:], f"--settings={settings[1]}")
    return None


def test_labels(program: str, text: str, args: Sequence[str]) -> list[str] | None:
    """Give the arguments with which a program of the project starts Django's runner, or None if it does not."""
    if "django" not in text:
        return None
    if posixpath.basename(program) == _MANAGE:
        return list(args[1:]) if tuple(args[:1]) == ("test",) else None
    calls_command = "management" in text and re.search(r"""["']test["']""", text)
    return list(args) if calls_command or re.search(r"get_runner\(|DiscoverRunner", text) else None


def _uses_pytest(folders: set[str], tests: Sequence[str], files: ProjectFiles) -> bool:
    """Bare pytest lacks Django's settings and database, so it counts only if something gives it those."""
    homes = {*folders, *(home for test in tests for home in upwards(posixpath.dirname(test) or "."))}
    conftests = [files.text(join(home, "conftest.py")) for home in homes]
    settings = [files.text(join(folder, name)) for folder in folders for name in _PYTEST_SETTINGS]
    required = [files.text(path) for path in files.glob([join(at, name) for at in folders for name in _REQUIREMENTS])]
    texts = [*conftests, *(text for text in (*settings, *required) if "pytest" in text)]
    return any(map(_READY_FOR_PYTEST.search, texts)) or any("import pytest" in files.text(test) for test in tests)
