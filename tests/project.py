"""A scratch project with real git, and twinhook driven in it as a user would."""

import functools
import json
import os
import shutil
import signal
import subprocess
import sys
import textwrap
import threading
import time
from pathlib import Path

import forked
import psutil
import pytest

CHECKOUT = Path(__file__).resolve().parent.parent
IS_LINUX, IS_WINDOWS = sys.platform == "linux", sys.platform == "win32"
TWINHOOK = [sys.executable, "-P", "-m", "twinhook"]
NODE_PACKAGES = Path(os.environ.get("NODE_PACKAGES", CHECKOUT / ".tools/node_modules"))
NODE_PROGRAMS = {"ava", "c8", "eslint", "jest", "mocha", "nyc", "playwright", "pnpm", "tape", "tsc", "vitest", "yarn"}
NODE_PROGRAMS |= {"nx", "turbo"}
LITTER = {".git", ".twinhook", "__pycache__", ".pytest_cache", ".ruff_cache", ".mypy_cache"}


def require(*programs):
    if missing := [name for name in programs if not _can_start(name)]:
        lacking(", ".join(missing))


@functools.cache
def _can_start(program):
    """A version manager puts a shim on PATH even for a version that it refuses to run."""
    if program in NODE_PROGRAMS:  # One that is installed elsewhere lacks the libraries that the tests use with it.
        return (NODE_PACKAGES / ".bin" / program).exists()
    found = shutil.which(program, path=search_path())
    if found is None or Path(found).parent.name != "shims":
        return found is not None
    return subprocess.run([found, "--version"], stdin=subprocess.DEVNULL, capture_output=True).returncode == 0


