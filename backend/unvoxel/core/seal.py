"""Tells Unvoxel's own, unchanged files from anyone's work, by a checksum that each file holds of itself."""

import os
import re
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from unvoxel.core.errors import UnvoxelError
from unvoxel.core.files import replacing

_LABEL = b"Unvoxel seal "
BLANK_SEAL = "Unvoxel seal 00000000"
_HEAD, _CHUNK = 1024, 1 << 20
# How release 0.1, which sealed nothing, began the files that name their maker.
_UNSEALED = re.compile(
    rb'glTF.{12}JSON{"asset":{"version":"2.0","generator":"Unvoxel"},"scene":0,"scenes":\[{"nodes":\[0]}],'
    rb'"nodes":\[{"name":"[^"]*","mesh":0}],"meshes":|Unvoxel {73}'
    rb"|<!doctype html>\n<html .*: training report</title>",
    re.DOTALL,
)


@contextmanager
def sealed(path: Path) -> Iterator[BinaryIO]:
    """As `replacing`. The seal fills a BLANK_SEAL in the file's header, or else follows its end."""
    with replacing(path) as file:
        yield file
        if _LABEL not in _head(file):
            file.seek(0, os.SEEK_END)
            file.write(BLANK_SEAL.encode())
        place = _place(file)
        seal = _seal(file, place)
        file.seek(place)
        file.write(seal)


def is_replaceable(path: Path) -> bool:
    """Whether it is missing, empty, or just as Unvoxel wrote it."""
    try:
        with path.open("rb") as file:
            if not (head := _head(file)) or _UNSEALED.match(head):
                return True
            file.seek(place := _place(file))
            found = file.read(len(BLANK_SEAL))
            return found.startswith(_LABEL) and found == _seal(file, place)
    except OSError:
        return not path.exists()


def check_replaceable(path: Path) -> None:
    if not is_replaceable(path):
        raise UnvoxelError(
            f"{path} exists already, and may hold someone's work: it is not an unchanged result of Unvoxel. "
            "Choose another name or folder, or add --overwrite to replace it."
        )


def _head(file: BinaryIO) -> bytes:
    file.seek(0)
    return file.read(_HEAD)


def _place(file: BinaryIO) -> int:
    place = _head(file).find(_LABEL)
    return place if place >= 0 else max(file.seek(0, os.SEEK_END) - len(BLANK_SEAL), 0)


def _seal(file: BinaryIO, place: int) -> bytes:
    """For all of the file but the seal at `place`."""
    checksum = 0
    for start, end in ((0, place), (place + len(BLANK_SEAL), file.seek(0, os.SEEK_END))):
        for offset in range(file.seek(start), end, _CHUNK):
            checksum = zlib.crc32(file.read(min(_CHUNK, end - offset)), checksum)
    return _LABEL + b"%08x" % checksum
