"""make."""

from twinhook.languages.accident import AccidentLine
from twinhook.tools.spec import ToolSpec

_PREFIX = r"g?make(\[\d+\])?: "

TOOL = ToolSpec(
    "make",
    ("make", "gmake"),
    f"{__name__}.adapter:Make",
    is_task_runner=True,
    accident_lines=(
        AccidentLine("No such file", _PREFIX + r".*: No such file or directory$", "crash"),
        AccidentLine("Segmentation fault", _PREFIX + r".*\] Segmentation fault", "crash"),
        # The word before the exit code is "Error" only in English.
        AccidentLine("***", _PREFIX + r"\*\*\* .*\] \S+ 1(2[679]|[3-5]\d)$", "crash"),
        AccidentLine("***", _PREFIX + r"\*\*\* No |\S+:\d+: \*\*\* missing separator", "broken"),
    ),
    banner=_PREFIX,
)
