"""The TypeScript compiler. It has no report format, but the codes in its messages are the same in every language."""

import re
from collections.abc import Sequence

from twinhook.tools.linter import Linter

_DIAGNOSTIC = re.compile(r"(?:(?P<file>\S.*?)(?:\(\d+,\d+\):|:\d+:\d+ -) )?error TS(?P<code>\d+): (?P<message>.*)")
_SYNTAX = (range(1000, 2000), range(17000, 18000))
_MISSING_MODULE = (2307, 2688, 2792, 2882)
_NO_INPUTS = 18003


class Tsc(Linter):
    name = "tsc"

    @classmethod
    def recognises(cls, words: Sequence[str]) -> bool:
        return words[0] in ("tsc", "tsgo", "vue-tsc")

    def hear(self, line: str) -> str:
        if "error TS" in line and (found := _DIAGNOSTIC.match(line)):
            file, code = found["file"] or "", int(found["code"])
            of_options = not file or file.endswith(".json")
            unloadable = of_options or code in _MISSING_MODULE or any(code in codes for codes in _SYNTAX)
            if code == _NO_INPUTS:
                self.nothing_checked = True
            else:
                self.problems.append(self.finding(file, f"TS{code}", found["message"], unloadable))
        return line
