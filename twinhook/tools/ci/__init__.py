"""Read what a project's CI runs. One module a service."""

import functools

from twinhook.errors import RegistryError
from twinhook.tools.ci.github import github_steps
from twinhook.tools.ci.gitlab import gitlab_steps
from twinhook.tools.ci.step import CiStep
from twinhook.tools.project import ProjectFiles


def ci_steps(files: ProjectFiles) -> list[CiStep]:
    """Raises `RegistryError` for a CI file that is not YAML."""
    return [*github_steps(files), *gitlab_steps(files)]


@functools.lru_cache(maxsize=1)
def ci_code(files: ProjectFiles) -> str:
    """Give all the shell code that CI runs. The CI service will say what is wrong with a file that is not YAML."""
    try:
        return "\n".join(step.code for step in ci_steps(files))
    except RegistryError:
        return ""
