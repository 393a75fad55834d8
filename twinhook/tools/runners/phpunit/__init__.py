"""PHPUnit."""

from twinhook.tools.spec import ToolSpec

TOOL = ToolSpec(
    "phpunit", ("phpunit",), f"{__name__}.adapter:Phpunit", language="php", project_caches=(".phpunit.cache",)
)
