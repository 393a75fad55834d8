"""Which test program a file or a test belongs to, and what its tests are called there."""

import re
from pathlib import PurePosixPath

from twinhook.tools.project import ProjectFiles
from twinhook.verdict.test_id import TestId

DOC = "--doc"
_EXAMPLE = re.compile(r"(.+?\.(?:rs|md)) - .*\(line \d+\)")


def id_in(text: str, target: str) -> TestId:
    """Make a test's id. Its first name is the option that chooses its test program, or is empty."""
    if example := _EXAMPLE.match(text):
        return TestId(text, example[1], [DOC, text])
    return TestId(text, names=[target, *text.split("::")])


def running_target(is_unit: bool, root: PurePosixPath, program: str) -> str:
    """Give the option that chooses a test program, from the root file and the name that cargo announces."""
    if is_unit:
        return {"src/lib.rs": "--lib", "src/main.rs": "--bins"}.get(str(root), "")
    # The program's name has `_` where the target's has `-`.
    name = next((each for each in (root.stem, root.parent.name) if each.replace("-", "_") == program), program)
    return f"--test={name}"


def module_path(file: str) -> tuple[str, ...]:
    """Give the modules that the ids of a file's tests start with. The root of a crate has none."""
    names = PurePosixPath(file).with_suffix("").parts
    if "src" not in names:
        return ()
    inside = names[len(names) - names[::-1].index("src") :]
    is_root = inside in (("lib",), ("main",)) or inside[:1] == ("bin",)
    return () if is_root else tuple(name for name in inside if name != "mod")


def is_integration_module(file: str) -> bool:
    """Say whether a file outside `src` may be a module of a larger test program, whose name its ids then start with."""
    return "src" not in PurePosixPath(file).parts


def target_of(file: PurePosixPath, files: ProjectFiles) -> str:
    """Give the option that chooses the test program which a file is built into, or nothing if that is unclear."""
    manifest = files.nearest(str(file.parent), "Cargo.toml")
    if manifest is None:
        return ""
    crate = PurePosixPath(manifest).parent
    top, *rest = file.relative_to(crate).parts
    if top == "tests" and len(rest) == 1 and not re.search(r"autotests|\[\[test\]\]", files.text(manifest)):
        return f"--test={file.stem}"
    is_library = files.is_file(str(crate / "src/lib.rs")) and not files.is_file(str(crate / "src/main.rs"))
    return "--lib" if top == "src" and rest[:1] != ["bin"] and is_library else ""
