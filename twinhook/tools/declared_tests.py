"""Find where in a project's files the tests are declared that a runner's report names."""

import functools

from twinhook.languages import language_of
from twinhook.languages.outline import DeclaredTest, Names
from twinhook.tools.project import ProjectFiles


def declared_in(files: ProjectFiles, path: str) -> tuple[DeclaredTest, ...]:
    return _tests(path, files.text(path))


def names_at(files: ProjectFiles, path: str, line: int) -> Names | None:
    """Give the names of the test whose declaration starts at this line. Its body starts there, or soon after."""
    later = (test for test in declared_in(files, path) if test.body and test.body[0] + 1 >= line)
    first = next(later, None)
    between = files.text(path).split("\n")[line : first.body[0]] if first and first.body else []
    return first.names if first and all(_is_only_a_remark(each) for each in between) else None


@functools.lru_cache(maxsize=256)
def _tests(path: str, text: str) -> tuple[DeclaredTest, ...]:
    language = language_of(path)
    outline = language.outline(path, text.encode()) if language else None
    return tuple(outline.tests) if outline else ()


def _is_only_a_remark(line: str) -> bool:
    return not line.strip() or line.lstrip().startswith("#")
