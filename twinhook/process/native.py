"""Choose the module that starts and ends processes on this system. Both offer the same names."""

import sys

if sys.platform == "win32":
    from twinhook.process import windows as processes
else:
    from twinhook.process import posix as processes

__all__ = ["processes"]
