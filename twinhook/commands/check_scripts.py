"""Tell which of a project's files are check scripts. `init` and the hook both ask here."""

import os
import posixpath
import re
from collections.abc import Sequence

from twinhook import globs
from twinhook.commands.check_names import is_check_name, mutation_word, says_it_changes_things
from twinhook.commands.identity import FILE
from twinhook.languages import LANGUAGES, language_of
from twinhook.languages.files import NOT_CODE, code_in, has_test_name
from twinhook.languages.shell import is_shell_script
from twinhook.languages.shell.calls import calls
from twinhook.registry.model import Registry
from twinhook.tools.programs import only_looks
from twinhook.tools.project import ProjectFiles
from twinhook.tools.wrappers import unwrap

_FOLDERS = r"scripts?|bin|tools|\.?ci|hack|dev|checks|\.github/scripts|outils|skripte|herramientas|ferramentas"
_IN_FOLDER = rf"(?:{_FOLDERS})/(?:[^/]+/)?"
_PLACES = rf"(?s:(?:{_IN_FOLDER})?[^/]+)\Z"
_SCRIPT_CODE = code_in(language for language in LANGUAGES if language.only_scripts)
MAY_BE_SCRIPT = rf"(?={_PLACES})(?:(?:.*/)?[^./]+\Z|{_SCRIPT_CODE}|{_IN_FOLDER}(?!{NOT_CODE}))"
"""A regex of the paths at which the hook looks for a new check script."""


def possible_scripts(registries: Sequence[Registry]) -> str:
    """Give a regex of the paths that may be check scripts, by their place or by `discover`."""
    entries = (entry for registry in registries for entry in registry.discover)
    sought = tuple(entry.pattern for entry in entries if entry.kind == FILE and not entry.negated)
    return f"{MAY_BE_SCRIPT}|{globs.regex(sought).pattern}" if sought else MAY_BE_SCRIPT


def is_check_script(path: str, files: ProjectFiles) -> bool:
    """Go by its name or that of its folder, or else by what it does."""
    name = posixpath.basename(path)
    if not is_script(path, files) or mutation_word(name) or says_it_changes_things(name) or name.startswith("_"):
        return False
    language = language_of(path)
    if has_test_name(path) and not (language and language.only_scripts):
        return False  # A test runner starts it.
    text = files.text(path)
    is_named = is_check_name(path if text.startswith("#!") else name)
    return is_named or (is_shell_script(path, text) and only_judges(text))


def is_script(path: str, files: ProjectFiles) -> bool:
    """Say whether a file is a program in one of the usual places of a project's scripts."""
    if not re.match(_PLACES, path) or not files.is_file(path):
        return False
    language = language_of(path)
    # At the top, a file such as validate.py is more often the project's own code than a check of it.
    if language and language.interpreter and ("/" in path or language.only_scripts):
        return True
    return os.access(files.root / path, os.X_OK) and files.text(path).startswith("#!")


def only_judges(code: str) -> bool:
    """Say whether shell code does nothing but look at files, and can end red on purpose."""
    functions = set(re.findall(r"^\s*(?:function\s+)?([\w-]+)\s*\(\)", code, re.MULTILINE))
    looks = can_fail = False
    for call in calls(code):
        words = unwrap(call.words)[1]
        if not words or words[0] in functions:
            continue
        writes = call.consumed and any(file not in ("/dev/null", "1", "2") for file in call.redirects)
        if writes or not only_looks(words):
            return False
        looks |= re.search(r"grep|^(rg|diff|cmp|awk|sed|find|jq|wc|gofmt|git)$", words[0]) is not None
        can_fail |= words[0] == "exit" and words[1:] not in ((), ("0",))
    return looks and can_fail
