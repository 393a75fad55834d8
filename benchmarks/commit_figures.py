"""Sum up the results that `public_commits` has kept, one for each commit."""

import statistics
from collections.abc import Iterable, Sequence
from typing import Any

DOES_NOT_RUN = ("skipped", "red")
_TIMED = {"hook": "A hook with no map", "review": "A first review", "again": "The same review again, with its map"}


def table(commits: Sequence[dict[str, Any]]) -> str:
    tests = [test for each in commits for test in each["review"].get("tests", [])]
    running = [test for test in tests if test["reason"] not in DOES_NOT_RUN]
    victims = [{test["verdict"] for test in each["one"]["victim"]} for each in commits if "one" in each]
    later = [each["later"] for each in commits if "later" in each]
    rows = {
        "Added tests that are proven, as merged": _share(test["verdict"] == "caught" for test in tests),
        "The same, of those that pass on this machine": _share(test["verdict"] == "caught" for test in running),
        "Commits that are blocked, as merged": _share(each["review"]["exit"] == 1 for each in commits),
        "One added test made hollow: stopped": _share("survived" in verdicts for verdicts in victims),
        "One added test made hollow: credited": _share("caught" in verdicts for verdicts in victims),
        "All added tests made hollow in a later change: stopped": _share(each["exit"] == 1 for each in later),
    }
    # With another exit code the suite was not run to its end, as when pytest cannot load a file.
    if timed := [each for each in commits if "plain" in each and each["plain"]["exit"] in (0, 1)]:
        rows["Commits that were timed"] = str(len(timed))
        rows["A plain run, in seconds"] = f"{statistics.median(each['plain']['seconds'] for each in timed):.1f}"
        for step, words in _TIMED.items():
            ratios = (each[step]["seconds"] / each["plain"]["seconds"] for each in timed)
            rows[f"{words}, in plain runs"] = f"{statistics.median(ratios):.2f}"
    return "\n".join(
        ["| Measure | Result |", "|---|---|", *(f"| {words} | {value} |" for words, value in rows.items())]
    )


def _share(answers: Iterable[bool]) -> str:
    counted = list(answers)
    return f"{sum(counted)} of {len(counted)}"
