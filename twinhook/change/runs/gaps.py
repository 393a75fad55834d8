"""Find the changed code that no test defends."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence

from twinhook.change.accepted import acceptance
from twinhook.change.change import Change
from twinhook.change.runs.aiming import RESULTS
from twinhook.change.runs.defence import Defence, Effort, one_a_line
from twinhook.change.runs.only_speed import is_about_speed
from twinhook.change.runs.trivia import is_precaution, is_trivial
from twinhook.engine.suggestions import ChangedLines, Suggestion, suggestions_in
from twinhook.languages.defect import FEARED
from twinhook.languages.syntax import ancestors, field
from twinhook.verdict.defence import Gap, Minor

_ON_CHANGED_LINES, _IN_ALL = 8, 4
"""A function gets defects at so many places on its changed lines. Its other lines fill up to the second number."""
_WORTH = (*FEARED, "result", "return", "condition", "dropped", "operator", "boundary", "constant", "value")
"""The kinds of defect, by how much it matters that no test notices one."""
_EXAMPLES = ("example/", "examples/", "samples/", "demo/", "docs/")


def find_gaps(change: Change, changed: ChangedLines, defence: Defence, effort: Effort) -> tuple[list[Gap], int]:
    """Give the gaps, the one that matters most first, and the number of defects that there was no time for."""
    every = [each for path in changed for each in suggestions_in(path, change.blob(path)) if not is_trivial(each)]
    on_changed = [each for each in every if each.is_on(changed)]
    chosen = sorted(_chosen(every, set(on_changed)), key=lambda each: (each not in on_changed, _WORTH.index(each.kind)))
    # Where a test does come with something missing, the code after a precaution mostly gives the same.
    chosen = [each for each in chosen if not is_precaution(each)]
    defence.search(chosen, effort, only_places=[each for each in on_changed if each.defect.needs_no_type])
    defence.remember(chosen)
    survivors = one_a_line([each for each in chosen if defence.survived(each)])
    unreached = [each for each in _starts_of_stretches(on_changed, defence) if not _is_at(each, survivors)]
    found = [*survivors, *unreached]
    found.sort(key=lambda each: (each.kind not in FEARED, each not in on_changed, _rank(each, each in unreached)))
    waivers = {each: acceptance(change, each.file, each.line) or _of_function(change, each) for each in found}
    # A short cut that no test takes may be wrong, so only one that tests do take matters little.
    harmless = (each for each in found if each in survivors or each.kind == "constant")
    minor: dict[Suggestion, Minor] = dict.fromkeys(filter(is_about_speed, harmless), "speed")
    minor |= {each: "same-without" for each in survivors if _skips_a_checked_value(each, chosen, defence)}
    minor |= dict.fromkeys(_repeats([each for each in found if not waivers[each] and each not in minor]), "repeat")
    found = [*_in_turns([each for each in found if each not in minor]), *filter(minor.__contains__, found)]
    gaps = [
        Gap(
            kind="unreached" if each in unreached else "survived",
            defect=each.shown,
            what=each.kind,
            function=each.defect.function.name if each.defect.function else each.defect.definition,
            test=test.id if (test := defence.nearest_test(each)) else None,
            waiver=waivers[each],
            minor=minor.get(each),
        )
        for each in found
    ]
    return gaps, sum(defence.is_untried(each) and not _is_at(each, survivors) for each in chosen)


def _skips_a_checked_value(survivor: Suggestion, tried: Sequence[Suggestion], defence: Defence) -> bool:
    """Say whether tests need what a branch gives, and get the same without it, as with a short cut or a precaution."""
    if survivor.kind != "condition" or survivor.defect.needs != ("true",):
        return False
    start, end = _branch_of(survivor)
    values = (each for each in tried if each.kind in (*RESULTS, "constant") and each.file == survivor.file)
    return any(start <= each.defect.start < end and defence.is_noticed(each) for each in values)


def _branch_of(condition: Suggestion) -> tuple[int, int]:
    """Give the bytes of the code that runs if a condition holds. A loop's condition has none."""
    node = condition.node
    around = (node, *ancestors(node)) if node else ()
    choice = next((each.parent for each in around if field(each.parent, "condition") == each), None)
    branch = field(choice, "consequence")
    return branch.byte_range if branch else (0, 0)


