"""unittest, and Django's test runner."""

from twinhook.tools.spec import ToolSpec

TOOL = ToolSpec(
    "unittest",
    ("unittest", "django-admin", "django"),
    f"{__name__}.adapter:Unittest",
    language="python",
    always_prepared=True,
)
