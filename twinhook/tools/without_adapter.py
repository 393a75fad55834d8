"""Declare the tools whose runs no adapter reads, by ecosystem."""

from twinhook.languages.accident import AccidentLine
from twinhook.tools.ready_defect import ready
from twinhook.tools.spec import Cache, Installation, ToolSpec

PYTHON = ("python", "python3")
PYTHON_MODULE = r"(python|pypy)\S* (-\S+ )*?(-m ?|\S*/)"
"""A regex of a command line, up to the name of the module or script that Python runs."""

_OF_PYTHON = (
    ToolSpec(
        "python",
        caches=(Cache(("$PYTHONPYCACHEPREFIX",)),),
        project_caches=("__pycache__",),
        sandbox_variables=("VIRTUAL_ENV", "CONDA_PREFIX", "PYTHONPATH"),
        banner=r"Traceback \(most recent call last\)",
    ),
    ToolSpec("pyenv", optional_paths=r"/\.pyenv/shims/", sandbox_variables=("PYENV_ROOT", "PYENV_VERSION")),
    ToolSpec(
        "pip",
        caches=(Cache(("$PIP_CACHE_DIR", "$XDG_CACHE_HOME/pip"), PYTHON),),
        download_variables=("PIP_CACHE_DIR",),
        quiet=(("PIP_DISABLE_PIP_VERSION_CHECK", "1"),),
        fetches=rf"{PYTHON_MODULE}(pip[\d.]*|__pip-runner__\.py) (\S+ )*?(install|download|wheel) ",
    ),
    ToolSpec(
        "uv",
        caches=(Cache(("$UV_CACHE_DIR", "$XDG_CACHE_HOME/uv"), PYTHON),),
        optional_paths=r"/\.lock$",
        download_variables=("UV_CACHE_DIR",),
        fetches="uv (?!publish)|uvx ",
    ),
    ToolSpec(
        "virtualenv",
        caches=(
            Cache(("$VIRTUALENV_OVERRIDE_APP_DATA", "$XDG_CACHE_HOME/virtualenv"), PYTHON),
            Cache(("$XDG_DATA_HOME/virtualenv",)),
        ),
    ),
    ToolSpec(
        "poetry",
        caches=(Cache(("$POETRY_CACHE_DIR", "$XDG_CACHE_HOME/pypoetry"), ("poetry",), ("virtualenvs",)),),
        download_variables=("POETRY_CACHE_DIR",),
        fetches=f"{PYTHON_MODULE}poetry (install|sync|lock) ",
    ),
    ToolSpec(
        "pdm",
        caches=(Cache(("$PDM_CACHE_DIR", "$XDG_CACHE_HOME/pdm"), ("pdm",)),),
        fetches=f"{PYTHON_MODULE}pdm (install|sync|lock) ",
    ),
    ToolSpec("pipenv", fetches=f"{PYTHON_MODULE}pipenv (install|sync|lock) "),
    ToolSpec(
        "black",
        caches=(Cache(("$BLACK_CACHE_DIR", "$XDG_CACHE_HOME/black")),),
        accident_lines=(AccidentLine("error: ", r"error: cannot (format|parse)", "broken"),),
        defects=ready((".py",), {"unformatted": "NAME=[1,2 ,3]"}, gap=2),
    ),
    ToolSpec("flake8", accident_lines=(AccidentLine("E9", r"(.*: |\s*)E9(99|02)\b", "broken"),)),
    ToolSpec("pylint", caches=(Cache(("$PYLINTHOME", "$XDG_CACHE_HOME/pylint")),)),
)
_OF_JAVASCRIPT = (
    ToolSpec(
        "prettier",
        # Older versions of ruff word it alike.
        accident_lines=(AccidentLine("SyntaxError: ", r"(.*:\d+: |\[error\] .*: |\s*)SyntaxError: ", "broken"),),
        defects=ready((".js", ".mjs", ".cjs", ".jsx", ".ts", ".tsx"), {"unformatted": "void   [1,2 ,3]  ;"}),
    ),
)
_OF_GO = (
    ToolSpec(
        "golangci-lint", caches=(Cache(("$GOLANGCI_LINT_CACHE", "$XDG_CACHE_HOME/golangci-lint"), ("golangci-lint",)),)
    ),
    ToolSpec("staticcheck", caches=(Cache(("$XDG_CACHE_HOME/staticcheck",), ("staticcheck",)),)),
)
_OF_JAVA = (ToolSpec("java", installations=(Installation("JAVA_HOME"),), shared_temp=r"hsperfdata_[^/]*(/.*)?"),)
_OF_RUBY = (
    ToolSpec(
        "bundler", caches=(Cache(("$HOME/.bundle/cache",), ("bundle",)),), fetches=r"ruby\S* \S*bundle\S* install "
    ),
    ToolSpec("rubocop", caches=(Cache(("$XDG_CACHE_HOME/rubocop_cache",), ("rubocop",)),)),
)
_OF_C = (
    ToolSpec(
        "ccache",
        caches=(Cache(("$CCACHE_DIR", "$XDG_CACHE_HOME/ccache"), ("ccache",)),),
        download_variables=("CCACHE_DIR",),
    ),
    ToolSpec("sccache", caches=(Cache(("$SCCACHE_DIR", "$XDG_CACHE_HOME/sccache"), ("sccache",)),)),
    ToolSpec("ninja", banner="ninja: build stopped"),
)
_OTHERS = (
    ToolSpec(
        "composer",
        caches=(Cache(("$COMPOSER_CACHE_DIR", "$XDG_CACHE_HOME/composer"), ("composer",)),),
        fetches=r"php\S* \S*composer\S* install ",
    ),
    ToolSpec(
        "perl",
        accident_lines=(
            AccidentLine("compilation errors", "Execution of .* aborted due to compilation errors", "broken"),
        ),
    ),
    ToolSpec("git", fetches="git-remote-https? |ssh .*git-upload-pack"),
    ToolSpec("prek", caches=(Cache(("$PREK_HOME", "$XDG_CACHE_HOME/prek"), ("prek",)),), fetches="prek "),
    ToolSpec("just", banner="error: [Rr]ecipe .* failed"),
    ToolSpec("task", banner="task: Failed to run task"),
    ToolSpec("syslog", optional_paths="^/run/systemd/journal/|^/dev/log$"),
)
TOOLS = (*_OF_PYTHON, *_OF_JAVASCRIPT, *_OF_GO, *_OF_JAVA, *_OF_RUBY, *_OF_C, *_OTHERS)
