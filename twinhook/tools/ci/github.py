"""The steps of GitHub Actions workflows."""

import re
from collections.abc import Iterator
from typing import Any

from twinhook.tools.ci.step import CiStep, ci_document, mapping_at, variables
from twinhook.tools.project import ProjectFiles, join

_WORKFLOWS = ".github/workflows/*.{yml,yaml}"
_MATRIX_VALUE = re.compile(r"\$\{\{\s*matrix\.([\w-]+)\s*\}\}")


def github_steps(files: ProjectFiles) -> Iterator[CiStep]:
    for file in files.glob([_WORKFLOWS]):
        workflow = ci_document(files, file)
        for name, job in mapping_at(workflow, "jobs").items():
            yield from _steps_of(name, mapping_at(job), workflow)


def _steps_of(name: str, job: dict[str, Any], workflow: dict[str, Any]) -> Iterator[CiStep]:
    defaults = mapping_at(workflow, "defaults", "run") | mapping_at(job, "defaults", "run")
    for written in job["steps"] if isinstance(job.get("steps"), list) else ():
        step = defaults | mapping_at(written)
        if not isinstance(step.get("run"), str) or not re.match(r"(ba)?sh\b", str(step.get("shell", "bash"))):
            continue
        env = variables(mapping_at(workflow, "env"), mapping_at(job, "env"), mapping_at(step, "env"))
        folder = join(".", str(step.get("working-directory", ".")))
        for code in _for_each_value(step["run"], mapping_at(job, "strategy", "matrix")):
            # An expression is no shell syntax. As a variable it parses, and still shows that only CI knows the value.
            yield CiStep(name, str(step.get("name", "")), re.sub(r"\$\{\{.*?\}\}", "${CI_ONLY}", code), folder, env)


def _for_each_value(code: str, matrix: dict[str, Any]) -> list[str]:
    """Fill in a matrix of one dimension, as in `make ${{ matrix.task }}`."""
    keys = set(_MATRIX_VALUE.findall(code))
    values = matrix.get(keys.pop()) if len(keys) == 1 else None
    if not isinstance(values, list) or not all(isinstance(value, str) for value in values):
        return [code]
    return [_MATRIX_VALUE.sub(value.replace("\\", r"\\"), code) for value in values]
