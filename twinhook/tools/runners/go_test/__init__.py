"""`go test`, and the rest of the go command."""

from twinhook.tools.ready_defect import ready
from twinhook.tools.spec import Cache, Installation, ToolSpec

_GO = ("go",)
_DEFECTS = {
    "self-assignment": "func NAME(n int) int {\n\tn = n\n\treturn n\n}",
    "unreachable-code": "func NAME() int {\n\treturn 1\n\treturn 2\n}",
    "unformatted": "var  NAME=1",
}

TOOL = ToolSpec(
    "go-test",
    _GO,
    f"{__name__}.adapter:GoTest",
    language="go",
    caches=(
        Cache(("$GOCACHE", "$XDG_CACHE_HOME/go-build"), _GO),
        Cache(("$GOPATH/pkg", "$HOME/go/pkg"), _GO),
        Cache(("$GOMODCACHE",), _GO),
        Cache(("$XDG_CONFIG_HOME/go/telemetry",), _GO),
    ),
    installations=(Installation("GOPATH", "go", ("pkg/mod",)), Installation("GOROOT"), Installation("GOMODCACHE")),
    download_variables=("GOCACHE",),
    fetches="go ",
    banner=r"exit status \d+$",
    defects=ready((".go",), _DEFECTS),
)
