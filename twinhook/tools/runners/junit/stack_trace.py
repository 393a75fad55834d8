"""The stack trace in a JUnit file. The format has no word for a failure in a hook, so only the trace can show one."""

import os
import re
from collections.abc import Iterator

from twinhook.tools.launch import Launch
from twinhook.tools.project import ProjectFiles

_LONGEST_LINE = 1000
_PLACE = re.compile(r"\.\w+(?=:(\d+))")
_HOOK_FRAME = re.compile(
    r'^\s*(at |File ").*\b(setUp\w*|tearDown\w*|(invoke)?([bB]efore|[aA]fter)(Each|All)\w*|_callCircusHook)\b',
    re.MULTILINE,
)
_OPENS_HOOK = re.compile(
    r"(?<![\w.])(test\.)?(before|after)(Each|All)?\s*(\(|\{|do\b)|\b(def|function) (set_?[uU]p|tear_?[dD]own)"
    r"|\bvoid (\w+::)?(SetUp|TearDown)"
)
_STRING = re.compile(r"""(["'`]).*?\1""")
_JAVA_METHOD = re.compile(r"^\tat .*\.([^.(]+)\(\w+\.(?:java|kt):\d+\)", re.MULTILINE)


class StackTrace:
    """Finds the project's own frames in a stack trace."""

    def __init__(self, text: str, launch: Launch) -> None:
        self._text = text
        self._launch = launch
        self._project = ProjectFiles(launch.root)
        self._places = list(dict.fromkeys(self._own_places()))

    @property
    def files(self) -> tuple[str, ...]:
        """The project's own files that it names by their paths."""
        return tuple(dict.fromkeys(file for file, _ in self._places))

    @property
    def is_in_hook(self) -> bool:
        """It names a hook's function, or a line that lies inside one."""
        lines = (line for file, number in self._places for line in _enclosing(self._project.text(file), number))
        return bool(_HOOK_FRAME.search(self._text)) or any(_OPENS_HOOK.search(_STRING.sub("", each)) for each in lines)

    def passes_by(self, test: str) -> bool:
        """Say whether it is a Java trace without the test's own method, as that of a hook with any name is."""
        methods = _JAVA_METHOD.findall(self._text)
        name = re.fullmatch(r"(\w+)([(\[{].*)?", test)
        return bool(methods and name) and not any(name and name[1] in method.split("$") for method in methods)

    def _own_places(self) -> Iterator[tuple[str, int]]:
        root = f"{self._launch.root}{os.sep}"
        for line in self._text.splitlines():
            for place in _PLACE.finditer(line[:_LONGEST_LINE]):
                before = line[: place.end()]
                # Only a path from the root can be told from the words before it if it holds a space.
                path = before[before.rindex(root) :] if root in before else re.split(r"[\s(]", before)[-1]
                file = self._launch.from_root(path)
                if "node_modules" not in file and self._project.is_file(file):
                    yield file, int(place[1])


def _enclosing(source: str, number: int) -> Iterator[str]:
    """List a line, and those that open the blocks around it, as far as indentation shows them."""
    deepest = _LONGEST_LINE
    for line in reversed(source.split("\n")[:number]):
        depth = len(line) - len(line.lstrip())
        if line.strip() not in ("", "{") and depth < deepest:
            deepest = depth
            yield line[:_LONGEST_LINE]
