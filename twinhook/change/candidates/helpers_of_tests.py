"""Find whether a test leaves its assertions to a helper."""

import re
from collections.abc import Set

from tree_sitter import Node

from twinhook.change.candidates.changed_uses import TestFile
from twinhook.change.project import Project
from twinhook.languages.outline import DeclaredTest, Definition
from twinhook.languages.syntax import ancestors, text, walk

_ASSERTS = re.compile(r"(?i)assert|expect|raises|refute|test_command|'(fail|fatal|verify|must_)")
_HAS_BODY = re.compile(r"(block|function|compound_statement|body_statement)\{")
_PASSES_ON = re.compile(r"await|parenthesized|as_expression|non_null")
_TAKES_A_VALUE = re.compile(r"assignment|declarator|argument|pair|member_expression|attribute|subscript")
_ONLY_WAITS = re.compile(r"[\w.()]*\b(run|run_until_complete|gather|create_task|wait_for)\(")


def has_pinning_helper(project: Project, home: TestFile, test: DeclaredTest, body: Node) -> bool:
    """Say whether a helper that a test uses, or one that such a helper uses, may pin a value."""
    known = _giving_values(home, body)
    uses = set(test.code.uses)
    while names := {use.rpartition(".")[2] for use in uses} - known - {""}:
        known |= names
        homes = [file for file in project.test_code.values() if _may_define(file, names)]
        # A helper has a body, which an import of `expect` has not.
        blocks = ((file, each) for file in homes for each in file.definitions if _HAS_BODY.search(each.code.shape))
        helpers = [
            (file, each) for file, each in blocks if not names.isdisjoint(each.names) and not _is_suite(file, each)
        ]
        if any(_may_pin(file, each) for file, each in helpers):
            return True
        uses = {use for _, each in helpers for use in each.code.uses}
    return False


def _giving_values(file: TestFile, body: Node) -> set[str]:
    """List the functions that a test calls only for their results. Such a helper checks just that it can give one."""
    calls = [(name, node) for node in walk(body) if file.suggester and (name := file.suggester.callee(node))]
    return {name for name, _ in calls} - {name for name, call in calls if not _is_taken(call)}


def _is_taken(call: Node) -> bool:
    around = next(each for each in ancestors(call) if not _PASSES_ON.match(each.type))
    return bool(_TAKES_A_VALUE.search(around.type)) and not _ONLY_WAITS.match(text(around.parent))


def _may_define(file: TestFile, names: Set[str]) -> bool:
    """Rule a file out by its text, before it is parsed."""
    either = "|".join(map(re.escape, names))
    by_keyword = rf"\b(?:def|function|func|fn|const|let|void|define)\s+(?:self\.)?(?:{either})\b"
    return re.search(rf"{by_keyword}|\b(?:{either})\([^()\n]*\)[\w\s,]*\{{", file.text) is not None


def _is_suite(file: TestFile, definition: Definition) -> bool:
    return any(names[:-1] == (*definition.scope, *definition.names) for names in file.tests_by_name)


def _may_pin(file: TestFile, helper: Definition) -> bool:
    if not (file.suggester and _ASSERTS.search(helper.code.shape)):
        return False
    bodies = [body for name, body in file.suggester.named_functions() if name in helper.names]
    return not bodies or any(file.suggester.strength(body) in ("exact", "truthy") for body in bodies)
