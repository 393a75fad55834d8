"""Turn the git hooks on and off, through a hook manager's own files where there is one, and say whether they run."""

import shlex
from collections.abc import Iterator
from pathlib import Path

from twinhook import paths
from twinhook.errors import UsageError
from twinhook.hooks import launcher
from twinhook.hooks.idle import IDS
from twinhook.hooks.managers.husky import Husky
from twinhook.hooks.managers.lefthook import Lefthook
from twinhook.hooks.managers.manager import HookManager
from twinhook.hooks.managers.pre_commit import PreCommitManager, Prek
from twinhook.hooks.scripts import HookScript
from twinhook.hooks.settings_files import SettingsFiles

_MANAGERS: tuple[type[HookManager], ...] = (Husky, Lefthook, PreCommitManager, Prek)


def install(root: Path) -> Iterator[str]:
    """Gives a sentence for each hook."""
    settings = SettingsFiles()
    managers = {stage: _manager(root, stage, settings) for stage in IDS}
    for stage, manager in managers.items():
        if manager is None:
            HookScript(root, stage).require_room()
        elif not manager.calls_twinhook():
            manager.add()
    launcher.write(root)
    settings.save()
    for stage, manager in managers.items():
        script = HookScript(root, stage)
        if manager is None:
            yield f"{stage}: {script.install()}"
            continue
        if not manager.is_active():
            manager.activate()
        if manager.is_active():
            script.uninstall()  # An earlier install's, which the manager would drop, or run as well.
        file = paths.relative(manager.file, root)
        done = f"added to {file}; commit that" if settings.is_changed(manager.file) else f"already in {file}"
        fault = _fault_under(manager)
        yield f"{stage}: {done}. " + (f"It does not run yet: {fault}." if fault else f"{manager.name} runs it.")


def uninstall(root: Path) -> Iterator[str]:
    settings = SettingsFiles()
    managers = [kind(root, stage, settings) for stage in IDS for kind in _MANAGERS]
    said: dict[str, list[str]] = {stage: [] for stage in IDS}
    for manager in managers:
        before, file = settings.text(manager.file), paths.relative(manager.file, root)
        if "twinhook" in before:
            manager.remove()
            if settings.text(manager.file) != before:
                said[manager.stage].append(f"removed from {file}.")
            if manager.is_used() and manager.calls_twinhook():
                said[manager.stage].append(f"{file} has an entry of your own for it; remove that by hand.")
    settings.save()
    for stage in IDS:
        sentences = filter(None, [HookScript(root, stage).uninstall(), *said[stage]])
        yield f"{stage}: {' '.join(sentences) or 'not installed.'}"


def runner_of(root: Path, stage: str) -> str | None:
    """Name what runs twinhook's hook at this stage, if anything does."""
    script, manager = HookScript(root, stage), _manager(root, stage, SettingsFiles())
    if manager and _fault_under(manager) is None:
        return manager.name
    return "git" if script.calls_twinhook() and not script.fault() else None


def trouble(root: Path, stage: str) -> str | None:
    """Say why a hook does not run, or will stop running, and what to do about it."""
    script, manager = HookScript(root, stage), _manager(root, stage, SettingsFiles())
    runner = runner_of(root, stage)
    if runner == "git" and manager and not manager.keeps_scripts:
        return f"{stage} will be gone at {manager.name}'s next sync; run `twinhook install`"
    if runner:
        return None
    fault = script.fault() if script.calls_twinhook() else _fault_under(manager) if manager else None
    return f"{stage} is not installed" + (f": {fault}" if fault else "; run `twinhook install`")


def _manager(root: Path, stage: str, settings: SettingsFiles) -> HookManager | None:
    """Where a project has the files of two, the one that git starts counts."""
    used = [manager for kind in _MANAGERS if (manager := kind(root, stage, settings)).is_used()]
    return next((manager for manager in used if manager.is_active()), used[0] if used else None)


def _fault_under(manager: HookManager) -> str | None:
    try:
        if not manager.calls_twinhook():
            file = paths.relative(manager.file, manager.root)
            return f"{file} lacks it or skips it; run `twinhook install`, and lift any `skip`"
    except UsageError as error:
        return str(error).rstrip(".")
    if not manager.is_active():
        return f"git does not start {manager.name}; run `{shlex.join(manager.sync)}`"
    if manager.needs_launcher() and not launcher.is_found(manager.root):
        return f"{manager.name} cannot find twinhook; run `twinhook install`"
    return None
