"""How a tool is declared. Every run imports every declaration, so they hold data and leave the work to adapters."""

from typing import NamedTuple

from twinhook.languages.accident import AccidentLine, QuoteReader
from twinhook.tools.ready_defect import ReadyDefect


class Cache(NamedTuple):
    """A folder outside the project that a tool fills by itself. The fence lets a control write there."""

    places: tuple[str, ...]
    """Each is `$VARIABLE` or `$VARIABLE/path`. The first whose variable is set counts."""
    programs: tuple[str, ...] = ()
    """If one of these is installed, the folder is made when it is missing."""
    protected: tuple[str, ...] = ()
    """Entries of the folder that are no cache, and stay read-only."""


class BuildFolder(NamedTuple):
    """The settings that can move a tool's builds out of the project, where private copies would share them."""

    variables: tuple[str, ...]
    """The first overrides the others, and every setting."""
    files: tuple[str, ...]
    """The settings files, from the folder that a relative setting starts at."""
    keys: tuple[str, ...]
    placeholder: str | None = None
    """A regex of what stands for the project's folder at the start of a setting."""
    home: tuple[str, str] | None = None
    """If the tool also reads those files above the project and in its own home: that home's variable and default."""


class Installation(NamedTuple):
    """A folder of compilers or packages that PATH does not lead to. The sandbox makes its `parts` readable."""

    variable: str
    default: str | None = None
    """Relative to the user's home."""
    parts: tuple[str, ...] = (".",)


class ToolSpec(NamedTuple):
    """All that is known of a tool without running it. Only `name` is required."""

    name: str
    """With an adapter, it is a value of a control's `runner`."""
    programs: tuple[str, ...] = ()
    """The programs whose calls the adapter is asked about."""
    adapter: str | None = None
    """The `Tool` class that reads its runs, as `module:Class`. It is imported when it is first needed."""
    language: str | None = None
    """The `language` of a test runner's adapter."""
    is_task_runner: bool = False
    """It only starts other commands, and reports nothing itself."""
    always_prepared: bool = False
    """Its adapter needs only the environment, so it is prepared for every script, which may start the tool unseen."""

    # Files
    caches: tuple[Cache, ...] = ()
    project_caches: tuple[str, ...] = ()
    """The names of the cache folders that it makes inside a project."""
    build_folders: tuple[BuildFolder, ...] = ()
    installations: tuple[Installation, ...] = ()
    shared_temp: str | None = None
    """A regex of the paths, relative to the temp folder, that concurrent runs of it share safely."""
    optional_paths: str | None = None
    """A regex of the paths that it tries to write, and does without. The fence does not report them."""

    # Environment and network
    download_variables: tuple[str, ...] = ()
    """Variables that name its downloads. They keep their value in a private copy, even if it is inside the project."""
    sandbox_variables: tuple[str, ...] = ()
    """Variables that it needs in the sandbox, beside those of its `installations`."""
    quiet: tuple[tuple[str, str], ...] = ()
    """Variables and values that keep it from looking for a newer version of itself."""
    no_cached_results: tuple[tuple[str, str], ...] = ()
    """Variables and values that keep it from replaying an earlier run, which may be that of another world."""
    fetches: str | None = None
    """A regex of its command lines that download packages. Each word is followed by a space."""

    # Output, where no adapter reads it
    accident_lines: tuple[AccidentLine, ...] = ()
    banner: str | None = None
    """A regex of the lines that it prints for any failure. `--learn` never picks one."""
    quote_reader: type[QuoteReader] | None = None
    defects: tuple[ReadyDefect, ...] = ()
    """What `suggest` tries on a script that may start it. A linter's adapter lists its own."""
