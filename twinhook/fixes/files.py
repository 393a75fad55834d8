"""Tell tests, source and other files apart by their paths. The idle hook imports this, so it stays light."""

import re

TYPE_CHECKING = False
if TYPE_CHECKING:
    from twinhook.registry.model import Fixes

FIX_SUBJECT = r"(?i)\bfix(e[sd])?\b"
"""The default of `fixes.message`, for a hook that has no registry to load."""
_LANGUAGES = {
    "py": "python",
    "go": "go",
    **dict.fromkeys(("js", "cjs", "mjs", "jsx", "ts", "cts", "mts", "tsx"), "javascript"),
}
TEST_NAMES = {
    "python": r"(?:test_[^/]*|[^/]*_tests?|tests?)\.py",
    "javascript": r"(?:[^/]*[._-](?:test|spec)|test|test-[^/]*)\.[cm]?[jt]sx?",
    "go": r"[^/]*_test\.go",
}
"""For each language, the usual names of the files that hold tests."""
_TEST_FOLDERS = "tests?|testdata|test[-_]data|__tests__|__mocks__|__snapshots__|__fixtures__"
_TESTS = rf"(?s:(?:.*/)?(?:(?:{_TEST_FOLDERS})/.*|conftest\.py|{'|'.join(TEST_NAMES.values())}))\Z"
_ONLY_DATA = {"testdata", "__fixtures__", "__snapshots__"}
_OFTEN_DATA = r"(?:^|/)_*(?:fixtures?|(?:test[-_])?data|samples?|examples?|snapshots|mocks|inputs?)_*/"
_TOOLING = r"(?s)(?:docs?/.*|(?:.*/)?(?:setup\.py|noxfile\.py|\.[^/]*|[^/]*\.config\.[cm]?[jt]s|[^/]*\.d\.ts))\Z"


def language(path: str) -> str | None:
    """Of those whose tests `check` can run."""
    _, dot, ending = path.rpartition(".")
    return _LANGUAGES.get(ending) if dot else None


def named_as_test(path: str) -> bool:
    """Whether a runner would, by default, look for tests in it."""
    spoken, folders = language(path), path.split("/")[:-1]
    if spoken is None or not _ONLY_DATA.isdisjoint(folders):
        return False
    if spoken != "javascript":
        return has_test_name(path)
    # These runners take any file that they are given, so they cannot be asked whether it is data.
    homes = [at for at, folder in enumerate(folders) if folder in ("test", "tests", "__tests__")]
    below = folders[homes[0] + 1 :] if homes else []
    if has_test_name(path):
        return {"fixture", "fixtures"}.isdisjoint(below)
    return not {"test", "__tests__"}.isdisjoint(folders) and not among_data("/".join([*below, ""]))


def has_test_name(path: str) -> bool:
    spoken = language(path)
    return spoken is not None and re.fullmatch(TEST_NAMES[spoken], path.rpartition("/")[2]) is not None


def among_data(path: str) -> bool:
    """It is in a folder whose name often, but not always, means test data."""
    return re.search(_OFTEN_DATA, path) is not None


class Kinds:
    """`tests` and `source` are regexes of root-relative paths; None is the default."""

    def __init__(self, tests: str | None = None, source: str | None = None) -> None:
        self.tests = tests or _TESTS
        self.source = source
        self._is_test = re.compile(self.tests).match

    @classmethod
    def of(cls, fixes: "Fixes") -> "Kinds":
        from twinhook import globs

        return cls(*(globs.regex(patterns).pattern if patterns else None for patterns in (fixes.tests, fixes.source)))

    def is_test(self, path: str) -> bool:
        """A test, a helper of tests, or their data: what stays as in the fix."""
        return self._is_test(path) is not None

    def is_source(self, path: str) -> bool:
        """What the hooks call source."""
        if self.is_test(path):
            return False
        if self.source:
            return re.match(self.source, path) is not None
        return language(path) is not None and not re.match(_TOOLING, path)
