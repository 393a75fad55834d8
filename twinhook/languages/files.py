"""Tell tests, source and other files apart by their paths."""

import posixpath
import re
from collections.abc import Iterable, Sequence

from twinhook import globs
from twinhook.languages import LANGUAGES, language_of
from twinhook.languages.language import Language


def _either(patterns: Iterable[str]) -> str:
    return f"(?:{'|'.join(patterns)})"


def code_in(languages: Iterable[Language]) -> str:
    """Give a regex of the paths of files in these languages."""
    endings = _either(re.escape(ending) for language in languages for ending in language.endings)
    return rf"(?s:.*){endings}\Z"


TEST_NAMES = _either(language.test_names for language in LANGUAGES)
_SUPPORT_NAMES = _either(name for language in LANGUAGES for name in language.support_names)
_TOOLING_NAMES = _either(name for language in LANGUAGES for name in language.tooling_names)
_TEST_FOLDERS = (
    r"tests?|spec|testdata|test[-_]data|__tests__|__mocks__|__snapshots__|__fixtures__|[a-z]+Test|testFixtures"
)
_TESTS = rf"(?s:(?:.*/)?(?:(?:{_TEST_FOLDERS})/.*|{TEST_NAMES}|{_SUPPORT_NAMES}))\Z"
_TOOLING = rf"(?s:(?:docs?|bench(?:es|marks?)?)/.*|(?:.*/)?(?:\.[^/]*|{_TOOLING_NAMES}))\Z"
_SOURCE = f"(?!{_TOOLING}){code_in(LANGUAGES)}"
_PROSE = "md|mdx|rst|txt|adoc|lock"
_DATA = "json[c5l]?|ya?ml|toml|ini|cfg|conf|env|properties|xml|csv|tsv|pot?|sum|mod|in|patch|diff|snap|typed"
_ASSETS = "html?|s?css|less|svg|png|jpe?g|gif|ico|webp|pdf|woff2?|ttf"
NOT_CODE = rf"(?is:(?:.*/)?[^/.]*|(?:.*/)?\..*|.*\.(?:{_PROSE}|{_DATA}|{_ASSETS}))\Z|{_TOOLING}"
"""A regex of the paths that hold no program in any language: prose, data, assets and settings."""

_ONLY_DATA = {"testdata", "__fixtures__", "__snapshots__"}


class FileKinds:
    """Which files are tests and which are source: by the globs of `fixes`, else by the usual names."""

    def __init__(self, tests: Sequence[str] = (), source: Sequence[str] = ()) -> None:
        self.tests = globs.regex(tuple(tests)).pattern if tests else _TESTS
        """A regex of the paths of tests, their helpers and their data."""
        named_source = globs.regex(tuple(source)).pattern if source else _SOURCE
        self.source = f"(?!{self.tests})(?:{named_source})"
        """A regex of the paths that the hooks call source."""
        inline = code_in(language for language in LANGUAGES if language.has_inline_tests)
        # Where the user says what source is, tests may be of any kind too.
        self.test_code = f"(?={self.tests}){'' if source else code_in(LANGUAGES)}|{inline}"
        """A regex of the paths that may hold tests."""

    def is_test(self, path: str) -> bool:
        """Say whether a file stays as in the fix when the old code is put back."""
        return re.match(self.tests, path) is not None

    def is_source(self, path: str) -> bool:
        return re.match(self.source, path) is not None

    def may_hold_tests(self, path: str) -> bool:
        return re.match(self.test_code, path) is not None


def is_code(path: str) -> bool:
    """Say whether a file seems to be a program, in a language that twinhook knows or not."""
    return re.match(NOT_CODE, path) is None


def is_prose_or_setting(path: str) -> bool:
    return re.match(rf"(?i)docs?/|(.*/)?\.|.*\.({_PROSE})$", path) is not None


def is_change_record(path: str) -> bool:
    """Say whether a file tells of changes, as a changelog or a patch does."""
    return re.match(rf"(?i)(.*/)?(change(log|s)|news|history|releases?)(\.({_PROSE}))?$|.*\.patch$", path) is not None


def is_test_file(path: str) -> bool:
    """Say whether a runner would look for tests in this file by default."""
    language = language_of(path)
    return language is not None and _ONLY_DATA.isdisjoint(path.split("/")[:-1]) and language.is_test_file(path)


def has_test_name(path: str) -> bool:
    language = language_of(path)
    return language is not None and language.has_test_name(path)


def may_be_test_data(path: str) -> bool:
    """Say whether tests may read this file. It can be code too, as the input of a formatter is."""
    language = language_of(path)
    if language is None:
        return True
    is_package_file = language.module_name(path) != posixpath.splitext(posixpath.basename(path))[0]
    return not (is_test_file(path) or language.sets_up_folder(path) or is_package_file)


def snapshot_owners(path: str) -> list[str]:
    """List the test files that a snapshot file may belong to. No test spells the name of its snapshot file."""
    folder, name = posixpath.split(path)
    if posixpath.basename(folder) != "__snapshots__":
        return []
    stem = posixpath.join(posixpath.dirname(folder), posixpath.splitext(name)[0])
    return [stem, *(stem + language.endings[0] for language in LANGUAGES)]
