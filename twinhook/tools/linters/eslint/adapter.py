"""ESLint, through a formatter that reports and then calls the user's."""

from dataclasses import replace
from pathlib import Path

from twinhook.tools.events import events
from twinhook.tools.launch import Launch
from twinhook.tools.linter import Linter
from twinhook.tools.node import CONFIG_ENDINGS, preload
from twinhook.tools.reading import Reading
from twinhook.tools.ready_defect import ready

_ERROR = 2
_DEFECTS = {
    "no-unused-vars": "const twinUnused = 1;",
    "no-undef": "void (() => twinUndefined);",
    "eqeqeq": "void ((a, b) => a == b);",
    "no-debugger": "void (() => {\n  debugger;\n});",
    "no-console": "void (() => console.log(1));",
    "no-var": "void (() => {\n  var size = 1;\n  return size;\n});",
    "prefer-const": "void (() => {\n  let size = 1;\n  return size;\n});",
    "no-eval": "void ((text) => eval(text));",
    "no-empty": "void ((size) => {\n  if (size) {}\n});",
    "no-dupe-keys": "void {size: 1, size: 2};",
    "no-unreachable": "void ((size) => {\n  return size;\n  size();\n});",
    "no-self-compare": "void ((size) => size === size);",
}
_TYPED_DEFECTS = {
    "no-explicit-any": "void ((value: any): unknown => value);",
    "no-floating-promises": "void ((): void => {\n  Promise.resolve(1);\n});",
    "no-non-null-assertion": "void ((text?: string): number => text!.length);",
}
"""Of typescript-eslint. A rule is known by its last part, since a plugin may offer it under its own name."""
_TYPED = (".ts", ".tsx", ".mts", ".cts")


class Eslint(Linter):
    """Reads ESLint's messages as findings."""

    name = "eslint"
    settings = (
        *("package.json", ".eslintignore", ".eslintrc", ".eslintrc.yml", ".eslintrc.yaml"),
        *(f"{stem}.{ending}" for stem in ("eslint.config", ".eslintrc") for ending in CONFIG_ENDINGS),
    )
    defects = (*ready(_TYPED, _TYPED_DEFECTS), *ready((".js", ".jsx", ".mjs", ".cjs", *_TYPED), _DEFECTS))

    def __init__(self, launch: Launch) -> None:
        super().__init__(launch)
        self._report = launch.scratch / "eslint.jsonl"
        preload(launch, Path(__file__).with_name("twinhook_eslint.cjs"), {"report": str(self._report)})

    def read(self, exit: int | None) -> Reading | None:
        runs = list(events(self._report))
        self.nothing_checked = not any(run["files"] for run in runs)
        for run in runs:
            messages = [(file["filePath"], message) for file in run["files"] for message in file["messages"]]
            red = any(message["severity"] == _ERROR for _, message in messages)
            for file, message in messages:
                text = message["message"]
                unloadable = message.get("fatal", False) or text.startswith("Definition for rule")
                problem = self.finding(file, message["ruleId"] or "eslint", text, unloadable)
                if message["severity"] == _ERROR or run["tooManyWarnings"]:
                    self.problems.append(problem)
                elif not red:  # Kept so that the baseline's warnings are known, but not what made anything red.
                    self.problems.append(replace(problem, certain=False))
        return super().read(exit) if runs else None
