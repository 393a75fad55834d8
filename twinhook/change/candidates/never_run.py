"""Find the functions that a change writes as tests, but whose bodies nothing runs."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from twinhook.change.candidates.changed_tests import TestSide
from twinhook.change.candidates.changed_uses import TestFile
from twinhook.change.project import Project
from twinhook.languages.files import is_test_file
from twinhook.languages.language import among_data
from twinhook.languages.outline import Names, NeverRun
from twinhook.languages.syntax import start, text

_TEST_NAME = re.compile(r"test(?![a-z])|Test")


@dataclass(frozen=True)
class UnrunTest:
    """A function that is named as a test, and asserts."""

    file: str
    names: Names
    body: tuple[int, int]
    cause: NeverRun


def find(project: Project, side: TestSide) -> Iterator[UnrunTest]:
    """List those that were not so before the change. A run may still show that a project's settings collect one."""
    olds = [old for old in (*side.olds.values(), *side.deleted) if old]
    known = {(each.names[-1], each.cause) for old in olds for each in _seeming(old)}
    for file in (side.files[path] for path in side.olds):
        yield from (test for test in in_file(project, file) if (test.names[-1], test.cause) not in known)


def in_file(project: Project, file: TestFile) -> list[UnrunTest]:
    return [] if among_data(file.path) else [test for test in _seeming(file) if not _is_used(test, project)]


def _seeming(file: TestFile) -> Iterator[UnrunTest]:
    outline, suggester, language = file.outline, file.suggester, file.language
    if not (outline and suggester):
        return
    is_collected = is_test_file(file.path) or language.has_inline_tests
    for test in (each for each in outline.tests if file.assertions_of(each)):
        if (own := file.body_of(test)) and suggester.is_about_types(own):
            continue
        is_loose = not is_collected and bool(language.collection_settings) and len(test.names) == 1
        if test.body and (cause := "file-name" if is_loose else language.why_never_run(test, outline, file.data)):
            yield UnrunTest(file.path, test.names, test.body, cause)
    declared = {test.body for test in outline.tests}
    test_code = language.inline_tests(file.data).decode(errors="replace") if not is_test_file(file.path) else file.text
    for name, body in suggester.named_functions():
        point = start(body)
        is_written_as_test = _TEST_NAME.match(name) and body.parent and suggester.runs_only_by_name(body.parent)
        if (
            point
            and point not in declared
            and is_written_as_test
            and text(body) in test_code
            and suggester.assertions(body)
        ):
            yield UnrunTest(file.path, (name,), point, "not-a-test")


def _is_used(test: UnrunTest, project: Project) -> bool:
    """Say whether other code names the function, its class or its file, and so may be the one that runs it."""
    if test.cause == "file-name":
        language = project.test_code[test.file].language
        words = [language.module_name(test.file), *language.collection_settings]
        return bool(set(project.mentioning(words)) - {test.file})
    if test.cause not in ("class-name", "not-a-test"):
        return False
    word = re.compile(rf"\b{re.escape(test.names[-2 if test.cause == 'class-name' else -1])}\b")
    return sum(len(word.findall(file.text)) for file in project.test_code.values()) > 1
