"""ESLint."""

from twinhook.languages.accident import AccidentLine
from twinhook.tools.spec import ToolSpec

_UNPARSED = AccidentLine("Parsing error: ", r".*\d.*\sParsing error: ", "broken")

TOOL = ToolSpec("eslint", ("eslint",), f"{__name__}.adapter:Eslint", accident_lines=(_UNPARSED,))
