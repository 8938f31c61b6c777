"""Opens and replaces files so that a failure names the file and loses nothing."""

import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from unvoxel.core.errors import UnvoxelError, explanation
from unvoxel.core.limits import MAX_FILE_BYTES, check_count


@contextmanager
def about(path: Path | str) -> Iterator[None]:
    """Turn what goes wrong with the input `path` into an UnvoxelError that starts with it."""
    try:
        yield
    except Exception as error:
        message = explanation(error)
        if message is None and isinstance(error, OSError):
            message = f"{error.strerror or error}. Check the path and its permissions."
        if message is None or message.startswith(f"{path}: "):
            raise
        raise UnvoxelError(f"{path}: {message}") from error


def check_input(path: Path) -> None:
    """Refuse what is missing, empty, too large or not a plain file."""
    size = path.stat().st_size
    if not path.is_file():
        raise UnvoxelError("This is not a file. Name the model files themselves, such as folder/*.vox.")
    if size == 0:
        raise UnvoxelError("The file is empty. Save or copy it again.")
    check_count(size, MAX_FILE_BYTES, "bytes")


def identities(paths: Iterable[Path]) -> set[tuple[int, int]]:
    """What tells the existing files apart, whatever link or spelling leads to them."""
    found = set()
    for path in paths:
        with suppress(OSError):
            status = path.stat()
            found.add((status.st_dev, status.st_ino))
    return found


def check_output(path: Path, inputs: set[tuple[int, int]]) -> None:
    """Refuse an output that would replace a folder, or one of the inputs with these `identities`."""
    if not path.exists():
        return
    if not path.is_file():
        raise UnvoxelError(f"The output {path} exists and is not a file. Choose another name.")
    if identities([path]) & inputs:
        raise UnvoxelError(f"The output {path} would replace an input. Choose another name or folder.")


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` only once it is complete."""
    target = path.resolve()
    draft = target.with_name(f".unvoxel-{secrets.token_hex(6)}.part")
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("x+b") as file:
                yield file
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise UnvoxelError(
            f"Could not write {path}: {error.strerror or error}. Free some space, or choose another folder."
        ) from error
