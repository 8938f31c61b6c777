"""Holds Python to Windows' 260 characters, as Wine does not. tools/wine.py installs it as sitecustomize."""

import errno
import os
import sys
from typing import Any

_PATHS = {
    "open": 1,
    "os.listdir": 1,
    "os.mkdir": 1,
    "os.remove": 1,
    "os.rename": 2,
    "os.rmdir": 1,
    "os.scandir": 1,
}


def _refuse_long_paths(event: str, arguments: tuple[Any, ...]) -> None:
    for path in arguments[: _PATHS.get(event, 0)]:
        if isinstance(path, str | os.PathLike):
            whole = os.path.abspath(path)  # noqa: PTH100
            if len(whole) >= 260 and not whole.startswith("\\\\?\\"):
                raise FileNotFoundError(errno.ENOENT, "The system cannot find the path specified", path)


sys.addaudithook(_refuse_long_paths)
