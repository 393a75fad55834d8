"""The build files of small Maven, Gradle and CMake projects, which download nothing."""

import subprocess

from project import CHECKOUT, require, require_files

REPOSITORY = "/usr/share/maven-repo"
PLUGINS = {"resources": "3.3.0", "compiler": "3.10.1", "surefire": "2.22.3"}
CMAKE = """
    cmake_minimum_required(VERSION 3.21)
    project(shop CXX)
    find_package(GTest REQUIRED)
    file(GLOB SOURCES src/*.cpp tests/*.cpp)
    add_executable(shop_test ${SOURCES})
    target_link_libraries(shop_test GTest::gtest_main)
    enable_testing()
    include(GoogleTest)
    gtest_discover_tests(shop_test)
"""
JARS = [f"junit-jupiter-{name}.jar" for name in ("api", "engine", "params")]
JARS += [f"junit-platform-{name}.jar" for name in ("commons", "engine", "launcher")]
JARS += ["opentest4j.jar", "apiguardian-api.jar"]
GRADLE = """
    plugins { id "java" }
    dependencies {
        testImplementation fileTree("/usr/share/java").matching { include JARS }
    }
    test { useJUnitPlatform(); jvmArgs "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC" }
"""
# Kotlin's plug-in would have to be downloaded, so this calls the compiler that Gradle has for its own scripts.
KOTLIN = """
    def library = fileTree("${gradle.gradleHomeDir}/lib")
    dependencies { testImplementation library.matching { include "kotlin-stdlib*" } }
    def classes = layout.buildDirectory.dir("kotlin").get().asFile
    def compileKotlin = tasks.register("compileKotlin", JavaExec) {
        inputs.dir "src"
        outputs.dir classes
        classpath = library.matching { include "kotlin*", "annotations*" }
        mainClass = "org.jetbrains.kotlin.cli.jvm.K2JVMCompiler"
        jvmArgs "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"
        args "-no-stdlib", "-no-reflect", "-cp", configurations.testCompileClasspath.asPath, "-d", classes, "src"
        doFirst { classes.deleteDir() }
    }
    sourceSets.test.output.classesDirs.from(files(classes).builtBy(compileKotlin))
"""


def _coordinates(group, artifact, version):
    return f"<groupId>{group}</groupId><artifactId>{artifact}</artifactId><version>{version}</version>"


def pom(name="shop", needs=(), modules=()):
    libraries = [("org.junit.jupiter", "junit-jupiter-engine", "debian"), *(("shop", each, 1) for each in needs)]
    plugins = (("org.apache.maven.plugins", f"maven-{each}-plugin", version) for each, version in PLUGINS.items())
    return "\n".join(
        [
            f"<project><modelVersion>4.0.0</modelVersion>{_coordinates('shop', name, 1)}",
            f"<packaging>{'pom' if modules else 'jar'}</packaging>",
            f"<modules>{''.join(f'<module>{each}</module>' for each in modules)}</modules>",
            "<properties><maven.compiler.source>11</maven.compiler.source>",
            "<maven.compiler.target>11</maven.compiler.target></properties>",
            f"<dependencies>{''.join(f'<dependency>{_coordinates(*each)}</dependency>' for each in libraries)}",
            f"</dependencies><build><plugins>{''.join(f'<plugin>{_coordinates(*each)}</plugin>' for each in plugins)}",
            "</plugins></build></project>",
        ]
    )


def with_maven(project):
    """Debian's Surefire waits ten seconds for each process that it starts, so it is told to start none."""
    require("mvn", "javac")
    require_files(*(f"{REPOSITORY}/org/apache/maven/plugins/maven-{name}-plugin/{at}" for name, at in PLUGINS.items()))
    subprocess.run(["cp", "-rs", REPOSITORY, project.outside / "m2"], check=True)
    settings = f"-o -B -DforkCount=0 -Dmaven.repo.local={project.outside / 'm2'}\n"
    project.write({".mvn/maven.config": settings, ".mvn/jvm.config": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC\n"})


def with_googletest(project):
    require("ctest", "g++")
    require_files("/usr/include/gtest/gtest.h")
    project.write({"CMakeLists.txt": CMAKE})


def with_gradle(project, module=".", more=""):
    require_files(CHECKOUT / ".tools/bin/gradle", *(f"/usr/share/java/{jar}" for jar in JARS))
    project.env["GRADLE_USER_HOME"] = str(CHECKOUT / ".tools/gradle")
    project.write(
        {
            "settings.gradle": "rootProject.name = 'shop'\n" + (f"include '{module}'\n" if module != "." else ""),
            "gradle.properties": "org.gradle.jvmargs=-Xmx512m -XX:TieredStopAtLevel=1 -XX:+UseSerialGC\n",
            f"{module}/build.gradle": GRADLE.replace("JARS", str(JARS)[1:-1]) + more,
        }
    )
