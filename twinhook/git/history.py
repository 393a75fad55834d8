"""Revisions, as users write them. GitPython is slow to import, so the hooks stay away from this module."""

from pathlib import Path

from twinhook.errors import UsageError
from twinhook.git import trees, worktree
from twinhook.git.command import git, names
from twinhook.git.message import Message

try:
    from git import GitCommandError, Repo
    from git.exc import GitError
except ImportError as error:  # GitPython looks for git as it loads.
    raise UsageError("Cannot run git. Install git, and put it on PATH.") from error

_DEEPEN = "This clone is shallow: run `git fetch --unshallow`, or check out with `fetch-depth: 0`."


class History:
    """Resolves the revisions of one repository, with a message for each that it cannot."""

    def __init__(self, root: Path) -> None:
        self.root = root
        try:
            self.repo = Repo(root, expand_vars=False)
        except GitError as error:
            raise UsageError(f"{root} is not a git repository. This command reads its history.") from error

    @property
    def is_shallow(self) -> bool:
        return Path(self.repo.common_dir, "shallow").exists()

    def is_cut_off(self, base: str, tip: str) -> bool:
        """Say whether a shallow clone lacks some of the commits that lead from `base` to `tip`."""
        if not self.is_shallow:
            return False
        edges = set(Path(self.repo.common_dir, "shallow").read_text("utf-8").split())
        return not edges.isdisjoint(self.repo.git.rev_list(self.commit(tip), f"^{base}", "--").split())

    def has(self, revision: str) -> bool:
        try:
            self.commit(revision)
        except UsageError:
            return False
        return True

    def commit(self, revision: str) -> str:
        """Its full id."""
        return self._peeled(revision, "commit")

    def tree(self, revision: str) -> str:
        return self._peeled(revision, "tree")

    def parent(self, commit: str) -> str:
        """The first parent; for a first commit, the empty tree."""
        header = self.repo.git.cat_file("commit", commit).partition("\n\n")[0].splitlines()
        parent = next((row.removeprefix("parent ") for row in header if row.startswith("parent ")), None)
        if parent is None:
            return trees.empty(self.root)
        try:
            self.repo.git.cat_file("-e", parent)
        except GitCommandError:
            raise UsageError(f"The parent of {commit[:10]} is missing. {_DEEPEN}") from None
        return str(parent)

    def merge_base(self, one: str, other: str) -> str:
        try:
            return str(self.repo.git.merge_base(self.commit(one), self.commit(other)))
        except GitCommandError:
            advice = _DEEPEN if self.is_shallow else "Name a revision of the same history."
            raise UsageError(f"{one} and {other} have no common ancestor. {advice}") from None

    def span(self, revision: str) -> tuple[str, str]:
        """Before and after, for `REV`, `A..B` or `A...B`. As in `git log`, a range starts where B left A."""
        start, dots, end = revision.partition("..")
        if not dots:
            commit = self.commit(revision)
            return self.parent(commit), commit
        end = end.removeprefix(".") or "HEAD"
        return self.merge_base(start or "HEAD", end), self.commit(end)

    def messages(self, tip: str, known: str | None, since: int | None = None) -> dict[str, Message]:
        """Read the commits that lead to `tip` and not to `known`, oldest first and without merges.

        `since` leaves out those that were committed before this Unix time.
        """
        limits = [*([f"--max-age={since}"] if since else []), tip, *([f"^{known}"] if known else [])]
        options = ("-z", "--reverse", "--topo-order", "--no-merges", "--encoding=UTF-8", "--format=%H %B")
        listed = git(self.root, "log", *options, *limits, "--", plain=True).decode(errors="replace")
        rows = (row.partition(" ") for row in listed.split("\0")[:-1])
        return {commit: Message(text) for commit, _, text in rows}

    def unlike_work_tree(self, commit: str) -> set[str]:
        """The paths that differ from it now, untracked files included."""
        tracked = git(self.root, "diff-index", "--cached", "--name-only", "-z", commit, "--")
        return {*names(tracked), *worktree.unlike_index(self.root)}

    def _peeled(self, revision: str, kind: str) -> str:
        verify = ("--quiet", "--verify")
        try:
            if revision.startswith("-"):  # git would take it for an option, and `--end-of-options` needs git 2.30.
                raise ValueError(revision)
            # In two steps, because a suffix would become part of the text of `:/text`.
            found = self.repo.git.rev_parse(*verify, revision) if revision.startswith(":/") else revision
            return str(self.repo.git.rev_parse(*verify, f"{found}^{{{kind}}}"))
        except (GitCommandError, ValueError):
            raise UsageError(f"Unknown revision `{revision}`. {self._hint()}") from None

    def _hint(self) -> str:
        return _DEEPEN if self.is_shallow else "Check the spelling with `git log`, or fetch it."
