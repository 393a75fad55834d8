"""Maven, with Surefire and Failsafe."""

from twinhook.tools.spec import Cache, ToolSpec

TOOL = ToolSpec(
    "maven",
    ("mvn", "mvnw"),
    f"{__name__}.adapter:Maven",
    language="java",
    caches=(Cache(("$HOME/.m2",), ("mvn",), ("settings.xml", "settings-security.xml", "toolchains.xml")),),
    fetches=r"java .*(classworlds\.launcher\.Launcher|MavenWrapperMain) ",
    banner=r"\[INFO\] BUILD FAIL",
)
