"""The TypeScript compiler. It has no report format, but the codes in its messages are the same in every language."""

import re
from collections.abc import Mapping
from dataclasses import replace

from twinhook.tools.linter import Linter
from twinhook.tools.node import programs_on_path, script_calls
from twinhook.tools.project import ProjectFiles, UsualCommand
from twinhook.tools.ready_defect import ready
from twinhook.tools.tool import TypeChecker
from twinhook.tools.wrappers.npm.adapter import Package, packages_upwards

_DIAGNOSTIC = re.compile(r"(?:(?P<file>\S.*?)(?:\(\d+,\d+\):|:\d+:\d+ -) )?error TS(?P<code>\d+): (?P<message>.*)")
_SYNTAX = (range(1000, 2000), range(17000, 18000))
_TYPE_ERRORS_AMONG_SYNTAX = (1360, 1345, 1205, 1484, 1361, 1362)
"""A failed `satisfies`, a test of `void`, and a type that is imported, exported or used as if it were a value."""
_MISSING_MODULE = (2307, 2688, 2792, 2882)
_MISSING_NAME = (2304, 2305, 2614, 2724, 2554)
"""Code that uses a name or an argument which does not exist."""
_NO_INPUTS = 18003
_DEFECTS = {
    "TS2322": "void ((size: number): string => size);",
    "TS7006": "void ((size) => size);",
    "TS18048": "void ((text?: string): number => text.length);",
    "TS2532": "void ((texts: string[]): number => texts[0].length);",
    "TS6133": "void ((): void => {\n  const unused = 1;\n});",
    "TS7030": "void ((size: number) => {\n  if (size > 0) {\n    return size;\n  }\n});",
    "TS2339": "void ((size: number): unknown => size.missing);",
    "TS2345": "void ((text: string): number => Math.abs(text));",
}
"""After the first come those of noImplicitAny, strictNullChecks, and other settings that are off by default."""


class Tsc(Linter, TypeChecker):
    """Reads the compiler's diagnostics as findings."""

    name = "tsc"
    settings = ("tsconfig.json", "tsconfig.base.json")
    defects = ready((".ts", ".tsx", ".mts", ".cts"), _DEFECTS)

    @classmethod
    def type_check_command(
        cls, folder: str, test: str, files: ProjectFiles, env: Mapping[str, str]
    ) -> UsualCommand | None:
        if not test.endswith((".ts", ".tsx", ".mts", ".cts")):
            return None
        path, package = programs_on_path(folder, files, env), Package.nearest(files, folder)
        for call in script_calls(cls, package, ("test", "type", "check", "lint")):
            return UsualCommand(call, path)
        is_installed = any(package.uses("typescript") for package in packages_upwards(files, folder))
        return (
            UsualCommand(("tsc", "--noEmit"), path) if is_installed and files.nearest(folder, "tsconfig.json") else None
        )

    def hear(self, line: str) -> str:
        found = _DIAGNOSTIC.match(line) if "error TS" in line else None
        if found is None:
            return line
        file, code = found["file"] or "", int(found["code"])
        if code == _NO_INPUTS:
            self.nothing_checked = True
            return line
        of_options = not file or file.endswith(".json")
        of_syntax = any(code in codes for codes in _SYNTAX) and code not in _TYPE_ERRORS_AMONG_SYNTAX
        finding = self.finding(file, f"TS{code}", found["message"], of_options or of_syntax or code in _MISSING_MODULE)
        self.problems.append(replace(finding, raises=("ImportError",)) if code in _MISSING_NAME else finding)
        return line
