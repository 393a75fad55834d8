"""Twenty caught mutations of a real suite: by a plain loop, by twinhook, and by mutgate."""

import json
import shutil
import sys
import tarfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from benchmarks.harness import Lab, Row, medians, timed, write

PYTEST = ("python", "-m", "pytest", "-q", "tests")


def measure(lab: Lab, name: str) -> Iterator[Row]:
    suite = json.loads(Path(__file__).with_name("suites").joinpath(f"{name}.json").read_text())
    root, env = _unpack(lab, name, suite["version"]), suite["env"]
    edits = {f"m{number}": _edit(root, *swap) for number, swap in enumerate(suite["swaps"])}
    control = {"run": PYTEST, "env": env, "twin": {id: {"replace": edit} for id, edit in edits.items()}}
    lab.project(root.name, {"twinhook.yaml": json.dumps({"version": 1, "controls": {"tests": control}})})
    reports = []

    def plain() -> None:
        lab.run(root, *PYTEST, env=env)

    def twinhook() -> None:
        output = lab.run(root, lab.twinhook, "run", "--jobs", "2", "--json")
        reports.append(json.JSONDecoder().raw_decode(output)[0])

    def from_nothing() -> None:
        for folder in (root / ".git/twinhook", lab.folder / "cache"):
            shutil.rmtree(folder, ignore_errors=True)
        twinhook()

    plain()
    once, loop, first, later = medians(3, plain, lambda: _loop(lab, root, edits, env), from_nothing, twinhook)
    yield Row(f"{name}: one plain run", once)
    yield Row(f"{name}: the loop", loop, f"{loop / once:.1f} plain runs")
    yield Row(
        f"{name}: first `run --jobs 2`", first, f"{loop / first:.1f}x faster than the loop", "2x", loop >= 2 * first
    )
    yield Row(
        f"{name}: later `run --jobs 2`", later, f"{loop / later:.1f}x faster than the loop", "5x", loop >= 5 * later
    )
    yield Row(f"{name}: the same", later, f"{later / once:.1f} plain runs", "2.5", later <= 2.5 * once)
    peer = _mutgate(lab, root, edits, reports[-1]["twins"][0]["mutations"])
    ratios = f"{peer / first:.0f}x the first run, {peer / later:.0f}x a later one"
    yield Row(f"{name}: mutgate 0.1.1", peer, ratios, "slower than twinhook", peer > first)


def _unpack(lab: Lab, name: str, version: str) -> Path:
    lab.run(lab.folder, "pip", "download", "--quiet", "--no-deps", "--no-binary", name, f"{name}=={version}")
    with tarfile.open(lab.folder / f"{name}-{version}.tar.gz") as archive:
        archive.extractall(lab.folder, filter="data")
    return lab.folder / f"{name}-{version}"


def _edit(root: Path, file: str, line: int, column: int, old: str, new: str) -> dict[str, str]:
    text = (root / file).read_text(encoding="utf-8").splitlines(keepends=True)[line - 1]
    return {"file": file, "old": text, "new": text[:column] + new + text[column + len(old) :]}


def _loop(lab: Lab, root: Path, edits: dict[str, dict[str, str]], env: dict[str, str]) -> None:
    lab.run(root, *PYTEST, env=env)
    for edit in edits.values():
        path, backup = root / edit["file"], lab.folder / "backup"
        shutil.copy(path, backup)
        path.write_text(path.read_text(encoding="utf-8").replace(edit["old"], edit["new"]), encoding="utf-8")
        _forget_bytecode(path)
        lab.run(root, *PYTEST, "-x", "--tb=no", env=env, exit=1)
        shutil.copy(backup, path)
        _forget_bytecode(path)


def _forget_bytecode(source: Path) -> None:
    for cached in source.parent.glob(f"__pycache__/{source.stem}.*"):
        cached.unlink()


def _mutgate(lab: Lab, root: Path, edits: dict[str, dict[str, str]], caught: list[dict[str, Any]]) -> float:
    """It is told the test that must fire, and that any other may."""
    declared = [{"name": m["id"], **edits[m["id"]], "fires": (m["by"][0].partition("[")[0],)} for m in caught]
    mutations = f"MUTATIONS = [Mutation(**each, may_fire=('test',)) for each in {declared!r}]"
    write(root, {"mutations.py": f"from mutgate import Mutation\nTESTS = ['tests']\n{mutations}\n"})
    said = []
    seconds = timed(lambda: said.append(lab.run(root, "mutgate", "run", "mutations.py", exit=None)))
    if not all(id in said[0] for id in edits):
        sys.exit(f"mutgate did not judge every mutation:\n{said[0]}")
    return seconds
