"""Have a script that runs in a private copy note the state of its files, whenever it likes, as a tree of git."""

import os
import shlex
import shutil
from dataclasses import dataclass
from pathlib import Path

from twinhook.git.command import git, line

_AS_SAVED = b"* -text -filter -ident -working-tree-encoding\n"
_COMMITTER = {f"GIT_{role}_{key}": "twinhook" for role in ("AUTHOR", "COMMITTER") for key in ("NAME", "EMAIL")}
_NOTE = """\
# $1 is the script that calls, if one does. Any other arguments are a command line.
export TWINHOOK_NOTING=1
notes={notes}
top=$(cd "$(dirname "${{1:-.}}")" && pwd -P)
# The files may be a further copy, in a temporary folder.
case "$top/" in {root}/*) top={root} ;; esac
until [ "$top" = {root} ] || [ -e "$top"/{marker} ]; do
  [ "$top" = / ] && exit
  top=$(dirname "$top")
done
here=$(pwd -P)
shift
export GIT_DIR={root}/.git GIT_WORK_TREE="$top" GIT_INDEX_FILE="$notes/index.$$"
# By the time of the index git knows which files may have changed in the second in which it was written.
cp -p "$notes/index" "$GIT_INDEX_FILE"
tree=$(cd "$top" && {git} add --all && {git} write-tree) 2>/dev/null
rm -f "$GIT_INDEX_FILE"
printf '%s\\0' "$tree" "$top" "$here" "$#" "$@" >> "$notes/calls"
"""


@dataclass(frozen=True)
class CallNote:
    """The state of the files at one call of the control, and the words of that call."""

    tree: str
    top: str
    """The folder that the tree was taken from."""
    cwd: str
    words: tuple[str, ...]


class CallNotes:
    """Writes the program that takes a note, and reads the notes afterwards."""

    def __init__(self, copy: Path, marker: str) -> None:
        """`marker` is a file by which the top of a further copy of the project is known."""
        self._copy = copy = copy.resolve()
        self.folder = copy / ".git/twinhook-calls"
        self.folder.mkdir()
        self.script = self.folder / "note"
        places = {"notes": self.folder, "root": copy, "marker": marker, "git": shutil.which("git") or "git"}
        self.script.write_bytes(os.fsencode(_NOTE.format(**{k: shlex.quote(str(v)) for k, v in places.items()})))

    def commit_all(self) -> str:
        """Commit the copy's files byte for byte, since a script may restore them with git. Gives their tree."""
        (self._copy / ".git/info/attributes").write_bytes(_AS_SAVED)
        git(self._copy, "add", "--all", plain=True)
        git(self._copy, "add", "--renormalize", ".", plain=True)
        tree = line(git(self._copy, "write-tree", plain=True))
        options = ("--quiet", "--allow-empty", "--no-gpg-sign", "--message=The work tree")
        git(self._copy, "commit", *options, env=_COMMITTER, plain=True)
        shutil.copy2(self._copy / ".git/index", self.folder / "index")
        return tree

    def read(self) -> list[CallNote]:
        file = self.folder / "calls"
        fields = os.fsdecode(file.read_bytes()).split("\0")[:-1] if file.exists() else []
        notes = []
        while len(fields) >= 4 and fields[3].isdigit():
            end = 4 + int(fields[3])
            notes.append(CallNote(fields[0], fields[1], fields[2], tuple(fields[4:end])))
            del fields[:end]
        return [note for note in notes if note.tree]
