"""pre-commit."""

from twinhook.tools.spec import Cache, ToolSpec
from twinhook.tools.without_adapter import PYTHON, PYTHON_MODULE

TOOL = ToolSpec(
    "pre-commit",
    ("pre-commit", "pre_commit"),
    f"{__name__}.adapter:PreCommit",
    caches=(Cache(("$PRE_COMMIT_HOME", "$XDG_CACHE_HOME/pre-commit"), PYTHON),),
    download_variables=("PRE_COMMIT_HOME",),
    fetches=rf"{PYTHON_MODULE}(pre[-_]commit|nodeenv) ",
)
