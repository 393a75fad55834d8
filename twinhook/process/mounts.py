"""The file system that a sandbox sees, as arguments for bubblewrap. What is not named here is not there."""

import glob
import os
from collections.abc import Iterable
from pathlib import Path

_SYSTEM = ("/usr", "/bin", "/sbin", "/lib*", "/opt", "/nix/store", "/sys/devices/system/cpu")
_OF_ETC = (
    *("alternatives", "ld.so.*", "passwd", "group", "nsswitch.conf", "hosts", "services", "protocols"),
    *("localtime", "timezone", "locale.alias", "os-release", "debian_version", "mime.types", "terminfo", "fonts"),
    *("ssl/certs", "ssl/openssl.cnf", "pki/ca-trust", "crypto-policies", "python3*", "perl", "java*"),
)
_MOST_LINKS = 40


class Mounts:
    """A deeper path overrides the ones around it, in whatever order they are given."""

    def __init__(self) -> None:
        self._kinds: dict[Path, str] = {}
        self._links: dict[Path, str] = {}

    @classmethod
    def of_system(cls) -> "Mounts":
        patterns = (*_SYSTEM, *(f"/etc/{name}" for name in _OF_ETC))
        return cls().readable(Path(found) for pattern in patterns for found in glob.glob(pattern))

    def readable(self, paths: Iterable[Path]) -> "Mounts":
        return self._with("--ro-bind", filter(os.path.exists, paths))

    def writable(self, paths: Iterable[Path]) -> "Mounts":
        return self._with("--bind", paths)

    def emptied(self, paths: Iterable[Path]) -> "Mounts":
        """In memory, and gone when the command ends."""
        return self._with("--tmpfs", (path for path in paths if path != path.parent))

    def arguments(self) -> list[str]:
        words = []
        for path in sorted(self._kinds, key=lambda path: path.parts):
            kind = self._kinds[path]
            if kind == "--tmpfs":
                words += [kind, str(path)]
            elif kind != self._kind_around(path):
                words += [kind, str(path), str(path)]
        for place, target in self._links.items():
            if self._kind_around(place) in (None, "--tmpfs"):
                words += ["--symlink", target, str(place)]
        return words

    def _kind_around(self, path: Path) -> str | None:
        return next((self._kinds[up] for up in path.parents if up in self._kinds), None)

    def _with(self, kind: str, paths: Iterable[Path]) -> "Mounts":
        more = Mounts()
        more._kinds, more._links = dict(self._kinds), dict(self._links)
        for path in paths:
            more._kinds[more._followed(path)] = kind
        return more

    def _followed(self, path: Path, depth: int = 0) -> Path:
        """The real path. The links on the way are noted, so that the path works inside as it is spelled."""
        real = Path("/")
        for part in path.absolute().parts[1:]:
            real = real.parent if part == ".." else real / part
            if depth < _MOST_LINKS and os.path.islink(real):
                target = self._links[real] = os.readlink(real)
                real = self._followed(real.parent / target, depth + 1)
        return real
