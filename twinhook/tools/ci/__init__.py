"""Read what a project's CI runs. One module a service."""

from twinhook.tools.ci.github import github_steps
from twinhook.tools.ci.gitlab import gitlab_steps
from twinhook.tools.ci.step import CiStep
from twinhook.tools.project import ProjectFiles


def ci_steps(files: ProjectFiles) -> list[CiStep]:
    """Raises `RegistryError` for a CI file that is not YAML."""
    return [*github_steps(files), *gitlab_steps(files)]
