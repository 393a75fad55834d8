"""Read the arguments of a stopped call out of its process, through /proc."""

import errno
import os
import re
import stat

_LONGEST_PATH = 4096
_MOST_LINKS = 40
_CURRENT_FOLDER = -100
_INT = 0xFFFFFFFF
"""An argument has 64 bits, and a descriptor only the lower 32."""
_OWN_PROC = re.compile(r"^/proc/(thread-)?self(?=/)|^/dev(?=/fd/)")


class HiddenMemory(Exception):
    """The process hides its memory, as a program that holds keys does."""


class Caller:
    """The thread that made a call. Each method raises `OSError` where the kernel would refuse the argument too."""

    def __init__(self, thread: int) -> None:
        self.thread = thread
        self.proc = f"/proc/{thread}"

    def read(self, address: int, size: int) -> bytes:
        """Read its memory. The result is shorter if the memory ends sooner."""
        try:
            memory = os.open(f"{self.proc}/mem", os.O_RDONLY)
        except PermissionError:
            raise HiddenMemory from None
        try:
            return os.pread(memory, size, address & ((1 << 63) - 1))
        finally:
            os.close(memory)

    def text(self, address: int) -> str:
        return os.fsdecode(self.read(address, _LONGEST_PATH).partition(b"\0")[0])

    def command_line(self) -> str:
        """Give the program's name and its arguments. Only the spaces between them stay, so none passes for several."""
        with open(f"{self.proc}/cmdline", "rb") as file:
            program, *arguments = os.fsdecode(file.read()).split("\0")
        return " ".join([os.path.basename(program), *(word.replace(" ", "_") for word in arguments)])

    def open_file(self, descriptor: int) -> str:
        """Give the path behind a descriptor. That of a pipe or a socket is a name such as `socket:[123]`."""
        try:
            return os.readlink(self._descriptor(descriptor))
        except PermissionError:
            raise HiddenMemory from None

    def protocol(self, descriptor: int) -> str:
        """Name the protocol of a socket, such as `TCP` or `UDPv6`."""
        return os.getxattr(self._descriptor(descriptor), "system.sockprotoname").rstrip(b"\0").decode()

    def reachable(self, path: str, descriptor: int | None = None) -> str:
        """Spell one of its paths so that twinhook reaches the same file by it."""
        if path.startswith("/"):
            return f"{self.proc}/root{_OWN_PROC.sub(self.proc, path)}"
        return f"{self._descriptor(descriptor)}/{path}"

    def resolve(self, path: str, descriptor: int | None = None, follow: bool = False) -> tuple[str, bool]:
        """Give the real path that a call would act on, and whether something is there."""
        spelled = self.reachable(path, descriptor)
        for _ in range(_MOST_LINKS):
            folder, _, name = spelled.rstrip("/").rpartition("/")
            if name in (".", "..") or folder == self.proc:
                return real_path(spelled), True
            real = os.path.join(real_path(folder), name)
            try:
                mode = os.lstat(f"{folder}/{name}").st_mode
            except FileNotFoundError:
                return real, False
            if not (stat.S_ISLNK(mode) and (follow or spelled.endswith("/"))):
                return real, True
            target = os.readlink(f"{folder}/{name}")
            if real.startswith("/proc/") and is_nameless(target):
                return real, True
            spelled = self.reachable(target) if target.startswith("/") else f"{folder}/{target}"
        raise OSError(errno.ELOOP, "too many links")

    def _descriptor(self, number: int | None) -> str:
        if number is None or number & _INT == _CURRENT_FOLDER & _INT:
            return f"{self.proc}/cwd"
        return f"{self.proc}/fd/{number & _INT}"


def is_nameless(open_file: str) -> bool:
    """Say whether a descriptor leads to no file on a disk: to a pipe, a socket, memory, or a deleted file."""
    return not open_file.startswith("/") or open_file.endswith(" (deleted)")


def real_path(spelled: str) -> str:
    """Let the kernel resolve a path, which is exact and several times quicker than `realpath`."""
    handle = os.open(spelled, os.O_PATH)
    try:
        return os.readlink(f"/proc/self/fd/{handle}")
    finally:
        os.close(handle)
