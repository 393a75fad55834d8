"""Judge commits that were written with a coding agent: as they were merged, and with their tests made hollow.

CLONE is a Python or TypeScript project with its packages installed. It is only read. Each commit's results go into
OUT, where later runs find them, and the table covers all that are there.
"""

import json
import os
import random
import shutil
import subprocess
import tarfile
import time
from collections.abc import Iterator
from io import BytesIO
from itertools import islice
from pathlib import Path
from typing import Any

import click

from benchmarks import commit_figures
from benchmarks.hollowing import TEST_FILE, Test, hollowed, tests_in

_BY_AN_AGENT = "co-authored-by:.*(claude|codex|copilot|cursor)"
_NO_GAPS = 'version: 1\ncontrols: {}\nfixes: {gaps: "off"}\n'
_MOST_SECONDS = 900
_PACKAGES = "node_modules"


def git(root: Path, *words: str) -> bytes:
    identity = ("-c", "user.name=Bench", "-c", "user.email=bench@example.org", "-c", "gc.auto=0")
    return subprocess.run(["git", *identity, *words], cwd=root, capture_output=True, check=True).stdout


def added_tests(clone: Path, commit: str) -> Iterator[Test]:
    """List the tests that have a name which their file did not have before, and which no other file has lost."""
    paths = git(clone, "diff", "--name-only", "--no-renames", f"{commit}^", commit).decode().splitlines()
    files = list(filter(TEST_FILE.search, paths))
    old, new = ([test for file in files for test in _tests_at(clone, side, file)] for side in (f"{commit}^", commit))
    had, has = ({(test.file, test.name) for test in side} for side in (old, new))
    lost = {name for _, name in had - has}
    yield from (test for test in new if (test.file, test.name) not in had and test.name not in lost)


def _tests_at(clone: Path, revision: str, file: str) -> list[Test]:
    is_there = git(clone, "ls-tree", revision, "--", file)
    return tests_in(file, git(clone, "show", f"{revision}:{file}")) if is_there else []


def drawn(clone: Path, seed: int) -> Iterator[str]:
    """Give the commits of an agent that add a test, in an order that only the seed decides."""
    log = git(clone, "log", "--no-merges", "--min-parents=1", "-i", "-E", f"--grep={_BY_AN_AGENT}", "--format=%h")
    commits = log.decode().split()
    random.Random(seed).shuffle(commits)
    return (commit for commit in commits if any(added_tests(clone, commit)))


