"""Turborepo."""

from twinhook.tools.spec import ToolSpec

TOOL = ToolSpec(
    "turbo",
    ("turbo",),
    f"{__name__}.adapter:Turbo",
    is_task_runner=True,
    project_caches=(".turbo",),
    optional_paths=r"/turborepo(/|$)",
    quiet=(("TURBO_TELEMETRY_DISABLED", "1"), ("TURBO_NO_UPDATE_NOTIFIER", "1")),
    no_cached_results=(("TURBO_FORCE", "true"),),
    banner=r"\W*(Tasks|Cached|Time|Failed): |\W*ERROR +run failed|\S+#\S+: +(ERROR|command) ",
)
