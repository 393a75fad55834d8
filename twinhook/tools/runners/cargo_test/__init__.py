"""`cargo test`, and the rest of cargo and rustup."""

from twinhook.tools.ready_defect import ready
from twinhook.tools.spec import BuildFolder, Cache, Installation, ToolSpec

_CARGO = ("cargo",)
_HOME = ("CARGO_HOME", ".cargo")
_ROOT = r"\{workspace-root\}"
_SETTINGS = (".cargo/config.toml", ".cargo/config")
_NO_CACHE = ("bin", "env", "config", "config.toml", "credentials", "credentials.toml", ".crates.toml", ".crates2.json")
_DEFECTS = {
    "needless-return": "#[allow(dead_code)]\nfn NAME() -> u8 {\n    return 1;\n}",
    "unformatted": "#[allow(dead_code)]\nfn NAME( ){ }",
}

TOOL = ToolSpec(
    "cargo-test",
    _CARGO,
    f"{__name__}.adapter:CargoTest",
    language="rust",
    caches=(
        Cache(("$CARGO_HOME", "$HOME/.cargo"), _CARGO, _NO_CACHE),
        Cache(("$CARGO_TARGET_DIR", "$CARGO_BUILD_TARGET_DIR"), _CARGO),
        Cache(("$CARGO_BUILD_BUILD_DIR",), _CARGO),
    ),
    # cargo leaves the checkout's path out of its hashes, so trees that share a build folder run each other's code.
    build_folders=(
        BuildFolder(("CARGO_TARGET_DIR", "CARGO_BUILD_TARGET_DIR"), _SETTINGS, ("build.target-dir",), _ROOT, _HOME),
        BuildFolder(("CARGO_BUILD_BUILD_DIR",), _SETTINGS, ("build.build-dir",), _ROOT, _HOME),
    ),
    installations=(
        Installation(*_HOME, ("registry", "git")),
        Installation("RUSTUP_HOME", ".rustup", ("toolchains", "settings.toml")),
    ),
    sandbox_variables=("RUSTUP_TOOLCHAIN",),
    fetches="cargo (?!publish)|rustup ",
    banner="error: (test failed, to rerun|could not compile)",
    defects=ready((".rs",), _DEFECTS),
)
