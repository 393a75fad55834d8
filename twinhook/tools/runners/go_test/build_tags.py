"""Find the build tags under which a project runs its Go tests. Without them, go leaves some files out."""

import re
from collections.abc import Sequence

from twinhook.tools.ci import ci_code
from twinhook.tools.project import ProjectFiles, join, upwards

_CONSTRAINT = re.compile(r"^//go:build (.*)$", re.MULTILINE)
_GO_TEST = re.compile(r"(?:\bgo|\$[({]\w*GO\w*[)}]) test\b(.*)|\bgotestsum\b(.*)")
_TAGS = re.compile(r"""-tags[= ](?:["']([\w., ]+)["']|([\w.,]+))""")
_SET_BY_GO = re.compile(
    r"go1\.\d+|goexperiment\..*|ignore|cgo|gc|gccgo|race|unix|aix|android|darwin|dragonfly|\w+bsd|illumos|ios|js|linux"
    r"|plan9|solaris|wasip1|windows|zos|386|amd64|arm(64)?|loong64|mips\w*|ppc64(le)?|riscv64|s390x|wasm"
)
_RECIPES = ("Makefile", "GNUmakefile", "justfile", "Taskfile.yml")


def tags_for(folder: str, tests: Sequence[str], files: ProjectFiles) -> list[str]:
    """Give the fewest tags that one of the project's own commands has, and that take in these test files."""
    needed = {tag for test in tests for tag in _needed_by(files.text(test))}
    fitting = (tags for tags in _of_own_commands(folder, files) if needed.issubset(tags))
    return min(fitting, key=len, default=sorted(needed))


def _needed_by(source: str) -> list[str]:
    """Read the first way in which a file's constraint can hold."""
    constraint = _CONSTRAINT.search(source.partition("\npackage ")[0])
    first = re.sub(r"!\([^)]*\)", "", constraint[1]).partition("||")[0] if constraint else ""
    return [tag for tag in re.findall(r"(?<![!\w.])[\w.]+", first) if not _SET_BY_GO.fullmatch(tag)]


def _of_own_commands(folder: str, files: ProjectFiles) -> list[list[str]]:
    texts = [files.text(join(home, name)) for home in upwards(folder) for name in _RECIPES]
    texts.append(ci_code(files))
    calls = ("".join(found) for text in texts for found in _GO_TEST.findall(text.replace("\\\n", " ")))
    return [re.findall(r"[\w.]+", " ".join(map("".join, _TAGS.findall(call)))) for call in calls]
