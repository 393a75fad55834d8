"""A public project's own tests, unpacked from its release, and the small edits that they catch."""

import json
import shutil
import sys
import tarfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Self

from benchmarks.harness import Lab, write

FOLDER = Path(__file__).with_name("suites")
Edit = dict[str, str]


@dataclass(frozen=True)
class PublicSuite:
    name: str
    runner: str
    origin: Literal["pypi", "npm", "debian"]
    package: str
    run: list[str]
    stop: list[str]
    """The options that make the runner stop at the first failure."""
    swaps: list[tuple[str, int, int, str, str]]
    """File, line, column, and the text before and after."""
    env: dict[str, str] = field(default_factory=dict)
    needs: list[str] = field(default_factory=list)
    """Packages from npm."""
    files: dict[str, str] = field(default_factory=dict)
    """Settings that the release leaves out."""
    source: str | None = None
    """The folder that a mutation tester is given. Without one, the suite is not audited."""
    test_file: str | None = None
    """The one to change between two runs."""

    @classmethod
    def named(cls, name: str) -> Self:
        return cls(name, **json.loads((FOLDER / f"{name}.json").read_text()))

    def unpack(self, lab: Lab) -> Path:
        downloads, root = lab.folder / f"{self.name}-download", lab.folder / self.name
        downloads.mkdir()
        shutil.move(self._download(lab, downloads), root)
        write(root, self.files)
        if self.needs:
            lab.run(root, "npm", "install", "--silent", *self.needs)
        return root

    def edits(self, root: Path) -> dict[str, Edit]:
        return {f"m{number}": _edit(root, *swap) for number, swap in enumerate(self.swaps)}

    def _download(self, lab: Lab, into: Path) -> Path:
        """Give the folder of the unpacked project."""
        if self.origin == "debian":
            lab.run(into, "apt-get", "download", self.package)
            lab.run(into, "dpkg", "--extract", next(into.glob("*.deb")), ".")
            return next(path.parent for name in ("go.mod", "Cargo.toml") for path in into.rglob(name))
        if self.origin == "npm":
            lab.run(into, "npm", "pack", "--silent", self.package)
        else:
            lab.run(into, "pip", "download", "--quiet", "--no-deps", "--no-binary", self.name, self.package)
        with tarfile.open(next(into.iterdir())) as archive:
            # An npm package also holds its builds, and the tests use only the source.
            wanted = [each for each in archive if self.origin == "pypi" or each.name.startswith("package/src/")]
            archive.extractall(into, wanted, filter="data")
        return next(path for path in into.iterdir() if path.is_dir())


def _edit(root: Path, file: str, line: int, column: int, old: str, new: str) -> Edit:
    text = (root / file).read_text(encoding="utf-8").splitlines(keepends=True)[line - 1]
    if not text.startswith(old, column):
        sys.exit(f"{file}:{line} does not hold `{old}`. This is not the release that the swaps were made for.")
    return {"file": file, "old": text, "new": text[:column] + new + text[column + len(old) :]}
