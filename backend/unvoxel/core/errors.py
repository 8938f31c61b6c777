"""The one error that users are meant to read, and telling a lack of memory from a fault of ours."""

import errno
import re

OUT_OF_MEMORY = (
    "Unvoxel ran out of memory. Close other programs and try again. "
    "If upscaling, lower Detail (--scale) or split the model."
)
# Torch has an error type for CUDA's allocator alone. All others raise a RuntimeError in their own words.
_NO_MEMORY = re.compile(
    "out of memory"  # CUDA and MPS
    "|ALLOC(ATION)?_FAILED|when calling `cublasCreate"  # cuBLAS and cuDNN, which allocate for themselves
    "|Invalid buffer size"  # More than Metal gives at once
    "|can't allocate memory|Cannot allocate memory|bad_alloc"  # The CPU on Linux and macOS
    "|not enough memory|bad allocation"  # The CPU on Windows
)
_WINDOWS_COMMIT_LIMIT = 1455


class UnvoxelError(Exception):
    """Bad input or a failed job. The message names the cause and a remedy."""


def explanation(error: BaseException) -> str | None:
    """What to tell the user, or None for a fault of ours."""
    if isinstance(error, UnvoxelError):
        return str(error)
    return OUT_OF_MEMORY if is_out_of_memory(error) else None


def is_out_of_memory(error: BaseException) -> bool:
    if isinstance(error, OSError):
        return error.errno == errno.ENOMEM or getattr(error, "winerror", None) == _WINDOWS_COMMIT_LIMIT
    return (
        isinstance(error, MemoryError)
        or isinstance(error, RuntimeError)
        and bool(_NO_MEMORY.search(str(error)))
    )
