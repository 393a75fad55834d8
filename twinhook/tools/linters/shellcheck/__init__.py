"""ShellCheck."""

from twinhook.languages.accident import AccidentLine
from twinhook.tools.spec import ToolSpec

_UNPARSED = AccidentLine("SC107", r"(?!.*disable=).*\bSC107[23]\b", "broken")

TOOL = ToolSpec("shellcheck", ("shellcheck",), f"{__name__}.adapter:Shellcheck", accident_lines=(_UNPARSED,))
