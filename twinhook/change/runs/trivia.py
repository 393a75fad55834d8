"""Tell the defects whose survival is no news: they change nothing, or a test could only repeat the code."""

import re

from twinhook.engine.suggestions import Suggestion

_GIVES_WORDS = re.compile(r"(?i)^(get_?)?(description|help|usage|display_?name)$|^__repr__$")
_SHORT_CUT = re.compile(
    rb"\(?(not [\w.]+|len\([\w.]+\) == 0|![\w.]+\.(length|size)|[\w.]+\.(length|size) ===? 0)\)?[:\s{]*"
    rb"(continue|return (\[\]|\{\}|[Ff]alse|[a-z]\w*s));?\s*\n"
)
"""It leaves early if there is nothing to go through. The code after it mostly gives the same."""
_NEW_OBJECT = re.compile(rb"(new )?[\w.]*\b[A-Z]\w*\(\)")
_FIXED_ANSWER = re.compile(rb"""[^\n]*\s*return (True|False|true|false|'[^'\n]*'|"[^"\n]*");?\s*\}?\s*""")
"""A whole function, with its head."""


def is_trivial(suggestion: Suggestion) -> bool:
    """Go by the code alone, so that a further test brings no new gap."""
    defect, data = suggestion.defect, suggestion.original.data
    if defect.kind == "condition" and defect.needs == ("true",) and _SHORT_CUT.match(data, defect.start):
        return True
    if defect.kind == "result" and _NEW_OBJECT.fullmatch(data, defect.start, defect.end):
        return True
    return _is_in_a_label(suggestion)


def _is_in_a_label(suggestion: Suggestion) -> bool:
    """Say whether its function only describes its object, in words or by a fixed answer."""
    function = suggestion.defect.function
    if function is None:
        return False
    if function.name != suggestion.defect.definition and function.last - function.first < 3:  # A short method.
        lines = suggestion.original.data.split(b"\n", function.last)[function.first - 1 : function.last]
        if _FIXED_ANSWER.fullmatch(b"\n".join(lines)):
            return True
    return _GIVES_WORDS.search(function.name) is not None
