"""Keep the project's compiled code by the hash of its source. Python 3.8, standard library only.

Each mutation costs its file its `.pyc`, twice. Compiling a large module again takes longer than running a witness.
"""

from __future__ import annotations

import contextlib
import hashlib
import marshal
import os
import sys
from importlib.machinery import SourceFileLoader
from importlib.util import MAGIC_NUMBER
from typing import Any


def cache_by_content(root: str, folder: str) -> None:
    usual = SourceFileLoader.source_to_code

    def source_to_code(loader: Any, data: Any, path: Any, *rest: Any, **options: Any) -> Any:
        if options or not isinstance(data, bytes) or not str(path).startswith(root + os.sep):
            return usual(loader, data, path, *rest, **options)
        key = hashlib.sha256(MAGIC_NUMBER + os.fsencode(f"{sys.flags.optimize}{path}\0") + data).hexdigest()
        entry = os.path.join(folder, key)
        with contextlib.suppress(OSError, ValueError, EOFError, TypeError), open(entry, "rb") as file:
            os.utime(entry)
            return marshal.loads(file.read())
        code = usual(loader, data, path, *rest)
        with contextlib.suppress(OSError):
            with open(f"{entry}.{os.getpid()}", "wb") as draft:
                draft.write(marshal.dumps(code))
            os.replace(draft.name, entry)
        return code

    SourceFileLoader.source_to_code = source_to_code  # type: ignore[assignment, method-assign]
