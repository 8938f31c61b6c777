"""Any input file as blocks."""

import tokenize
from pathlib import Path

import numpy as np

from unvoxel.blocks.from_array import blocks_from_array
from unvoxel.blocks.grid import Blocks, noted, resized
from unvoxel.core.errors import UnvoxelError
from unvoxel.core.files import about, check_input
from unvoxel.formats.axes import file_to_z_up
from unvoxel.formats.binvox import read_binvox
from unvoxel.formats.cursor import damaged
from unvoxel.formats.vox import read_vox
from unvoxel.options import Options

VOXEL_SUFFIXES = (".vox", ".qb", ".binvox", ".npy")
MESH_SUFFIXES = (".obj", ".gltf", ".glb", ".ply", ".stl", ".off")
_BLENDER_SUFFIXES = (".fbx", ".blend", ".dae", ".abc", ".usd", ".usda", ".usdc", ".usdz")
_MAPPING_PAST_THE_END = 8  # Windows calls it a lack of memory.


def read_blocks(path: str | Path, options: Options) -> Blocks:
    """The blocks of a voxel file, or those found in or made from a mesh file."""
    path = Path(path)
    suffix = path.suffix.lower()
    # Numba is slow to import, so only the formats that need it do.
    with about(path):
        check_input(path)
        unused = () if suffix == ".vox" else options.unused(("frame",), f"{suffix} files")
        if suffix in VOXEL_SUFFIXES:
            blocks = resized(_read_voxels(path, suffix, options), options.block_size)
            return noted(blocks, unused + options.unused(("resolution",), "voxel files"))
        if suffix in MESH_SUFFIXES:
            from unvoxel.blocks.from_mesh import blocks_from_mesh
            from unvoxel.formats.mesh_file import read_mesh

            return noted(blocks_from_mesh(read_mesh(path, options.up), options), unused)
        if suffix in _BLENDER_SUFFIXES:
            raise UnvoxelError(
                f"{suffix} files are read by Blender. Open it there and press Upscale, or export it as .glb."
            )
        known = ", ".join(VOXEL_SUFFIXES + MESH_SUFFIXES)
        raise UnvoxelError(f"This kind of file cannot be read. Save the model as one of {known}.")


def _read_voxels(path: Path, suffix: str, options: Options) -> Blocks:
    if suffix == ".vox":
        return read_vox(path.read_bytes(), options.frame)
    if suffix == ".binvox":
        return read_binvox(path.read_bytes(), file_to_z_up(path, options.up))
    if suffix == ".npy":
        return blocks_from_array(_map_array(path))
    from unvoxel.formats.qb import read_qb

    return read_qb(path.read_bytes())


def _map_array(path: Path) -> np.ndarray:
    """Mapping, unlike loading, neither unpickles nor allocates what the header claims."""
    try:
        return np.asarray(np.lib.format.open_memmap(path, mode="r"))
    except (ValueError, TypeError, OverflowError, SyntaxError, tokenize.TokenError) as error:
        raise damaged(f"it is cut short, or not a plain NumPy array ({error})") from error
    except OSError as error:
        if getattr(error, "winerror", None) == _MAPPING_PAST_THE_END:
            raise damaged("it is cut short") from error
        raise
