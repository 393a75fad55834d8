"""The jobs of a GitLab pipeline, with its local includes, `extends` and `!reference`."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from twinhook.tools.ci.step import CiStep, Tagged, ci_document, mapping_at, variables
from twinhook.tools.project import ProjectFiles

_PIPELINE = ".gitlab-ci.yml"
_DEEPEST = 10
_MOST_ITEMS = 1000
"""Of one script. Aliases can make a short file stand for millions."""


def gitlab_steps(files: ProjectFiles) -> Iterator[CiStep]:
    """Give one step for each job, because all the lines of a job run in one shell."""
    pipeline = _pipeline(files)
    for name in pipeline:
        job = _extended(pipeline, name)
        if name.startswith(".") or "script" not in job:
            continue
        before = job.get("before_script", mapping_at(pipeline, "default").get("before_script"))
        items = islice(_items([before, job["script"]], pipeline, _DEEPEST), _MOST_ITEMS)
        env = variables(mapping_at(pipeline, "variables"), mapping_at(job, "variables"))
        yield CiStep(name, name, "\n".join(filter(None, items)), env=env)


def _pipeline(files: ProjectFiles) -> dict[str, Any]:
    pipeline: dict[str, Any] = {}
    names = [_PIPELINE]
    for name in names:  # It grows on the way.
        own = ci_document(files, name)
        pipeline = _merged(own, pipeline)
        written = (mapping_at(entry).get("local", entry) for entry in _as_list(own.get("include")))
        local = [entry.lstrip("/") for entry in written if isinstance(entry, str) and "://" not in entry]
        names += [found for found in files.glob(local) if found not in names]
    return pipeline


def _extended(pipeline: dict[str, Any], name: str) -> dict[str, Any]:
    job: dict[str, Any] = {}
    names = [name]
    for each in names:  # It grows on the way. What is found first wins, and of several parents that is the last.
        own = mapping_at(pipeline, each)
        job = _merged(own, job)
        names += [parent for parent in map(str, reversed(_as_list(own.get("extends")))) if parent not in names]
    return job


def _merged(below: dict[str, Any], above: dict[str, Any]) -> dict[str, Any]:
    both = {key for key in below if isinstance(below[key], dict) and isinstance(above.get(key), dict)}
    return below | above | {key: below[key] | above[key] for key in both}


def _items(script: object, pipeline: dict[str, Any], depth: int) -> Iterator[str]:
    """Flatten a script. Whatever is not text gives an empty line, so that every step counts towards the limit."""
    yield script if isinstance(script, str) else ""
    if isinstance(script, Tagged) and script and depth:
        *path, last = map(str, script)
        yield from _items(mapping_at(pipeline, *path).get(last), pipeline, depth - 1)
    elif isinstance(script, list) and depth:
        for item in script:
            yield from _items(item, pipeline, depth - 1)


def _as_list(value: object) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]
