"""Reads Qubicle's binary exchange files."""

import math
from dataclasses import replace

import numpy as np

from unvoxel.blocks.from_array import blocks_from_array
from unvoxel.blocks.grid import cropped
from unvoxel.blocks.model import Model, Scene
from unvoxel.core.errors import UnvoxelError
from unvoxel.core.kernels import compiled
from unvoxel.core.limits import MAX_CELLS, MAX_PARTS, check_count, check_grid
from unvoxel.core.parts import Part
from unvoxel.core.transforms import affine
from unvoxel.formats.cursor import Cursor, cut_short, damaged

_RUN, _END_OF_SLICE = 2, 6
_CUT_SHORT, _OVERRUN = -1, -2


def read_qb(data: bytes) -> Scene:
    """A part for each matrix, about its position, turned from Qubicle's Y up, one unit a block."""
    file = Cursor(data)
    _version, bgra, right_handed, compressed, _masked, count = file.unpack("6I")
    if max(bgra, right_handed, compressed) > 1:
        raise UnvoxelError("This is not a Qubicle Binary file. Export it from Qubicle as .qb.")
    check_count(count, MAX_PARTS, "matrices")

    parts, cells = [], 0
    for number in range(count):
        name = bytes(file.take(*file.unpack("B"))).decode(errors="replace") or f"Matrix {number}"
        shape, (x, y, z) = file.unpack("3I")[::-1], file.unpack("3i")  # The shape is in z, y, x.
        check_grid(shape[::-1])
        cells += math.prod(shape)
        check_count(cells, MAX_CELLS, "cells in its matrices")
        words = _take_runs(file, shape) if compressed else file.array("<u4", math.prod(shape))
        if compressed:
            runs, words = words, np.zeros(math.prod(shape), np.uint32)
            _expand_runs(runs, shape[0], shape[1] * shape[2], words)
        if bgra:
            words = words & 0xFF00FF00 | words >> 16 & 0xFF | (words & 0xFF) << 16
        # Alpha may be a mask of visible sides, but it is 0 only where there is no voxel.
        rgba = words.view(np.uint8).reshape(*shape, 4).transpose(2, 0, 1, 3)
        if rgba[..., 3].any():
            blocks = blocks_from_array(rgba[:, ::-1] if right_handed else rgba)
            blocks = cropped(replace(blocks, transform=affine(np.eye(3), (0, -shape[0] * right_handed, 0))))
            parts.append(Part(name, Model((blocks,)), affine(np.eye(3), (x, -z if right_handed else z, y))))
    if not parts:
        raise UnvoxelError("The file holds no voxels. Choose one with a model in it.")
    return Scene(parts)


def _take_runs(file: Cursor, shape: tuple[int, ...]) -> np.ndarray:
    """The words of one compressed matrix, checked but not yet expanded."""
    rest = np.frombuffer(file.rest, "<u4", len(file.rest) // 4)
    length = _expand_runs(rest, shape[0], shape[1] * shape[2], np.zeros(0, np.uint32))
    if length < 0:
        raise cut_short() if length == _CUT_SHORT else damaged("a slice holds more voxels than fit in it")
    return file.array("<u4", length)


@compiled
def _expand_runs(words: np.ndarray, slices: int, area: int, out: np.ndarray) -> int:
    """Decode into `out`, which may be empty, and return how many words that took."""
    at = 0
    for depth in range(slices):
        filled = 0
        while at < len(words) and words[at] != _END_OF_SLICE:
            length = 1
            if words[at] == _RUN:
                if at + 2 >= len(words):
                    return _CUT_SHORT
                length = int(words[at + 1])
                at += 2
            if filled + length > area:
                return _OVERRUN
            for cell in range(depth * area + filled, min(depth * area + filled + length, len(out))):
                out[cell] = words[at]
            filled += length
            at += 1
        if at == len(words):
            return _CUT_SHORT
        at += 1
    return at