def _rank(suggestion: Suggestion, is_unreached: bool) -> int:
    """Put first a stretch of logic that nothing executes, and last a constant, a precaution or a tiny function."""
    function = suggestion.defect.function
    if function is None or function.last - function.first < 3:
        return 3
    if is_precaution(suggestion):
        return 3
    if is_unreached:
        return 2 if suggestion.defect.is_forced_condition else 0
    return 3 if suggestion.kind in ("constant", "value") else 1


def _repeats(suggestions: Sequence[Suggestion]) -> set[Suggestion]:
    """Find those that make an earlier one's edit in a line that reads the same, or in the same table of values."""
    seen, repeats = set[object](), set[Suggestion]()
    for each in (each for each in suggestions if each.kind not in FEARED):
        defect, line = each.defect, each.original.data.split(b"\n")[each.line - 1].strip()
        places = [line, defect.function or defect.definition] if each.kind == "constant" else [line]
        likenesses = {(each.file, each.code, defect.new, place) for place in places}
        if likenesses & seen:
            repeats.add(each)
        seen |= likenesses
    return repeats


def _in_turns(suggestions: Sequence[Suggestion]) -> list[Suggestion]:
    """Few gaps are shown, so a function gets two at a time. Those in a folder of examples wait for all others."""
    seen: Counter[object] = Counter()
    turns = {}
    for each in suggestions:
        function = each.file, each.defect.function or each.defect.definition
        turns[each] = each.file.startswith(_EXAMPLES), 0 if each.kind in FEARED else seen[function] // 2
        seen[function] += 1
    return sorted(suggestions, key=turns.__getitem__)


def _chosen(every: Sequence[Suggestion], on_changed: Collection[Suggestion]) -> Iterator[Suggestion]:
    """Choose by the code alone, so that a further test brings no new gap."""
    functions: defaultdict[object, list[Suggestion]] = defaultdict(list)
    # Where a result can be made wrong as a whole, its milder forms say no more.
    whole = {(each.file, each.defect.start) for each in every if each.kind == "result"}
    for each in (each for each in every if each.kind != "return" or (each.file, each.defect.start) not in whole):
        if each.defect.function or each in on_changed:
            functions[each.file, each.defect.function or each.defect.definition].append(each)
    for own in functions.values():
        changed = _places([each for each in own if each in on_changed])
        others = _places([each for each in own if each not in on_changed]) if changed else []
        for place in [*changed[:_ON_CHANGED_LINES], *others[: max(_IN_ALL - len(changed), 0)]]:
            yield from place
        yield from (each for place in changed[_ON_CHANGED_LINES:] for each in place if each.kind in FEARED)


def _places(suggestions: Sequence[Suggestion]) -> list[list[Suggestion]]:
    """Group the forms that a defect has for each type of value, and order the groups: one a line before any second."""
    places: defaultdict[object, list[Suggestion]] = defaultdict(list)
    for each in sorted(suggestions, key=lambda each: _WORTH.index(each.kind)):
        places[each.kind, each.defect.start, each.defect.is_forced_condition and each.defect.new].append(each)
    in_line: Counter[int] = Counter()
    turns = []
    for place in places.values():
        turns.append((place[0].kind not in FEARED, in_line[place[0].line]))
        in_line[place[0].line] += 1
    return [place for _, place in sorted(zip(turns, places.values(), strict=True), key=lambda pair: pair[0])]


def _is_at(suggestion: Suggestion, others: Sequence[Suggestion]) -> bool:
    return any((each.file, each.line) == (suggestion.file, suggestion.line) for each in others)


def _starts_of_stretches(suggestions: Sequence[Suggestion], defence: Defence) -> Iterator[Suggestion]:
    """Give one defect for each stretch of a function that no test executes. They come in the order of the source."""
    lines: defaultdict[tuple[str, int], list[Suggestion]] = defaultdict(list)
    for each in suggestions:
        lines[each.file, each.line].append(each)
    open_in: object = None
    for own in lines.values():
        function = own[0].file, own[0].defect.function
        unreached = [each for each in own if defence.is_unreached(each) and each.defect.needs_no_type]
        if unreached and not (open_in == function and len(unreached) == sum(each.defect.needs_no_type for each in own)):
            yield min(unreached, key=lambda each: _WORTH.index(each.kind))
        open_in = function if unreached else open_in if all(map(defence.is_unreached, own)) else None


def _of_function(change: Change, suggestion: Suggestion) -> str | None:
    function = suggestion.defect.function
    return acceptance(change, suggestion.file, function.first) if function else None
