"""Tell an assertion from an accident, for the Python probes. Python 3.8, standard library only."""

from __future__ import annotations

from traceback import format_exception_only, walk_tb  # Bound now, because tests patch modules.
from typing import Any

_FIXTURE_CODE = {
    "unittest": {"_callSetUp", "_callTearDown", "_callCleanup", "doCleanups"},
    "_pytest": {"call_fixture_func", "pytest_fixture_setup"},
}
_FIXTURE_METHODS = {"setUp", "tearDown", "asyncSetUp", "asyncTearDown", "setUpClass", "tearDownClass"}
_FIXTURE_METHODS |= {"_pre_setup", "_post_teardown"}  # Django's, which load and flush the data of a test.
_LONGEST_MESSAGE = 20_000


def describe(error: BaseException, in_body: bool) -> dict[str, Any]:
    """The fields of a `Problem`, but for its id."""
    in_body = in_body and not _in_fixture(error)
    leaves = _leaves(error)
    leaf = next((each for each in leaves if _asserts(each)), leaves[0])
    message = "".join(format_exception_only(type(leaf), leaf)).strip()
    timed_out = _is(leaf, "Failed") and str(leaf).startswith(("Timeout (>", "Timeout >"))
    return {
        "outcome": "timeout" if timed_out else "failure" if in_body and _asserts(leaf) else "crash",
        "message": message[:_LONGEST_MESSAGE],
        "raises": [kind.__name__ for kind in type(leaf).__mro__[:-1]],
        "frames": _files(leaf),
        "certain": not _is_unexpected_success(leaf),
    }


def should_stop(stop: dict[str, Any] | None, test: str, facts: dict[str, Any]) -> bool:
    """Say whether a problem, as `describe` gives it, is the one at which twinhook asked the run to end."""
    if not stop or not facts["certain"] or (stop["test"] or "") not in test:
        return False
    if stop["raises"]:
        return stop["raises"].rpartition(".")[2] in facts["raises"]
    return bool(facts["outcome"] == "failure")


def _is(error: BaseException, name: str) -> bool:
    """By name, so that neither pytest nor doctest has to be imported."""
    homes = ("builtins", "doctest", "_pytest", "exceptiongroup")
    return any(kind.__name__ == name and kind.__module__.startswith(homes) for kind in type(error).__mro__)


def _asserts(error: BaseException) -> bool:
    return isinstance(error, AssertionError) or _is(error, "Failed") or _is(error, "DocTestFailure")


def _is_unexpected_success(error: BaseException) -> bool:
    """pytest turns unittest's into a `pytest.fail` of its own."""
    return any(frame.f_code.co_name == "addUnexpectedSuccess" for frame, _ in walk_tb(error.__traceback__))


def _leaves(error: Any) -> list[BaseException]:
    if _is(error, "BaseExceptionGroup"):
        return [leaf for each in error.exceptions for leaf in _leaves(each)]
    if _is(error, "MultipleDoctestFailures"):
        return [leaf for each in error.failures for leaf in _leaves(each)]
    return [error.exc_info[1] if _is(error, "UnexpectedException") else error]


def _in_fixture(error: BaseException) -> bool:
    """unittest's setUp, and a fixture asked for late, fail in the same phase as the test's body."""
    for frame, _ in walk_tb(error.__traceback__):
        package, function = str(frame.f_globals.get("__name__")).partition(".")[0], frame.f_code.co_name
        if function in _FIXTURE_METHODS or function in _FIXTURE_CODE.get(package, ()):
            return True
    return False


def _files(error: BaseException) -> list[str]:
    """twinhook finds out which are the project's, because a test may have replaced the file system here."""
    names = dict.fromkeys(frame.f_code.co_filename for frame, _ in walk_tb(error.__traceback__))
    return [name for name in names if not name.startswith("<")]
