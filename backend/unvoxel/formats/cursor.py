"""Steps through binary data without ever trusting a length."""

import struct
from typing import Any

import numpy as np

from unvoxel.core.errors import UnvoxelError


def damaged(reason: str) -> UnvoxelError:
    """The error for a file that breaks its format's rules."""
    return UnvoxelError(f"The file is damaged: {reason}. Save or copy it again.")


def cut_short() -> UnvoxelError:
    """The error for a file that promises more than it holds."""
    return damaged("it is cut short")


class Cursor:
    """Reads little-endian values one after another."""

    def __init__(self, data: bytes | memoryview) -> None:
        self.rest = memoryview(data)

    def take(self, size: int) -> memoryview:
        if not 0 <= size <= len(self.rest):
            raise cut_short()
        taken, self.rest = self.rest[:size], self.rest[size:]
        return taken

    def unpack(self, layout: str) -> tuple[Any, ...]:
        return struct.unpack(f"<{layout}", self.take(struct.calcsize(f"<{layout}")))

    def integer(self) -> int:
        return int.from_bytes(self.take(4), "little", signed=True)

    def array(self, dtype: str | np.dtype, count: int) -> np.ndarray:
        return np.frombuffer(self.take(count * np.dtype(dtype).itemsize), dtype)
