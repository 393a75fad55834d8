"""Link a test to code that runs as its module loads. No trace shows who reads such code, so words have to."""

import math
import re

from twinhook.change.runs.bench import Bench
from twinhook.change.runs.traced_tests import TracedTest
from twinhook.engine.suggestions import Suggestion

_WORD = re.compile(rb"""[^\s"'`,;:=()\[\]{}]{3,}""")
"""A shorter one stands in many tests by chance."""
_NAME = re.compile(rb"\w+")


def top_level_defects(bench: Bench, test: TracedTest) -> list[Suggestion]:
    """List the defects in values that a test spells out, such as a key, and then in the limits that its code reads."""
    reached = list(filter(test.reaches, bench.suite.suggestions))
    bodies = {(each.original.data, each.body.span) for each in reached if each.body}
    read = {name for data, span in bodies for name in _NAME.findall(data, *span)}
    spellers = {each: tests_spelling(bench, test, each) for each in reached if each.defect.mark is None}
    limits = {each for each in spellers if each.code[:1].isdigit() and each.defect.definition.encode() in read}
    return sorted((each for each in spellers if spellers[each] < math.inf or each in limits), key=spellers.__getitem__)


def tests_spelling(bench: Bench, test: TracedTest, suggestion: Suggestion) -> float:
    """Count the tests that have the rarest word which a defect alters and this test has. With no such word, all do."""
    own = (word for word in _altered_words(suggestion) if word in test.source)
    return min((sum(word in other.source for other in bench.tests) for word in own), default=math.inf)


def _altered_words(suggestion: Suggestion) -> set[bytes]:
    """Go by whole lines, since a defect may start or end within a word."""
    data, defect = suggestion.original.data, suggestion.defect
    head = data[data.rfind(b"\n", 0, defect.start) + 1 : defect.start]
    tail = data[defect.end :].partition(b"\n")[0]
    before, after = (set(_WORD.findall(head + code + tail)) for code in (suggestion.code, defect.new))
    return before ^ after
