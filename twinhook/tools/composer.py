"""Choose the entries of Composer's `vendor` folder that a private copy needs as real files.

PHP follows a link to its real path. A linked autoloader would therefore load the code of the user's tree.
"""

from pathlib import Path

from twinhook import paths
from twinhook.tools.folders import is_vendor

_FIND_THE_PROJECT_FROM_THEIR_PATH = ("autoload.php", "composer", "bin", "phpunit/phpunit", "pestphp/pest")


def to_copy(folder: Path) -> set[Path]:
    """List those entries, and the links by which a path repository leads back into the project."""
    if not is_vendor(folder):
        return set()
    own = (folder / name for name in _FIND_THE_PROJECT_FROM_THEIR_PATH)
    return {*filter(Path.exists, own), *filter(paths.is_link, folder.glob("*/*"))}
