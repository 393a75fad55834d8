"""Sign a manifest's artifact digest with an SSH key, and verify that. `ssh-keygen -Y` does both."""

import subprocess
import tempfile
from pathlib import Path

from twinhook.errors import UsageError

NAMESPACE = "twinhook"


class BadSignature(Exception):
    """The signature does not vouch for the manifest."""


def beside(manifest: Path) -> Path:
    return manifest.with_name(f"{manifest.name}.sig")


def sign(digest: str, key: Path) -> str:
    # Through a file, which leaves standard input free for a passphrase.
    with tempfile.TemporaryDirectory(prefix="twinhook-") as folder:
        message = Path(folder, "digest")
        message.write_text(digest)
        done = _ssh_keygen("sign", "-n", NAMESPACE, "-f", key, message)
        if done.returncode:
            raise UsageError(f"Cannot sign with {key}: {_said(done)}. Name a private SSH key, or one in ssh-agent.")
        return beside(message).read_text("utf-8")


def signer(digest: str, signature: Path, allowed: Path, identity: str | None) -> str:
    """Who of the `allowed` signers signed this digest."""
    if not signature.is_file():
        raise BadSignature(f"There is no signature, {signature}. Ask for one made with --sign.")
    with tempfile.TemporaryDirectory(prefix="twinhook-") as folder:
        mark, signers = (_as_ssh_reads(file, Path(folder, name)) for file, name in ((signature, "s"), (allowed, "a")))
        files = ("-s", mark, "-f", signers)
        found = _ssh_keygen("find-principals", *files)
        if found.returncode:
            reason = _said(found).replace(str(signers), str(allowed))
            raise BadSignature(f"{signature} is not by a key in {allowed}: {reason}.")
        names = [identity] if identity is not None else found.stdout.splitlines()
        for name in names:
            if not _ssh_keygen("verify", "-n", NAMESPACE, "-I", name, *files, input=digest).returncode:
                return name
    raise BadSignature(f"{signature} is not a signature of this manifest by {' or '.join(names)}.")


def _as_ssh_reads(file: Path, copy: Path) -> Path:
    """ssh-keygen refuses a BOM and CRLF, which a checkout or an editor may have added."""
    try:
        with file.open(encoding="utf-8-sig", errors="replace") as stream:
            copy.write_text(stream.read(1 << 24), encoding="utf-8")
    except OSError as error:
        raise UsageError(f"Cannot read {file}: {error.strerror}.") from error
    return copy


def _ssh_keygen(*words: str | Path, input: str | None = None) -> subprocess.CompletedProcess[str]:
    try:
        return subprocess.run(["ssh-keygen", "-Y", *words], input=input, capture_output=True, errors="replace")
    except FileNotFoundError as error:
        raise UsageError("Signatures need ssh-keygen. Install OpenSSH 8.2 or later, and put it on PATH.") from error


def _said(done: subprocess.CompletedProcess[str]) -> str:
    return " ".join(done.stderr.replace("@", " ").split()).rstrip(".")[-400:]
