"""The decorators that compile functions with Numba, and the few operations that compiled code lacks."""

import re
import zlib
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic

Decorator = Callable[[Callable], Callable]

# Kernels allocate nothing, so they can do without reference counts, which would take most of their time.
_SETTINGS: dict[str, Any] = {"error_model": "numpy", "fastmath": {"contract"}, "_nrt": False}
_PRIVATE: dict[str, Any] = {"no_cpython_wrapper": True, "no_cfunc_wrapper": True, **_SETTINGS}
_PACKAGES = Path(__file__).parents[2]


@cache
def _digest(path: Path) -> int:
    """Of a source file, and of those that it imports from its own package, however indirectly."""
    source = path.read_bytes()
    digest = zlib.crc32(source)
    for module, names in re.findall(rb"^from (unvoxel[\w.]*) import (.*)", source, re.MULTILINE):
        stem = _PACKAGES.joinpath(*module.decode().split("."))
        for other in (stem, *(stem / name.strip() for name in names.decode().split(","))):
            if other.with_suffix(".py").is_file():
                digest = zlib.crc32(_digest(other.with_suffix(".py")).to_bytes(4), digest)
    return digest


def _cached(function: Callable, **settings: Any) -> Callable:
    # Numba's cache watches only a function's own file, although helpers and constants from others are
    # compiled in. It files the code under this name.
    function.__qualname__ += f"_{_digest(Path(function.__code__.co_filename)):08x}"
    return numba.njit(cache=True, nogil=True, **settings)(function)


kernel: Decorator = partial(_cached, **_SETTINGS)
"""Compiles a function that Python calls, and that allocates nothing."""

compiled: Decorator = _cached
"""Compiles a function that may allocate."""

compiled_loosely: Decorator = partial(_cached, fastmath=True)
"""The same, with arithmetic in whichever order is fastest."""

helper: Decorator = numba.njit(**_PRIVATE)
"""Compiles a function that only compiled code may call."""

inline: Decorator = numba.njit(forceinline=True, **_PRIVATE)
"""Compiles a helper into each of its callers."""

# Casts to 64 bits. Numba compiles a helper anew for each mix of types, and `float` leaves float32 as it is.
real: Callable[[Any], float] = np.float64  # type: ignore[assignment]
whole: Callable[[Any], int] = np.int64  # type: ignore[assignment]


def _lowest_bit(_: Any, bits: Any) -> tuple[Any, Callable]:
    def build(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], context.get_constant(numba.boolean, False))

    return bits(bits), build


lowest_bit: Callable[[int], int] = intrinsic(_lowest_bit)  # type: ignore[assignment]
