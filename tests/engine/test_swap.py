"""A process that has loaded a project takes an edit only where a new load would give the same."""

import json
import sys
import textwrap

import pytest

from project import CHECKOUT

DRIVER = """
import json, pathlib, sys
sys.dont_write_bytecode = True
sys.path[:0] = [sys.argv[1], "."]
import twinhook_swap as swap
loaded = swap.LoadedProject(".", "/no/cache")
import shop
try:
    loaded.finish()
    file = pathlib.Path("shop.py")
    file.write_text(file.read_text().replace(sys.argv[2], sys.argv[3]))
    swap.apply(loaded.edits())
    print(json.dumps(shop.answer()))
except swap.NotExact:
    print(json.dumps("refused"))
"""
ANSWER = "def answer():\n    return 1\n"
DECORATED = """
def doubled(function):
    def wrapper():
        return function() * 2
    return wrapper

@doubled
def answer():
    return 1
"""
CASES = {
    "a body": (ANSWER, "return 1", "return 2", 2),
    "a value of another type": (ANSWER, "return 1", "return 1.0", 1.0),
    "a decorated function": (DECORATED, "return 1", "return 3", 6),
    "a closure that was made at loading": (DECORATED, "* 2", "* 5", 5),
    "a method": ("class A:\n    def get(self):\n        return 1\nanswer = A().get\n", "return 1", "return 2", 2),
    "a constant": ("N = 1\ndef answer():\n    return N\n", "N = 1", "N = 2", "refused"),
    "a default": ("def answer(n=1):\n    return n\n", "n=1", "n=2", "refused"),
    "a function that has run": (ANSWER + "FIRST = answer()\n", "return 1", "return 2", "refused"),
    "a generator that exists": (
        "def items():\n    yield 1\nanswer = items().__next__\n",
        "yield 1",
        "yield 2",
        "refused",
    ),
    "source that was read as text": (ANSWER + "open(__file__).close()\n", "return 1", "return 2", "refused"),
    "a file that loading wrote": (ANSWER + "open('log', 'w').close()\n", "return 1", "return 2", "refused"),
    "a socket": (ANSWER + "import socket\nKEPT = socket.socket()\n", "return 1", "return 2", "refused"),
    "a thread": (
        ANSWER + "import threading\nthreading.Thread(target=threading.Event().wait, daemon=True).start()\n",
        *("return 1", "return 2", "refused"),
    ),
    "a syntax error": (ANSWER, "return 1", "return (", "refused"),
}


@pytest.mark.parametrize(("source", "old", "new", "answer"), CASES.values(), ids=CASES)
def test_an_edit_is_taken_or_refused(project, source, old, new, answer):
    project.write({"shop.py": source})
    probe = CHECKOUT / "twinhook/tools/runners/pytest/probe"
    done = project.run(sys.executable, "-c", textwrap.dedent(DRIVER), probe, old, new)
    assert done.stdout.strip() == json.dumps(answer), done.text


def test_the_runs_of_one_file_share_its_collection(project):
    functions = [f"def fee_{n}():\n    return {n}\n" for n in range(12)]
    tests = [f"def test_{n}():\n    assert fees.fee_{n}() == {n}\n" for n in range(12)]
    counting = "import fees, os\nLOADED_IN = os.getpid()\n"
    noting = "def teardown_function():\n    open(os.environ['OUTSIDE'] + '/loads', 'a').write(f'{LOADED_IN} ')\n"
    project.commit({"fees.py": "".join(functions), "test_fees.py": "".join([counting, noting, *tests])})
    assert {each["verdict"] for each in project.json("audit")["functions"]} == {"caught"}
    assert len(set((project.outside / "loads").read_text().split())) <= 6
