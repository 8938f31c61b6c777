"""Each kind of input, from the file to blocks and on to a mesh, and each format of result."""

import struct
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import trimesh

import unvoxel
from benchmarks.bench import NONE, Bench, Table, duration
from benchmarks.models import MUG
from unvoxel.blocks.to_mesh import block_mesh
from unvoxel.formats import MESH_FORMATS
from unvoxel.formats.write import write_surface


def table(bench: Bench) -> Table:
    yield ["File", "Size", "Writing", "Reading it as blocks", "Reading and upscaling"]
    for name, path, writing in _files(bench):
        reading = bench.warm(partial(unvoxel.load, path))
        whole = bench.warm(partial(unvoxel.upscale, path), primed=path != MUG)
        yield [name, f"{path.stat().st_size / 1000:,.0f} kB", writing, duration(reading), duration(whole)]


def _files(bench: Bench) -> Iterator[tuple[str, Path, str]]:
    """The mug in every form, each with the time to write it if Unvoxel does that."""
    blocks = unvoxel.load(MUG)
    grid = np.insert(blocks.palette.colours, 3, 255, 1)[blocks.labels] * blocks.filled[..., None]
    yield "`.vox`", MUG, NONE
    for ending, save in ((".npy", np.save), (".qb", _save_qb), (".binvox", _save_binvox)):
        save(bench.folder / f"mug{ending}", grid)
        yield f"`{ending}`", bench.folder / f"mug{ending}", NONE

    dense = unvoxel.upscale(blocks, faces=0, scale=4).surface
    for kind, surface in (("Blocky", block_mesh(blocks)), ("Smooth", dense)):
        for ending in MESH_FORMATS:
            path = bench.folder / f"mug.{ending}"
            writing = bench.warm(partial(write_surface, path, surface, np.eye(4)))
            yield f"{kind} `.{ending}`, {len(surface.faces):,} triangles", path, duration(writing)


def _save_qb(path: Path, grid: np.ndarray) -> None:
    """`grid` is (X, Y, Z, 4) RGBA. The file is uncompressed and left-handed, with Y up."""
    x, y, z = grid.shape[:3]
    header = struct.pack("<6IB6i", 257, 0, 0, 0, 0, 1, 0, x, z, y, 0, 0, 0)
    path.write_bytes(header + grid.transpose(1, 2, 0, 3).tobytes())


def _save_binvox(path: Path, grid: np.ndarray) -> None:
    cube = np.pad(grid[..., 3] > 0, [(0, max(grid.shape) - side) for side in grid.shape[:3]])
    path.write_bytes(trimesh.exchange.binvox.export_binvox(trimesh.voxel.VoxelGrid(cube)))