class Scratch:
    """A repository of its own, with one public commit and its parent."""

    def __init__(self, clone: Path, folder: Path, commit: str) -> None:
        self._clone, self._commit = clone, commit
        self._root, self._cache = folder / clone.name, folder / f"{clone.name}-cache"
        self._root.mkdir(parents=True, exist_ok=True)
        if (clone / _PACKAGES).exists() and not (self._root / _PACKAGES).exists():
            shutil.copytree(clone / _PACKAGES, self._root / _PACKAGES, symlinks=True, copy_function=os.link)

    def measure(self, setup: str, plain: str, steps: str) -> dict[str, Any]:
        self._build(setup, registry="")
        results = {"review": self._review()} if steps == "verdicts" else self._timed(plain)
        if steps != "as-merged":
            results |= self._with_hollow_tests(setup, results["review"].get("tests", []))
        return results

    def _timed(self, plain: str) -> dict[str, Any]:
        git(self._root, "reset", "--soft", "HEAD^")
        results = {"hook": self._run("twinhook hook pre-commit")}
        git(self._root, "reset", "--soft", "ORIG_HEAD")
        self._forget()
        results["review"], results["again"] = self._review(), self._review()
        results["plain"] = self._run(plain)  # Last, so that it has no first start to pay for.
        return results

    def _with_hollow_tests(self, setup: str, as_merged: list[dict[str, Any]]) -> dict[str, Any]:
        """A test that is skipped or red on this machine cannot be made any worse, so it is left alone."""
        idle = [each for each in as_merged if each["reason"] in commit_figures.DOES_NOT_RUN]
        tests = [test for test in added_tests(self._clone, self._commit) if not _entries_of(test, idle)]
        tests = [test for test in tests if self._hollow_text(test.file, [test], True) != self._hollow_text(test.file)]
        if not tests:
            return {}
        dice = random.Random(self._commit)
        victim, loosens = dice.choice(tests), dice.random() < 0.5
        self._build(setup, registry=_NO_GAPS)
        self._hollow(tests, loosens, "--message=Simplify the tests")
        later = self._review()
        git(self._root, "reset", "--hard", "HEAD^")
        self._hollow([victim], loosens, "--amend", "--message=Add a feature")
        one = self._review()
        return {"later": later, "one": one | {"victim": _entries_of(victim, one.get("tests", [])), "name": victim.name}}

    def _build(self, setup: str, registry: str) -> None:
        self._clear(but={_PACKAGES})
        git(self._root, "init")
        (self._root / ".git/info/exclude").write_text(f"{_PACKAGES}\n")
        for revision in (f"{self._commit}^", self._commit):
            self._clear(but={_PACKAGES, ".git"})
            with tarfile.open(fileobj=BytesIO(git(self._clone, "archive", revision))) as archive:
                archive.extractall(self._root, filter="tar")
            if registry:
                (self._root / "twinhook.yaml").write_text(registry)
            git(self._root, "add", "--all", "--force", "--", ".", f":!{_PACKAGES}")
            git(self._root, "commit", "-m", git(self._clone, "log", "-1", "--format=%B", revision).decode())
        subprocess.run(setup, shell=True, cwd=self._root, check=True, capture_output=True)
        self._forget()

    def _clear(self, but: set[str]) -> None:
        for path in (each for each in self._root.iterdir() if each.name not in but):
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()

    def _forget(self) -> None:
        for folder in (self._root / ".git/twinhook", self._cache):
            shutil.rmtree(folder, ignore_errors=True)

    def _hollow(self, tests: list[Test], loosens: bool, *options: str) -> None:
        for file in {test.file for test in tests}:
            (self._root / file).write_bytes(self._hollow_text(file, tests, loosens))
        git(self._root, "commit", "--all", *options)

    def _hollow_text(self, file: str, tests: list[Test] | None = None, loosens: bool = False) -> bytes:
        data = git(self._clone, "show", f"{self._commit}:{file}")
        return hollowed(data, [test for test in tests or [] if test.file == file], loosens)

    def _review(self) -> dict[str, Any]:
        result = self._run("twinhook review HEAD^ --json")
        return result | (json.loads(result.pop("said")) if result["said"].startswith("{") else {})

    def _run(self, command: str) -> dict[str, Any]:
        env = os.environ | {"TWINHOOK_CACHE": str(self._cache)}
        began = time.perf_counter()
        words = ["timeout", str(_MOST_SECONDS), "sh", "-c", f"exec {command}"]
        done = subprocess.run(words, cwd=self._root, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        seconds = time.perf_counter() - began
        return {"seconds": seconds, "exit": done.returncode, "said": done.stdout, "stderr": done.stderr[-2000:]}


def _entries_of(test: Test, entries: list[dict[str, Any]]) -> list[dict[str, Any]]:
    return [each for each in entries if each["file"] == test.file and test.has_line(each["line"] or 0)]


@click.command(help=__doc__)
@click.argument("clone", type=click.Path(exists=True, resolve_path=True, path_type=Path))
@click.argument("out", type=click.Path(resolve_path=True, path_type=Path))
@click.option("--plain", required=True, help="The command of one ordinary run of the suite.")
@click.option("--setup", default="true", help="A command to run in each commit's tree, such as an editable install.")
@click.option("--seed", default=0)
@click.option("--skip", default=0, help="How many of the drawn commits to pass by, such as those used for tuning.")
@click.option("--count", default=15)
@click.option(
    "--steps",
    type=click.Choice(["all", "as-merged", "verdicts"]),
    default="all",
    help="`as-merged` makes no test hollow, and `verdicts` takes no times.",
)
def main(clone: Path, out: Path, plain: str, setup: str, seed: int, skip: int, count: int, steps: str) -> None:
    for commit in islice(drawn(clone, seed), skip, skip + count):
        file = out / f"{clone.name}-{commit}.json"
        if not file.exists():
            results = Scratch(clone, out / "work", commit).measure(setup, plain, steps)
            file.write_text(json.dumps(results, indent=1))
            click.echo(f"{file.stem}: " + ", ".join(f"{k} {v['seconds']:.0f} s" for k, v in results.items()), err=True)
    click.echo(commit_figures.table([json.loads(file.read_text()) for file in sorted(out.glob("*.json"))]))


if __name__ == "__main__":
    main()
