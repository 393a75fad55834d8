"""Prove that a project's checks can fail. The names of `twinhook.api` are also offered here."""

__version__ = "0.1.0"

TYPE_CHECKING = False
if TYPE_CHECKING:
    from twinhook.api import *  # noqa: F403
else:

    def __getattr__(name: str) -> object:
        """Import the API only when it is used, because a hook with nothing to do must not pay for the engine."""
        functions = ("load", "run", "dry_run", "status", "check", "coverage", "mine", "suggest", "review_branch")
        if name[0].isupper() or name in (*functions, "audit_project", "__all__"):
            import twinhook.api

            return getattr(twinhook.api, name)
        raise AttributeError(f"module 'twinhook' has no attribute {name!r}")
