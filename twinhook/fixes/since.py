"""The twins that a branch affects, for `run --since`."""

from twinhook.fixes.earlier import registry_at
from twinhook.fixes.triggers import affected
from twinhook.git.history import History
from twinhook.registry.model import Registry


def affected_since(registry: Registry, rev: str) -> set[str]:
    """From where HEAD left `rev`, with uncommitted work, by the same rule as the hook."""
    history = History(registry.root)
    base = history.merge_base(rev, "HEAD")
    changed = history.unlike_work_tree(base)
    return {control.id for control in affected(registry, registry_at(registry.root, base, registry, changed), changed)}
