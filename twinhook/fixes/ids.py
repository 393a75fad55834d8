"""Between what is wanted and the ids that each runner prints."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from twinhook.errors import UsageError
from twinhook.fixes.candidates import Wanted
from twinhook.fixes.change import FixChange
from twinhook.fixes.files import named_as_test
from twinhook.fixes.languages.outline import ANY, Names, module_name
from twinhook.tools.tool import Focus

_JEST = " \N{SINGLE RIGHT-POINTING ANGLE QUOTATION MARK} "
_WITHIN = f"(?: > | / |{_JEST})"
_AFTER_FILE = re.compile("::| > ")


class Ids:
    """For one runner, started in `cwd`."""

    def __init__(self, runner: str, cwd: str) -> None:
        self._runner = runner
        self._cwd = cwd

    def spelled(self, wanted: Wanted) -> str:
        """As near as can be told without a run."""
        file, names = self._relative(wanted), [name.replace(ANY, "*") for name in wanted.names]
        if self._runner == "unittest":
            return ".".join([file.removesuffix(".py").replace("/", "."), *names])
        if self._runner == "vitest":
            return " > ".join([file, *names])
        joint = {"jest": _JEST, "node-test": " > "}.get(self._runner, "::")
        return "::".join(filter(None, (file, joint.join(names))))

    def among(self, wanted: Wanted, ids: Iterable[str]) -> list[str]:
        found = list(filter(re.compile(self._pattern(wanted), re.DOTALL).match, ids))
        if self._runner in ("pytest", "unittest", "go-test"):
            return found
        spared = {self.spelled(Wanted(wanted.file, names)) for names in wanted.spared if names != wanted.names}
        return [id for id in found if spared.isdisjoint((id, id.partition(" / ")[0]))]

    def _pattern(self, wanted: Wanted) -> str:
        file, names = re.escape(self._relative(wanted)), [re.escape(n).replace(ANY, ".*") for n in wanted.names]
        if self._runner == "pytest":
            return "::".join([file, *names]) + r"(?:$|\[|::)"
        if self._runner == "unittest":
            return r"(?:.*\.)?" + r"\.".join([re.escape(module_name(wanted.file)), *names]) + r"(?:$|\.)"
        if self._runner == "go-test":
            return f"[^:]*::{names[0]}(?:$|/)" if names else "[^:]*::"
        # A helper may put suites of its own around a test.
        title = _WITHIN.join(f"(?:.*{_WITHIN})?{name}" for name in names)
        return f"{file}(?:::| > )" + (f"{title}(?:$|{_WITHIN})" if names else "")

    def _relative(self, wanted: Wanted) -> str:
        return posixpath.relpath(wanted.file, self._cwd)


def focus(language: str, wanted: Iterable[Wanted]) -> Focus:
    """pytest and go can be asked for tests before their ids are known. The others run whole files."""
    each = list(wanted)
    by_name = language == "go" and all(one.names for one in each)
    return Focus(
        files=tuple(dict.fromkeys(one.file for one in each)),
        tests=tuple(f"::{one.names[0]}" for one in each if by_name),
        cases=tuple((one.file, one.names, one.rows) for one in each if language == "python"),
        language=language,
        guessed=not any(one.named for one in each),
    )


def from_root(text: str, folder: str, change: FixChange) -> str:
    """A file or id that was typed in `folder`."""
    file = _AFTER_FILE.split(text, maxsplit=1)[0]
    path = posixpath.relpath(change.root / folder / file, change.root) if file else ""
    return path + text[len(file) :] if path in change.entries or _files_in(path, change) else text


def named(text: str, change: FixChange) -> list[Wanted]:
    """What `--test` or `--base-test` names. Only files of the fixed tree come out, so it cannot become an option."""
    file, *title = _AFTER_FILE.split(text, maxsplit=1)
    if file in change.entries and change.entries[file].is_file:
        names: Names = tuple(title)
        if title and file.endswith(".py"):
            function, bracket, case = title[0].partition("[")
            *scope, last = function.split("::")
            names = (*scope, last + bracket + case)
        return list(_go_tests(file, change)) if file.endswith(".go") and not title else [Wanted(file, names)]
    if files := [] if title else _files_in(file, change):
        return [each for path in files for each in named(path, change)]
    if found := next(_by_go_id(file, title[0], change) if title else _by_dotted_id(text, change), None):
        return [found]
    raise UsageError(f"`{text}` names no test of the fixed tree. Give a file that git holds there, or a test's id.")


def _files_in(folder: str, change: FixChange) -> list[str]:
    start = "" if folder == "." else f"{folder}/"
    return [path for path in change.entries if path.startswith(start) and named_as_test(path)]


def _go_tests(file: str, change: FixChange) -> Iterator[Wanted]:
    outline = change.test_code[file].outline if file in change.test_code else None
    return (Wanted(file, test.names) for test in outline.tests) if outline else iter([Wanted(file)])


def _by_go_id(package: str, title: str, change: FixChange) -> Iterator[Wanted]:
    declared = f"func {title.partition('/')[0]}("
    for path in sorted(change.test_code, key=lambda path: -path.count("/")):
        inside = f"/{package}".endswith(posixpath.dirname(f"/{path}").rstrip("/"))
        if path.endswith(".go") and inside and declared in change.test_code[path].text:
            yield Wanted(path, (title,))


def _by_dotted_id(text: str, change: FixChange) -> Iterator[Wanted]:
    parts = text.split(".")
    for length in range(len(parts), max(len(parts) - 3, 0), -1):
        ending = f"/{'/'.join(parts[:length])}.py"
        yield from (Wanted(path, tuple(parts[length:])) for path in change.test_code if f"/{path}".endswith(ending))
