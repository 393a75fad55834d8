"""Twenty caught mutations of a public suite: by a plain loop, and by twinhook."""

import json
import shutil
from collections.abc import Iterator
from pathlib import Path

from benchmarks.harness import Lab, Row, medians
from benchmarks.public_suite import Edit, PublicSuite

_COMPILED = ("go-test", "cargo-test")
_RUNS = ("first run", "later run", "after a change to one test file")


def measure(lab: Lab, name: str) -> Iterator[Row]:
    suite = PublicSuite.named(name)
    root = suite.unpack(lab)
    edits = suite.edits(root)
    control = {"run": suite.run, "env": suite.env, "twin": {id: {"replace": edit} for id, edit in edits.items()}}
    harmless = {name: {"create": {"file": name, "content": ""}} for name in ("one.txt", "two.txt")}
    registries = {"twinhook.yaml": control, "first-builds.yaml": control | {"twin": harmless}}
    lab.project(
        root.name, {file: json.dumps({"version": 1, "controls": {"tests": c}}) for file, c in registries.items()}
    )

    def plain() -> None:
        lab.run(root, *suite.run, env=suite.env)

    def loop() -> None:
        _loop(lab, root, suite, edits)

    def later() -> None:
        lab.run(root, lab.twinhook, "run", "--jobs", lab.jobs)

    def forget() -> None:
        shutil.rmtree(lab.folder / "cache", ignore_errors=True)
        if suite.runner in _COMPILED:  # The loop has its first build already, so the copies get theirs.
            lab.run(root, lab.twinhook, "run", "--jobs", lab.jobs, "--registry", "first-builds.yaml", exit=1)
        shutil.rmtree(root / ".git/twinhook", ignore_errors=True)

    def changed() -> None:
        assert suite.test_file
        with (root / suite.test_file).open("a") as file:
            file.write("\n")
        later()

    plain()
    (once,) = medians(3, plain)
    yield Row(f"{name} ({suite.runner}): one plain run", once)
    # Go keeps each mutant's build, so a later run is compared with a loop that has had the same chance.
    # For the same reason, a second round would have no first run.
    rounds, loops = (1, [loop, loop]) if suite.runner == "go-test" else (lab.rounds, [loop])
    times = medians(rounds, *loops, forget, later, later, *([changed] if suite.test_file else []))
    by_loop, by_twinhook = times[: len(loops)], times[len(loops) + 1 :]
    for label, seconds in zip(("the loop", "the loop again"), by_loop, strict=False):
        yield Row(f"{name}: {label}", seconds, f"{seconds / once:.1f} plain runs")
    for label, seconds in zip(_RUNS, by_twinhook, strict=False):
        ratio = by_loop[0 if label == _RUNS[0] else -1] / seconds
        yield Row(f"{name}: {label}", seconds, f"{ratio:.1f}x as fast as the loop; {seconds / once:.1f} plain runs")


def _loop(lab: Lab, root: Path, suite: PublicSuite, edits: dict[str, Edit]) -> None:
    lab.run(root, *suite.run, env=suite.env)
    red = 101 if suite.runner == "cargo-test" else 1
    for edit in edits.values():
        path, backup = root / edit["file"], lab.folder / "backup"
        shutil.copy(path, backup)
        path.write_text(path.read_text(encoding="utf-8").replace(edit["old"], edit["new"]), encoding="utf-8")
        _forget_bytecode(path)
        lab.run(root, *suite.run, *suite.stop, env=suite.env, exit=red)
        shutil.copy(backup, path)
        _forget_bytecode(path)


def _forget_bytecode(source: Path) -> None:
    for cached in source.parent.glob(f"__pycache__/{source.stem}.*"):
        cached.unlink()
