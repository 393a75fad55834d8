"""npm, pnpm, yarn and bun."""

from twinhook.languages.accident import AccidentLine
from twinhook.tools.spec import Cache, ToolSpec

TOOL = ToolSpec(
    "npm",
    ("npm", "pnpm", "yarn", "bun"),
    f"{__name__}.adapter:Npm",
    is_task_runner=True,
    caches=(
        Cache(("$npm_config_cache", "$NPM_CONFIG_CACHE", "$HOME/.npm"), ("npm",)),
        Cache(("$COREPACK_HOME", "$XDG_CACHE_HOME/node"), ("corepack",)),
        Cache(("$XDG_CACHE_HOME/node-gyp",)),
        Cache(("$YARN_CACHE_FOLDER", "$XDG_CACHE_HOME/yarn"), ("yarn",)),
        Cache(("$HOME/.yarn/berry",)),
        Cache(("$XDG_CACHE_HOME/pnpm",), ("pnpm",)),
        Cache(("$PNPM_HOME/store", "$XDG_DATA_HOME/pnpm/store"), ("pnpm",)),
        Cache(("$BUN_INSTALL_CACHE_DIR", "$HOME/.bun/install/cache"), ("bun",)),
    ),
    download_variables=("NPM_CONFIG_CACHE", "COREPACK_HOME", "YARN_CACHE_FOLDER", "PNPM_HOME"),
    quiet=(("npm_config_update_notifier", "false"),),
    fetches=r"(npm|bun) (ci|i|install|add|exec|x) |node \S*/(corepack|(yarn|pnpm)\S* (install|i|dlx)) ",
    accident_lines=(AccidentLine("issing script", r"npm (error|ERR!) [Mm]issing script", "broken"),),
    banner=r"npm (error|ERR!|warn|WARN)\b|\W*(ELIFECYCLE|ERR_PNPM_\w+)|Exit status \d+$|> \S+@\S* \S+( /.*)?$"
    r"|error Command failed with exit code|info Visit https://yarnpkg|error: script .* exited with",
)
