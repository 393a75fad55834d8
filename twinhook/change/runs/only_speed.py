"""Tell the defects that most likely change only how quick the code is: in a cache, a short cut or a tuning number."""

import re

from twinhook.engine.suggestions import Suggestion

_CACHE = re.compile(rb"(?i)cache|memoi?[sz]e|\bmemo\b")
_GIVES_CACHED = re.compile(rb"(?i)[):\s{]*return [\w.]*(cache|memo)")
_STORES = re.compile(rb"([\w.]+)(\.(set|put)\(|\[.+\] = )")
_SAYS_SO = re.compile(
    rb"(?im)(^\s*|\s)(#|//) .*(fast[ -]path|short[ -]?cut|\bcheap|optimi[sz]|\bperf(ormance)?\b|for speed)"
)
_TUNING = re.compile(
    rb"(?i)((buffer|chunk|batch|cache|pool)_?size|concurrency|workers|threads|(debounce|poll)\w*)"
    rb"['\"]?\s*[:=](?!=)([^,;(]*|[^;]*\([^);]*)\Z"
)
"""The start of a line that gives such a setting its value."""
_LINES_ABOVE, _LINES_BELOW = 3, 1
"""So near to a condition stands the comment on it."""


def is_about_speed(suggestion: Suggestion) -> bool:
    """Say so of a defect that no test notices. It stays a gap, since speed may be the point of a change."""
    defect, data = suggestion.defect, suggestion.original.data
    if _changes_a_number(suggestion):
        line_so_far = data[data.rfind(b"\n", 0, defect.start) + 1 : defect.start]
        return _TUNING.search(line_so_far) is not None
    if defect.kind == "condition" and defect.needs == ("true",):
        return _is_a_short_cut(suggestion)
    return defect.kind == "dropped" and _fills_a_cache(suggestion)


def _changes_a_number(suggestion: Suggestion) -> bool:
    is_literal = suggestion.kind == "constant" and suggestion.code[:1].isdigit()
    return is_literal or (suggestion.kind in ("operator", "value") and suggestion.defect.needs == ("number",))


def _is_a_short_cut(condition: Suggestion) -> bool:
    data = condition.original.data
    if _CACHE.search(condition.code) and _GIVES_CACHED.match(data, condition.defect.end):
        return True
    lines = data.split(b"\n")
    around = lines[max(condition.line - 1 - _LINES_ABOVE, 0) : condition.defect.last_line + _LINES_BELOW]
    return _SAYS_SO.search(b"\n".join(around)) is not None


def _fills_a_cache(statement: Suggestion) -> bool:
    """A function that looks into its cache and then fills it gives the same without the latter."""
    store = _STORES.match(statement.code)
    if not (store and statement.body):
        return False
    before = statement.original.data[statement.body.span[0] : statement.defect.start]
    looks_into_it = re.search(rb"%s\.(get|has)\(| in %s\b" % ((re.escape(store[1]),) * 2), before)
    return bool(looks_into_it and _CACHE.search(before))
