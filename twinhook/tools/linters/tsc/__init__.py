"""The TypeScript compiler."""

from twinhook.languages.accident import AccidentLine
from twinhook.tools.spec import ToolSpec

_UNPARSED = AccidentLine("error TS1", r".*error TS1(?!360)\d{3}:", "broken")

TOOL = ToolSpec("tsc", ("tsc", "tsgo", "vue-tsc"), f"{__name__}.adapter:Tsc", accident_lines=(_UNPARSED,))
