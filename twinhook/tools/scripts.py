"""The shell code that a control runs: its command, its scripts, its make recipes and its package scripts."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from twinhook.registry import commands
from twinhook.registry.model import Command, Control
from twinhook.tools.package_json import package_scripts

_SHELL_SCRIPT = re.compile(r"#!.*\b(ba|da|k|z)?sh\b")
_RULE = re.compile(r"([^\s#=:][^#=:]*)::?(?!=)([^;#]*)")
_LARGEST = 1 << 20


@dataclass(frozen=True)
class Script:
    """What one shell runs."""

    file: str
    lines: tuple[tuple[int, str], ...]
    """Numbered, and with continued lines joined."""
    pipefail: bool = False
    errexit: bool = False
    recipe: bool = False


def scripts(control: Control, root: Path) -> list[Script]:
    """Outermost first. Nothing is run, so a script whose name is computed is not found."""
    place, run = control.position, control.run
    found = []
    if isinstance(run, str):
        found.append(Script(place.file, tuple((place.line, text) for _, text in _lines(run)), pipefail=True))
    for _, argv in commands.located(run, control.cwd):
        shell = commands.arguments(argv, ("sh", "bash")) or ()
        if len(shell) > 1 and re.fullmatch("-[a-z]*c", shell[-2]):
            found.append(Script(place.file, ((place.line, shell[-1]),), "pipefail" in shell, "e" in shell[0]))
    pending: list[tuple[Command | None, str]] = [(run, control.cwd)]
    for command, cwd in pending:
        for script, folder in _started_by(command, cwd, root):
            if script not in found:
                found.append(script)
                pending += [(text.replace("$(MAKE)", "make").lstrip("@+-"), folder) for _, text in script.lines]
    return found


def _started_by(command: Command | None, cwd: str, root: Path) -> Iterator[tuple[Script, str]]:
    for file in dict.fromkeys(commands.mentions(command, cwd)):
        text = _read(root, file)
        if text and (file.endswith((".sh", ".bash")) or _SHELL_SCRIPT.match(text)):
            yield Script(file, _lines(text), errexit=bool(re.match(r"#!.* -\w*e", text))), cwd
    for folder, argv in commands.located(command, cwd):
        if (args := commands.arguments(argv, commands.MAKES)) is not None:
            home = commands.work_folder(folder, args)
            files = [commands.join(home, name) for name in commands.MAKEFILES]
            yield from ((recipe, home) for file in files for recipe in _recipes(file, _read(root, file), args))
        if (args := commands.arguments(argv, commands.PACKAGE_MANAGERS)) is not None:
            home = commands.work_folder(folder, args)
            yield from ((script, home) for script in _package_scripts(root, home, args))


def _recipes(file: str, text: str, args: tuple[str, ...]) -> Iterator[Script]:
    """Each recipe line of the targets in `args`, or of the first target, and of their prerequisites."""
    needs: dict[str, list[str]] = {}
    recipes: dict[str, list[tuple[int, str]]] = {}
    targets: list[str] = []
    for number, line in _lines(text, keep_tabs=True):
        if line.startswith("\t"):
            for target in targets:
                recipes.setdefault(target, []).append((number, line.strip()))
        elif rule := _RULE.match(line):
            targets = rule[1].split()
            needs |= {target: [*needs.get(target, ()), *rule[2].split()] for target in targets}
    wanted = [arg for arg in args if arg in needs] or [target for target in needs if target[0] != "."][:1]
    pipefail = bool(re.search(r"(?m)^(\.SHELLFLAGS|SHELL)\b.*pipefail", text))
    for target in wanted:
        wanted += [need for need in needs.get(target, ()) if need not in wanted]
        yield from (Script(file, (line,), pipefail, recipe=True) for line in recipes.get(target, ()))


def _package_scripts(root: Path, folder: str, args: tuple[str, ...]) -> Iterator[Script]:
    file = commands.join(folder, "package.json")
    text = _read(root, file)
    for name, script in package_scripts(root / folder).items() if text else ():
        if name in args or name.removeprefix("pre") in args or name.removeprefix("post") in args:
            at = max(text.find(f'"{name}"', max(text.find('"scripts"'), 0)), 0)
            yield Script(file, ((text.count("\n", 0, at) + 1, script),))


def _lines(text: str, keep_tabs: bool = False) -> tuple[tuple[int, str], ...]:
    found, number = [], 1
    for whole in re.findall(r"(?:\\\n|[^\n])*+\n", text + "\n"):
        line = re.sub(r"\s*\\\n\s*", " ", whole).rstrip()
        if line and not line.lstrip().startswith("#"):
            found.append((number, line if keep_tabs else line.lstrip()))
        number += whole.count("\n")
    return tuple(found)


def _read(root: Path, file: str) -> str:
    """Nothing for what is outside the project, missing, or too large to be a script."""
    try:
        path = root / file
        wanted = not file.startswith(("/", "..")) and path.is_file() and path.stat().st_size <= _LARGEST
        return path.read_text(encoding="utf-8-sig", errors="replace") if wanted else ""
    except (OSError, ValueError):
        return ""
