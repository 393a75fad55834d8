import pytest

from twinhook.commands.resolve import resolve
from twinhook.registry.model import Control
from twinhook.tools.project import ProjectFiles

FILES = ["a.sh", "my file", "t/a.py", "tool/__main__.py", "Makefile", "package.json", "web/package.json", "web/a.sh"]


@pytest.mark.parametrize(
    ("keys", "named"),
    [
        ({"run": './a.sh <"my file"|grep x; t gone.sh ../x /bin/sh'}, ["a.sh", "my file"]),
        ({"run": ("pytest", "t/a.py::test_b[x=1]")}, ["t/a.py"]),
        ({"run": "x", "setup": "y --config=a.sh", "teardown": ("python", "-m", "tool")}, ["a.sh", "tool/__main__.py"]),
        ({"run": "python -m unittest t.a.Case.test_b"}, ["t/a.py"]),
        ({"run": "CI=1 make -j2 check"}, ["Makefile"]),
        ({"run": "npm --prefix web test"}, ["web/package.json"]),
        ({"run": ("bash", "-ec", "cd web && ./a.sh")}, ["web/a.sh"]),
        ({"run": "pushd web >/dev/null && ./a.sh"}, ["web/a.sh"]),
        ({"run": "out=$(./a.sh)"}, ["a.sh"]),
        ({"run": "yarn x ../a.sh", "cwd": "web"}, ["a.sh", "web/package.json"]),
        ({"pre_commit": "ruff"}, [".pre-commit-config.yaml"]),
    ],
)
def test_the_files_that_a_control_names(project, keys, named):
    project.write(dict.fromkeys([*FILES, "../x", ".pre-commit-config.yaml"], ""))
    paths = resolve(Control("c", **keys), ProjectFiles(project.root)).paths
    assert sorted(path for path in paths if (project.root / path).is_file()) == sorted(named)
