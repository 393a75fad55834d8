"""Gradle."""

from twinhook.tools.spec import Cache, ToolSpec

TOOL = ToolSpec(
    "gradle",
    ("gradle", "gradlew"),
    f"{__name__}.adapter:Gradle",
    language="java",
    caches=(
        Cache(("$GRADLE_USER_HOME", "$HOME/.gradle"), ("java",), ("gradle.properties", "init.gradle", "init.d")),
        Cache(("$XDG_DATA_HOME/kotlin",)),
    ),
    project_caches=(".gradle", ".kotlin"),
    download_variables=("GRADLE_USER_HOME",),
    fetches=r"java .*(GradleDaemon|GradleWrapperMain|gradle-wrapper\.jar) ",
    banner="BUILD FAIL|FAILURE: Build failed",
)
