"""Find the commit that a branch is compared with."""

import contextlib
import json
import os
import shlex
from pathlib import Path

from twinhook.errors import UsageError
from twinhook.git.history import History

_USUAL_DEFAULTS = ("origin/HEAD", "origin/main", "origin/master")
_TARGET_BRANCHES = (
    "GITHUB_BASE_REF",
    "CHANGE_TARGET",  # Jenkins
    "SYSTEM_PULLREQUEST_TARGETBRANCH",  # Azure
    "BITBUCKET_PR_DESTINATION_BRANCH",
    "BUILDKITE_PULL_REQUEST_BASE_BRANCH",
)
_SIGNS_OF_CI = ("CI", "JENKINS_URL", "TF_BUILD")
"""Azure and older versions of Jenkins do not set `CI`."""
_NO_BASE_IN_CI = (
    "This CI job names no target branch, and the clone has no default branch, so nothing can be judged. "
    "Fetch the base and name it, as in:  twinhook review origin/main"
)
_GITLAB = ("CI_MERGE_REQUEST_TARGET_BRANCH_SHA", "CI_MERGE_REQUEST_DIFF_BASE_SHA")
"""The first is set where the pipeline runs on the merged result, and the second in any merge request's."""


def default_base(history: History) -> str:
    """Name the target of the pull or merge request in CI, else the remote's default branch, else HEAD.

    In CI all work is committed, so a review since HEAD would pass anything. There it is refused.
    """
    if branch := next(filter(None, map(os.environ.get, _TARGET_BRANCHES)), None):
        return f"origin/{branch.removeprefix('refs/heads/')}"
    if commit := _of_merge_queue() or next(filter(None, map(os.environ.get, _GITLAB)), None):
        return commit
    if branch := os.environ.get("CI_DEFAULT_BRANCH"):  # GitLab's branch pipelines.
        return f"origin/{branch}"
    if default := next(filter(history.has, _USUAL_DEFAULTS), None):
        return default
    if any(value and value.lower() not in ("0", "false") for value in map(os.environ.get, _SIGNS_OF_CI)):
        raise UsageError(_NO_BASE_IN_CI)
    return "HEAD"


def fork_point(history: History, base: str, tip: str) -> str:
    """Give the commit at which `tip` left `base`. Where the clone lacks it, name the command that fetches it."""
    branch = base.removeprefix("origin/")
    is_missing_branch = branch != base and not history.has(base)
    try:
        commit = history.merge_base(base, tip)
        if not history.is_cut_off(commit, tip):
            return commit
    except UsageError:
        if not (history.is_shallow or is_missing_branch):
            raise
    fetch = ["git", "fetch", *(["--unshallow"] if history.is_shallow else []), "origin"]
    fetch += [f"+refs/heads/{branch}:refs/remotes/{base}"] if is_missing_branch else []
    if history.is_shallow:
        cause = f"This clone is shallow, and lacks the history since the branch left {base}."
        settings = "`fetch-depth: 0` on GitHub or `GIT_DEPTH: 0` on GitLab"
        raise UsageError(f"{cause} Check out with {settings}, or run:  {shlex.join(fetch)}")
    raise UsageError(f"Unknown revision `{base}`. Check the spelling, or run:  {shlex.join(fetch)}")


def _of_merge_queue() -> str | None:
    if os.environ.get("GITHUB_EVENT_NAME") == "merge_group":
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError):
            return str(json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())["merge_group"]["base_sha"])
    return None
