"""Pick the checks out of all that a project's CI runs."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace

from twinhook import tools
from twinhook.commands.check_names import is_check_name, mutation_word, says_it_changes_things
from twinhook.commands.check_scripts import is_check_script, only_judges
from twinhook.commands.identity import program_name
from twinhook.commands.resolve import resolve
from twinhook.languages.shell.calls import ShellCall, calls, spelled
from twinhook.mutations.draft import trespass
from twinhook.registry.model import Control
from twinhook.tools.ci import ci_steps
from twinhook.tools.ci.step import CiStep
from twinhook.tools.programs import is_checker, is_never_a_check, only_looks
from twinhook.tools.project import ProjectFiles, Task, join
from twinhook.tools.wrappers import ASSIGNMENT, unwrap

_VARIABLE = re.compile(r"\$\{?([A-Za-z_]\w*)")
_EVERYWHERE = ("PWD", "HOME", "PATH")
_OF_THE_MACHINE = re.compile(r"(?i)token|secret|passw|credential|_key$|color|cache|proxy|^(pip|uv|git|docker|ci)(_|$)")
"""Names of variables that are secret, or that set up the CI machine and not the check."""


@dataclass(frozen=True)
class CiCheck(Task):
    """Its name is `JOB/LABEL`, and its folder the one that it runs in."""

    run: str = ""
    env: tuple[tuple[str, str], ...] = ()

    @property
    def label(self) -> str:
        return self.name.rpartition("/")[2]


def ci_checks(files: ProjectFiles) -> list[CiCheck]:
    """List the checks that can run outside CI too, each once."""
    found: dict[tuple[str, str], CiCheck] = {}
    for step in ci_steps(files):
        for check in _checks_of(step, files):
            is_here = not trespass(check.folder) and (files.root / check.folder).is_dir()
            if is_here and not _needs_ci(check):
                found.setdefault((check.run, check.folder), check)
    numbered, seen = [], Counter[str]()
    for check in found.values():
        seen[check.name] += 1
        numbered.append(replace(check, name=f"{check.name}-{seen[check.name]}") if seen[check.name] > 1 else check)
    return numbered


def _checks_of(step: CiStep, files: ProjectFiles) -> Iterator[CiCheck]:
    env = {name: value for name, value in step.env if _is_portable(name, value)}
    if _is_written_out(step):
        yield CiCheck(tools.CI, _name(step, step.title or "step"), step.folder, step.code.strip(), tuple(env.items()))
        return
    folder = step.folder
    for call in calls(step.code):
        words = unwrap(call.words)[1]
        if words[:1] == ("cd",) and words[1:]:
            folder = join(folder, words[-1])
        elif words[:1] == ("export",):
            pairs = (word.partition("=")[::2] for word in words[1:] if ASSIGNMENT.match(word))
            env |= {name: value for name, value in pairs if _is_portable(name, value)}
        elif words and _stands_alone(call) and (label := _label(call, step, folder, files)):
            yield CiCheck(tools.CI, _name(step, label), folder, spelled(call.words), tuple(env.items()))


def _is_written_out(step: CiStep) -> bool:
    """Say whether the step's own shell code is the check, as `! grep -r TODO src` is."""
    programs = [words for call in calls(step.code) if (words := unwrap(call.words)[1])]
    if not all(map(only_looks, programs)):
        return False
    tests = any(re.search(r"grep|^(test|diff|cmp|\[+)$", words[0]) for words in programs)
    return only_judges(step.code) or (tests and (is_check_name(step.title) or step.code.lstrip().startswith("!")))


def _stands_alone(call: ShellCall) -> bool:
    """Say whether a call means the same when it is taken out of its step."""
    return not call.substituted and "xargs" not in call.words


def _label(call: ShellCall, step: CiStep, folder: str, files: ProjectFiles) -> str | None:
    """Name a call, if it is a check."""
    words = unwrap(call.words)[1]
    if is_never_a_check(words) or only_looks(words):
        return None
    resolved = resolve(Control("", call.words, cwd=folder), files)
    tool = tools.tool_of(words)
    if tool and tool.name in tools.TASK_RUNNERS:
        asked = [word for word in words[1:] if any(task.name == word for task in resolved.tasks)]
        if any(map(says_it_changes_things, asked)):
            return None
        starts_a_check = any(inner.tool and inner.tool.name in tools.RUNNERS for inner in resolved.calls)
        return "-".join([words[0], *asked]) if starts_a_check or any(map(is_check_name, asked)) else None
    if tool:
        return tool.name
    script = next((path for path in resolved.executed if files.is_file(path)), None)
    if script and not is_checker(words):
        name = posixpath.basename(script)
        if mutation_word(name) or says_it_changes_things(name):
            return None
        named = any(map(is_check_name, (name, step.title, *words[1:3]))) or is_check_script(script, files)
        return posixpath.splitext(name)[0] if named else None
    if is_checker(words) or any(map(is_check_name, program_name(words))):
        return "-".join(word for word in program_name(words) if not (files.root / folder / word).is_dir()) or words[0]
    return None


def _name(step: CiStep, label: str) -> str:
    return "/".join(re.sub(r"[^\w.-]+", "-", part).strip("-").lower() for part in (step.job, label))


def _is_portable(name: str, value: str) -> bool:
    return not ("$" in value or value.startswith(("/", "~")) or "://" in value or _OF_THE_MACHINE.search(name))


def _needs_ci(check: CiCheck) -> bool:
    """Say whether a command uses a variable that only the CI job has."""
    own = re.findall(r"\b(?:for|read(?: -\w+)*) (\w+)|(\w+)=", check.run)
    known = {*_EVERYWHERE, *dict(check.env), *(name for pair in own for name in pair)}
    return not known.issuperset(_VARIABLE.findall(re.sub(r"'[^']*'", "", check.run)))