def lacking(what):
    """Skip for want of a toolchain, except in CI, where it has to be there."""
    (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {what}")


@functools.cache
def _is_ruby_library(name):
    ruby = shutil.which("ruby", path=search_path())
    return ruby is not None and subprocess.run([ruby, "-e", f"require {name!r}"], capture_output=True).returncode == 0


def require_ruby_library(name):
    if not _is_ruby_library(name):
        lacking(f"the Ruby library {name}")


def require_files(*paths):
    """For a package that puts no program on PATH."""
    if missing := [str(path) for path in paths if not os.path.exists(path)]:
        lacking(", ".join(missing))


def link_node_packages(folder):
    """Give a folder, and the projects below it, the packages of .ci/package.json."""
    require_files(NODE_PACKAGES)
    (folder / "node_modules").symlink_to(NODE_PACKAGES)


def alive(process):
    """Takes a process or its id."""
    try:
        process = psutil.Process(process) if isinstance(process, int) else process
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def found_below(folder, name):
    """List the files with a name, in a folder that a run is changing. `Path.glob` raises if a subfolder goes."""
    return [Path(parent, name) for parent, _, files in os.walk(folder) if name in files]


def search_path():
    tools = [CHECKOUT / ".tools/bin", NODE_PACKAGES / ".bin"]
    return os.pathsep.join([os.path.dirname(sys.executable), *map(str, tools), os.environ["PATH"]])


def wait_for(condition, seconds=20):
    give_up = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < give_up, "it never happened"
        time.sleep(0.02)


class Project:
    def __init__(self, base, name="my shop", git=True):
        self.outside = base
        self.root = base / name
        self.root.mkdir(parents=True)
        foreign = ("GIT_", "PYTEST_", "PYTHON", "TWINHOOK", "PRE_COMMIT", "GITHUB_", "MAKE", "NO_COLOR", "SKIP")
        foreign += ("CI", "JENKINS_", "TF_BUILD", "CHANGE_", "SYSTEM_", "BITBUCKET_", "BUILDKITE", "CLAUDE_")
        foreign += ("NODE_EXTRA_CA_CERTS",)  # Reading them triples the time that Node.js takes to start.
        self.env = {name: value for name, value in os.environ.items() if not name.startswith(foreign)}
        self.env |= {
            "PATH": search_path(),
            # The code under test is this checkout's, even when the tests run in a copy of it.
            "PYTHONPATH": str(CHECKOUT),
            "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
            "OUTSIDE": str(base),
            "TWINHOOK_CACHE": str(base / "cache"),
            "PRE_COMMIT_HOME": str(base / "pre-commit"),
            "GIT_CONFIG_GLOBAL": os.devnull,
        }
        for role in ("AUTHOR", "COMMITTER"):
            self.env |= {f"GIT_{role}_NAME": "Test", f"GIT_{role}_EMAIL": "test@example.org"}
        self._usual_settings = forked.settings_of_interpreter(self.env)
        if git:
            self.git("init", "-q", "-b", "main")
            if IS_WINDOWS:
                self.git("config", "twinhook.fence", "false")
            self.write({".gitignore": "__pycache__/\n.*_cache/\n"})

    def write(self, files):
        """Text is dedented, bytes are written as they are, None deletes, and a `#!` file is executable."""
        for name, content in files.items():
            path = self.root / name
            if content is None:
                path.unlink()
                continue
            data = content if isinstance(content, bytes) else textwrap.dedent(content).lstrip("\n").encode()
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(data)
            if data.startswith(b"#!"):
                path.chmod(0o755)

    def read(self, name):
        return (self.root / name).read_text("utf-8")

    def registry(self, controls, **top):
        self.write({"twinhook.yaml": json.dumps({"version": 1, **top, "controls": controls}, indent=1).encode()})

    def control(self, run, *mutations, **keys):
        """A registry of one control, `check`, whose mutations are m1, m2, ..."""
        twin = {f"m{number}": mutation for number, mutation in enumerate(mutations, 1)}
        keys = {key.replace("_", "-"): value for key, value in keys.items()}
        self.registry({"check": {**({"run": run} if run else {}), **keys, "twin": twin}})

    def run(self, *argv, cwd=".", timeout=120):
        """Run any program; its standard error follows its standard output in `.text`."""
        done = subprocess.run(
            list(map(str, argv)),
            cwd=self.root / cwd,
            env=self.env,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=timeout,
        )
        done.text = done.stdout + done.stderr
        return done

    def git(self, *args):
        done = self.run("git", *args)
        assert done.returncode == 0, done.text
        return done.stdout.strip()

    def stage(self, files=None):
        self.write(files or {})
        self.git("add", "-A")

    def commit(self, files=None, message="Work"):
        self.stage(files)
        self.git("commit", "-q", "--no-verify", "--allow-empty", "-m", message)
        return self.git("rev-parse", "HEAD")

    def snapshot(self):
        """All that is the user's: every path with its mode and content, the index and the refs."""
        found = {}
        for parent, folders, files in os.walk(self.root):
            folders[:] = sorted(set(folders) - LITTER)
            for path in (Path(parent, name) for name in [*folders, *files]):
                content = os.readlink(path) if path.is_symlink() else path.is_file() and path.read_bytes()
                found[str(path.relative_to(self.root))] = (path.lstat().st_mode, content)
        if (self.root / ".git").exists():
            found[".git"] = (self.git("ls-files", "--stage"), self.git("for-each-ref"))
        return found

    def twinhook(self, *args, exit=0, cwd=".", writes=False):
        """Run twinhook and require its exit code and, unless it `writes`, an untouched project."""
        before = self.snapshot()
        done = self._run_forked(args, cwd) if self._can_fork else self.run(*TWINHOOK, *args, cwd=cwd)
        assert done.returncode == exit, done.text
        assert writes or self.snapshot() == before
        return done

    @property
    def _can_fork(self):
        is_usual = forked.settings_of_interpreter(self.env) == self._usual_settings
        return IS_LINUX and is_usual and threading.current_thread() is threading.main_thread()

    def _run_forked(self, args, cwd):
        env = {name: str(value) for name, value in self.env.items()}
        done = forked.run(list(map(str, args)), self.root / cwd, env, timeout=120)
        done.text = done.stdout + done.stderr
        return done

    def json(self, *args, **how):
        return json.loads(self.twinhook(*args, "--json", **how).stdout)

    def verdicts(self, *args, **how):
        """Run the registry; gives `verdict` or `verdict/reason` for each mutation of the first twin."""
        mutations = self.json("run", *args, **how)["twins"][0]["mutations"]
        return ["/".join(filter(None, (mutation["verdict"], mutation["reason"]))) for mutation in mutations]

    def start(self, *args):
        return subprocess.Popen(
            [*TWINHOOK, *args],
            cwd=self.root,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
            # Under nohup, twinhook would inherit the order to ignore a hang-up, and obey it.
            preexec_fn=None if IS_WINDOWS else lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),
        )


def replace(file, old, new, **expect):
    """A mutation of one `replace` edit; keywords become its `expect`."""
    return {"replace": {"file": file, "old": old, "new": new}, **({"expect": expect} if expect else {})}
