"""Find the name that a user probably meant."""

from collections.abc import Iterable


def nearest(word: str, valid: Iterable[str]) -> str | None:
    from difflib import get_close_matches  # Late: it is needed only for an error.

    by_lower_case = {name.lower(): name for name in valid}
    close = get_close_matches(word[:100].lower(), by_lower_case, n=1)
    return by_lower_case[close[0]] if close else None


def did_you_mean(word: str, valid: Iterable[str]) -> str:
    """Give the end of a sentence that refuses `word`, or nothing if no valid name is near it."""
    close = nearest(word, valid)
    return f"; did you mean `{close}`?" if close else ""


def choices(word: str, valid: Iterable[str]) -> str:
    """Give the end of a sentence that refuses `word`: the nearest name, or else the first few."""
    names = sorted(valid)
    listed = f"; choose from: {', '.join(names[:20])}{', ...' if names[20:] else '.'}" if names else "."
    return did_you_mean(word, names) or listed
