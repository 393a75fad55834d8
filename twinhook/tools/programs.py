"""What is known of the programs that have no adapter: which ones are checks, and which only look at files."""

import re
from collections.abc import Sequence

from twinhook.languages.shell.calls import option_values, without

_CHECKERS = re.compile(
    r"(flake8|pyflakes|pycodestyle|pydocstyle|(based)?pyright|pyre|pytype|bandit|vulture|deptry|interrogate|codespell"
    r"|typos|cspell|vale|lychee|htmlproofer|gitleaks|trufflehog|detect-secrets-hook|semgrep|knip|xo|standard|mocha"
    r"|rspec|rubocop|brakeman|phpunit|phpstan|psalm|phpcs|ctest|clang-tidy|tfsec|checkov|nosetests|doctest"
    r"|go vet|cargo (clippy|deny|nextest)|git diff .*--(exit-code|quiet)|coverage report .*--fail-under\S*)( |$)"
)
_CHECK_SWITCH = re.compile(r"--(check(-only)?|verify-no-changes|list-different|Werror)$|-check$")
_NEVER_CHECKS = re.compile(
    r"(pip[\d.]*|pipx|apt(-get)?|apk|dnf|yum|brew|gem|conda|mamba|rustup|sudo|docker|podman|kubectl|helm|twine|gh|aws"
    r"|curl|wget|ssh|scp|rsync|codecov|coveralls|sha\d+sum|twinhook|git (?!diff)\S+)( |$)"
    r"|\S+ (\S+ )?(install|add|sync|publish|upload|deploy|release|push)( |$)"
    r"|.* --(version|help|fix|write|watch)( |$)"
)
"""They install, publish or change something, or need what only a CI job has."""
_BEYOND_THE_TREE = re.compile(
    r"(docker|podman)(-compose| compose)? (\S+ )*?(down|rm|rmi|prune|push)\b"
    r"|(kubectl|helm) (\S+ )*?(apply|delete|upgrade)\b"
    r"|terraform (apply|destroy)|git push|(npm|pnpm|yarn|cargo|poetry|uv) publish|twine upload|dropdb "
)
_READERS = re.compile(
    r"([ef]?grep|rg|test|\[\[?|diff|cmp|comm|find(?!.* -(delete|exec))|sed(?!.* -i)|awk|cut|sort|uniq|wc|tr|head|tail"
    r"|cat|ls|jq|bc|expr|seq|stat|file|basename|dirname|realpath|readlink|pwd|gofmt(?!.* -w)"
    r"|git (grep|diff|ls-files|rev-parse|status|log|show)"
    r"|echo|printf|exit|return|true|false|:|set|shopt|cd|read|mapfile|local|declare|readonly|export|shift|continue|break)"
    r"( |$)"
)
_SEARCH_OPTIONS = ("-e", "--regexp", "-m", "-A", "-B", "-C", "-g", "-t", "--include", "--exclude", "--exclude-dir")
"""Those that take a value."""


def is_checker(words: Sequence[str]) -> bool:
    """Say whether a call is known to be a check. Wrappers are gone from `words`, and `words[0]` is a bare name."""
    return _CHECKERS.match(" ".join(words)) is not None or any(map(_CHECK_SWITCH.match, words[1:]))


def is_never_a_check(words: Sequence[str]) -> bool:
    return _NEVER_CHECKS.match(" ".join(words)) is not None


def changes_the_world(words: Sequence[str]) -> bool:
    """Say whether a call deploys or deletes something that lies outside the project."""
    return _BEYOND_THE_TREE.match(" ".join(words)) is not None


def only_looks(words: Sequence[str]) -> bool:
    """Say whether a call can do no more than read files, print, and steer its script."""
    return _READERS.match(" ".join(words)) is not None


def searched_patterns(words: Sequence[str]) -> list[str]:
    """List what a call looks for in files. A search of another program's output, or an inverted one, gives nothing."""
    program, args = (words[1], words[2:]) if tuple(words[:2]) == ("git", "grep") else (words[0], words[1:])
    switches = "".join(word for word in args if re.fullmatch("-[a-zA-Z]+", word))
    if not re.fullmatch("[ef]?grep|rg", program) or "v" in switches:
        return []
    named = option_values(args, "-e", "--regexp")
    rest = without(args, valued=_SEARCH_OPTIONS)
    end = rest.index("--") if "--" in rest else len(rest)
    operands = [*(word for word in rest[:end] if not word.startswith("-")), *rest[end + 1 :]]
    reads_files = len(operands) > (0 if named else 1) or "r" in switches.lower() or words[0] in ("git", "rg")
    return (named or operands[:1]) if reads_files and not option_values(args, "-f", "--file") else []


def only_prints(words: Sequence[str]) -> bool:
    return words[0] in ("echo", "printf")
