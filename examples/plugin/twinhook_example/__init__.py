"""Declare import-linter. Every run of twinhook imports this module, so the adapter has one of its own."""

from twinhook.tools.spec import ToolSpec

TOOL = ToolSpec(
    name="import-linter",
    programs=("lint-imports",),
    adapter="twinhook_example.adapter:ImportLinter",
    project_caches=(".import_linter_cache",),
)
