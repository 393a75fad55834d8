"""Tell the defects whose survival is no news, or little: they change nothing, or a test could only repeat the code."""

import re
from itertools import takewhile

from twinhook.engine.suggestions import Suggestion
from twinhook.languages.defect import FEARED
from twinhook.languages.syntax import ancestors, text, walk

_GIVES_WORDS = re.compile(r"(?i)^(get_?)?(description|help|usage|display_?name)$|^(__repr__|__hash__|hashCode)$")
_IS_EMPTY = rb"(not |!)[\w.?]*([^su\W]s|\.length|\.size)|(len\([\w.]+\)|[\w.]+\.(length|size)) (===? 0|< [12])"
_LEAVES = rb"\)?[:\s{]*(continue|break|return( \[\]| \{\}| None| null| undefined| [Ff]alse| [a-z]\w*)?);?\s*\n"
_SHORT_CUT = re.compile(rb"\(?(%s)%s" % (_IS_EMPTY, _LEAVES))
"""It leaves early if there is nothing to go through. The code after it mostly gives the same."""
_HAS_ITS_TYPE = (
    rb"isinstance\([^(),]+, \(?((dict|list|tuple|set|str|bytes|int|float|bool),? ?)+\)?\)"
    rb"|(Array\.isArray|Number\.isFinite)\([\w.?]+\)|typeof [\w.?]+ ===? .\w+."
)
_IS_MISSING = (
    rb"(not |!)([\w.?]+(\.(exists|is_dir|is_file|strip|trim)\(\))?|%s)" % _HAS_ITS_TYPE
    + rb"|[\w.?]+ (is None|===? (null|undefined))|typeof [\w.?]+ !==? .\w+."
)
_IF_MISSING = re.compile(rb"\(?(%s)( (or|\|\|) (%s))*%s" % (_IS_MISSING, _IS_MISSING, _LEAVES))
_IF_OF_ITS_TYPE = re.compile(rb"(%s)( (and|&&) (%s))*" % (_HAS_ITS_TYPE, _HAS_ITS_TYPE))
_IF_PRESENT = re.compile(rb"hasattr\(.*|[\w.?]+(\.(exists|is_dir|is_file)\(\)| is not None| !==? (null|undefined))")
_IS_A_FLAG = re.compile(
    rb"[ !._]((is|has|can|may|should)[_A-Z]\w*|ok|\w*(?i:ed|valid|success|active|token))( or | \|\| |\Z)"
)
_ONLY_SKIPS = re.compile(rb"[^\n]*[:\s{]*continue\b|hasattr|[\w.]+\.exists\(\):")
_NO_VALUE = re.compile(rb"null|undefined|None")
_BEFORE_FALLBACK = re.compile(rb"(\|\||\?\?| or) \Z")
_BEFORE_LABEL = re.compile(rb"(?i)(label|title|hint|placeholder|display_?text)[\"']?\s*[:=]\s*\Z")
_SHOWS_PROGRESS = re.compile(rb"(?i)(await )?[\w.?]*(progress|spinner)[\w.?]*\(")
_NEW_OBJECT = re.compile(rb"(new )?[\w.]*\b[A-Z]\w*\(\)")
_FIXED_ANSWER = re.compile(rb"""[^\n]*\s*return (True|False|true|false|'[^'\n]*'|"[^"\n]*");?\s*\}?\s*""")
"""A whole function, with its head."""
_STRING = re.compile(rb"""'[^'\n]*'|"[^"\n]*\"""")
_ONLY_LITERALS = re.compile(rb"[^\n]*\s*return (\w+:|[\s()\[\]{},:;])*")
"""The same, once its strings are taken out."""
_ASSIGNMENTS = ("assignment", "variable_declarator")
_CALCULATES = re.compile(r"len|int|float|str|round|sum|min|max|Number|String|(Math|time|Date|performance)\.\w+")
_LOGS = re.compile(r"(?i)(^|[._])(log|logger|logging)\.\w+\Z|^console\.debug\Z")
"""What a program prints may be its very result, so that is no logging here."""
_LONGEST_LABEL = 20
"""In lines."""


