"""Shortcuts change no verdict of an audit, even where tests lean on what loading and earlier tests have done."""

import random

SOURCES = {
    "plain": "def f(x):\n    return x + 1\n",
    "cached": "@functools.cache\ndef f(x):\n    return x + 1\n",
    "loaded": "def f(x):\n    return x + 1\nSEEN['f'] = f(1)\n",
    "stateful": "def f(x):\n    SEEN['f'] = x + 1\n",
    "wrapped": "@passed_on\ndef f(x):\n    return x + 1\n",
}
TESTS = {
    "plain": ["assert m.f(1) == 2", "m.f(1)"],
    "cached": ["assert m.f(1) == 2", "assert m.f(1) is not None"],
    "loaded": ["assert m.SEEN['f'] == 2", "assert m.f(3) == 4"],
    "stateful": ["m.f(1)", "assert m.SEEN['f'] == 2"],
    "wrapped": ["m.f(1)", "assert m.f(2) == 3"],
}
HEAD = "import functools\nSEEN = {}\ndef passed_on(function):\n    return lambda x: function(x)\n"


def generated(files, functions, seed):
    """Each function gets its first test, and mostly the second too, which for a stateful one needs the first."""
    chance, project = random.Random(seed), {}
    for file in range(files):
        source, tests = [HEAD], [f"import shop_{file} as m\n"]
        for number in range(functions):
            kind = list(SOURCES)[number % len(SOURCES)]
            bodies = TESTS[kind][: chance.choice([1, 2, 2, 2])]
            source.append(_named(SOURCES[kind], number))
            tests += [f"def test_{file}_{number}_{n}():\n    {_named(body, number)}\n" for n, body in enumerate(bodies)]
        project |= {f"shop_{file}.py": "".join(source), f"test_shop_{file}.py": "".join(tests)}
    return project


def _named(code, number):
    return code.replace("f(", f"f{number}(").replace("'f'", f"'f{number}'")


def test_an_audit_gives_the_same_verdicts_without_shortcuts(project, audit):
    project.commit(generated(files=1, functions=5, seed=1))
    quick, slow = audit(exit=1), audit("--no-shortcuts", exit=1)
    assert {"caught", "survived"} <= set(quick.tests.values())
    assert (quick.tests, quick.functions) == (slow.tests, slow.functions)
