import os
import signal
import subprocess
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from twinhook.commands.resolve import resolve
from twinhook.engine.watch import Watch
from twinhook.output.masking import Masker
from twinhook.registry.model import Control
from twinhook.tools.launch import Launch
from twinhook.tools.project import ProjectFiles
from twinhook.verdict.attribution import attribute
from twinhook.verdict.facts import Expect
from twinhook.workspace.timestamps import Timestamps

from project import NODE_PACKAGES, wait_for


class Bench:
    """Runs real commands under a Watch, without the engine around it."""

    def __init__(self, project):
        self.project = project
        self.write = project.write
        self._times = Timestamps()
        project.env["PYTHONDONTWRITEBYTECODE"] = "1"

    @contextmanager
    def edited(self, file, old, new):
        before = self.project.read(file)
        assert before.count(old) == 1
        self._replace(file, before.replace(old, new))
        yield
        self._replace(file, before)

    def _replace(self, file, text):
        """As the engine does it, since mypy overlooks a change that keeps a file's size and its second."""
        self._times.remember(self.project.root / file)
        self.write({file: text.encode()})
        self._times.renew(self.project.root / file)

    def with_node_modules(self):
        (self.project.outside / "node_modules").symlink_to(NODE_PACKAGES)

    def launch(self, command, touched=(), part=None, cwd=".", **control):
        root, scratch = self.project.root, Path(tempfile.mkdtemp(dir=self.project.outside))
        command = command if isinstance(command, str) else tuple(command)
        control = Control("check", command, cwd=cwd, **control)
        self.resolved = resolve(control, ProjectFiles(root))
        told = {"report": control.report, "hook": control.pre_commit, "touched": touched, "part": part}
        told |= {"assigned": frozenset(self.resolved.assigned), "direct": self.resolved.direct}
        told |= {"runner_folders": self.resolved.runner_folders}
        return Launch(command, dict(self.project.env), root, root / cwd, scratch, **told)

    def see(self, command, expect=Expect(), baseline=None, stop=False, **how):  # noqa: B008
        """The run is stopped, as at a time limit, at once with `stop`, or when it creates $OUTSIDE/hanging."""
        hanging = self.project.outside / "hanging"
        hanging.unlink(missing_ok=True)
        launch = self.launch(command, **how)
        watch = Watch(launch, self.resolved, expect.sought, launch.scratch / "log", Masker())
        argv = ["bash", "-o", "pipefail", "-c", launch.command] if isinstance(launch.command, str) else launch.command
        with tempfile.TemporaryFile() as output:
            streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            process = subprocess.Popen(argv, cwd=launch.cwd, env=launch.env, start_new_session=True, **streams)
            wait_for(lambda: stop or hanging.exists() or process.poll() is not None, 300)
            exit = None if stop else process.poll()
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
            output.seek(0)
            watch.feed(output.read())
        return self._shown(watch.finish(exit, 0, baseline))

    def hear(self, command, output, exit, expect=Expect(), **how):  # noqa: B008
        """What is made of output that no installed version prints."""
        launch = self.launch(command, **how)
        watch = Watch(launch, self.resolved, expect.sought, launch.scratch / "log", Masker())
        watch.feed(output.encode())
        return self._shown(watch.finish(exit, 0))

    def _shown(self, seen):
        print(self.log(seen), seen)
        return seen

    @staticmethod
    def log(seen):
        return Path(seen.log).read_text()

    @staticmethod
    def results(seen):
        """Each test's outcome, with `?` where the tool could not tell."""
        problems = {p.id: p.outcome + "?" * (not p.certain) for p in seen.problems if p.kind != "script"}
        return {test.id: "pass" for test in seen.passed} | problems

    @staticmethod
    def verdict(seen, baseline, **expect):
        found = attribute(seen, baseline, Expect(**expect) if expect else None)
        return "/".join(filter(None, (found.verdict, found.reason)))


@pytest.fixture
def bench(project):
    return Bench(project)
