"""Two ways to run less than the whole suite: `--quick` for `make quick`, and `--passed` for `.ci/run`."""

import os
import sys
from pathlib import Path

import pytest

NOT_QUICK = "starts a process"


def add_options(parser):
    parser.addoption("--quick", action="store_true", help="leave out each test that starts a process other than git")
    parser.addoption("--passed", metavar="FILE", help="leave out the tests in FILE, and add those that pass")


def configure(config):
    if config.option.quick:
        config.pluginmanager.register(QuickTier())
    if config.option.passed:
        config.pluginmanager.register(PassedTests(Path(config.option.passed)))


class QuickTier:
    """Stops a test as it is about to start a process other than git, so that no test needs a mark."""

    def __init__(self):
        self.in_test = False
        sys.addaudithook(self.audit)

    def audit(self, event, arguments):
        if self.in_test and (event == "os.fork" or (event == "subprocess.Popen" and not _is_git(arguments[0]))):
            pytest.skip(NOT_QUICK)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_setup(self):
        self.in_test = True
        return (yield)

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_teardown(self):
        self.in_test = False
        return (yield)

    @pytest.hookimpl(tryfirst=True)
    def pytest_report_teststatus(self, report):
        if report.skipped and NOT_QUICK in str(report.longrepr):
            return "deselected", "", "NOT QUICK"
        return None


def _is_git(program):
    return os.path.basename(os.fsdecode(program)) == "git"


class PassedTests:
    """Keeps the ids of passed tests in a file, so that a second run takes only the others."""

    def __init__(self, path):
        self.path = path
        self.ids = set(path.read_text().splitlines()) if path.exists() else set()

    def pytest_collection_modifyitems(self, config, items):
        config.hook.pytest_deselected(items=[item for item in items if item.nodeid in self.ids])
        items[:] = [item for item in items if item.nodeid not in self.ids]

    def pytest_runtest_logreport(self, report):
        if report.failed:
            self.ids.discard(report.nodeid)
        elif report.when == "call" and report.passed:
            self.ids.add(report.nodeid)

    def pytest_sessionfinish(self, session):
        if not hasattr(session.config, "workerinput"):  # The controller of xdist has heard from every worker.
            self.path.write_text("".join(f"{id}\n" for id in sorted(self.ids)))
