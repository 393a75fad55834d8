"""Find the twins that a branch affects, for `run --since`."""

from twinhook.git.history import History
from twinhook.registry.model import Registry
from twinhook.review.affected import affected
from twinhook.review.base_registry import registry_at


def affected_since(registry: Registry, rev: str) -> set[str]:
    """Look at all work from where HEAD left `rev`, with uncommitted work, by the same rule as the hook."""
    history = History(registry.root)
    base = history.merge_base(rev, "HEAD")
    changed = history.unlike_work_tree(base)
    return {control.id for control in affected(registry, registry_at(registry.root, base, registry, changed), changed)}
