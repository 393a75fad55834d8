"""Choose the module that changes files on this system. Both offer the same names."""

import sys

if sys.platform == "win32":
    from twinhook.workspace import windows as disk
else:
    from twinhook.workspace import posix as disk

__all__ = ["disk"]