def is_trivial(suggestion: Suggestion) -> bool:
    """Go by the code alone, so that a further test brings no new gap."""
    defect, data = suggestion.defect, suggestion.original.data
    code, before = suggestion.code, data[max(defect.start - 40, 0) : defect.start]
    if defect.kind == "condition" and defect.needs == ("true",) and _SHORT_CUT.match(data, defect.start):
        return True
    if defect.kind == "condition" and is_precaution(suggestion) and _ONLY_SKIPS.match(data, defect.start):
        return True
    if defect.kind == "condition" and defect.needs == ("false",) and _IF_OF_ITS_TYPE.fullmatch(code):
        return True
    if defect.kind == "filter" and code.strip() == b".filter(Boolean)":  # A precaution against empty values.
        return True
    if defect.kind == "result" and _NEW_OBJECT.fullmatch(code):
        return True
    if defect.kind in ("dropped", "await") and _SHOWS_PROGRESS.match(code):
        return True
    is_fallback = code == b"0" and _BEFORE_FALLBACK.search(before)
    if defect.kind == "constant" and (is_fallback or _BEFORE_LABEL.search(before)):
        return True
    return _is_in_a_label(suggestion) or _is_only_logged(suggestion)


def is_precaution(suggestion: Suggestion) -> bool:
    """Say whether a defect only shows when something is missing or of another type, which often nobody expects."""
    defect, data = suggestion.defect, suggestion.original.data
    if defect.kind == "result":
        return _NO_VALUE.fullmatch(suggestion.code) is not None
    is_one_of_several = defect.kind == "operator" and suggestion.code in (b"or", b"||")
    if is_one_of_several or (defect.kind == "condition" and defect.needs == ("true",)):
        whole = defect.mark or defect
        return bool(_IF_MISSING.match(data, whole.start)) and not _IS_A_FLAG.search(data, whole.start, whole.end)
    return defect.kind == "condition" and _IF_PRESENT.fullmatch(suggestion.code) is not None


def _is_only_logged(suggestion: Suggestion) -> bool:
    """Say whether it lies in the plain calculation of a variable that nothing but logging reads."""
    suggester, node, body = suggestion.suggester, suggestion.node, suggestion.body
    if not (suggester and node and body):
        return False
    around = takewhile(lambda each: each.type not in (*suggester.functions, *suggester.blocks), ancestors(node))
    assignment = next((each for each in around if each.type in _ASSIGNMENTS), None)
    name = suggester.name_of(assignment) if assignment else ""
    calls = filter(None, map(suggester.called, walk(assignment)))
    if not (assignment and name.isidentifier() and all(map(_CALCULATES.fullmatch, calls))):
        return False
    function = suggester.root.descendant_for_byte_range(*body.span)
    uses = [
        each for each in walk(function) if not each.child_count and text(each) == name and each.parent != assignment
    ]
    return bool(uses) and all(any(map(_LOGS.search, map(suggester.called, ancestors(use)))) for use in uses)


def _is_in_a_label(suggestion: Suggestion) -> bool:
    """Say whether its function only describes its object, in words or by a fixed answer."""
    function = suggestion.defect.function
    if function is None:
        return False
    if _GIVES_WORDS.search(function.name):
        return True
    is_method = function.name != suggestion.defect.definition
    if not is_method or function.last - function.first > _LONGEST_LABEL or suggestion.kind in FEARED:
        return False
    method = b"\n".join(suggestion.original.data.split(b"\n", function.last)[function.first - 1 : function.last])
    is_prose = any(b" " in each for each in _STRING.findall(method))
    return bool(_FIXED_ANSWER.fullmatch(method) or (is_prose and _ONLY_LITERALS.fullmatch(_STRING.sub(b"", method))))
