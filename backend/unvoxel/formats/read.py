"""Any input file as blocks, or as a scene of them."""

import tokenize
from dataclasses import replace
from pathlib import Path

import numpy as np

from unvoxel.blocks.from_array import blocks_from_array
from unvoxel.blocks.grid import Blocks, noted
from unvoxel.blocks.merging import merged, upright
from unvoxel.blocks.model import Model, Scene, moved
from unvoxel.core.errors import UnvoxelError
from unvoxel.core.files import about, check_input
from unvoxel.core.limits import MAX_CELLS, MAX_POSES, check_count
from unvoxel.core.parts import (
    Part,
    at_frame,
    frame_count,
    in_axes,
    models_of,
    moving,
    placements,
    with_models,
)
from unvoxel.core.transforms import affine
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
    """As one grid: the blocks of a voxel file at one frame, or those found in or made from a mesh file."""
    path = Path(path)
    with about(path):
        unused = _checked(path, options)
        if path.suffix.lower() in VOXEL_SUFFIXES:
            return noted(_as_one(_read_voxels(path, replace(options, frame=options.frame or 0))), unused)
        # Numba is slow to import, so only the formats that need it do.
        from unvoxel.blocks.from_mesh import blocks_from_mesh
        from unvoxel.formats.mesh_file import read_mesh

        return noted(blocks_from_mesh(read_mesh(path, options.up), options), unused)


def read_scene(path: str | Path, options: Options) -> Scene:
    """The same, with its parts and frames."""
    path = Path(path)
    with about(path):
        unused = _checked(path, options)
        if path.suffix.lower() in MESH_SUFFIXES:
            from unvoxel.blocks.finding import scene_in
            from unvoxel.formats.mesh_file import read_meshes

            return scene_in(read_meshes(path, options.up), options).noted(unused)
        scene = _read_voxels(path, options)
        if any(moving(scene.parts)):
            scene = _merged_frames(scene) if options.merge else scene
        elif options.merge or len(placements(scene.parts)) == 1:
            scene = Scene.of(_as_one(scene))
        return scene.noted(unused)


def _checked(path: Path, options: Options) -> tuple[str, ...]:
    """Refuses what cannot be read. Returns notes on the options that do not apply to it."""
    check_input(path)
    suffix = path.suffix.lower()
    if suffix in _BLENDER_SUFFIXES:
        raise UnvoxelError(
            f"{suffix} files are read by Blender. Open it there and press Upscale, or export it as .glb."
        )
    if suffix not in VOXEL_SUFFIXES + MESH_SUFFIXES:
        known = ", ".join(VOXEL_SUFFIXES + MESH_SUFFIXES)
        raise UnvoxelError(f"This kind of file cannot be read. Save the model as one of {known}.")
    unused = () if suffix == ".vox" else options.unused(("frame", "frame_rate"), f"{suffix} files")
    return unused + (options.unused(("resolution",), "voxel files") if suffix in VOXEL_SUFFIXES else ())


def _read_voxels(path: Path, options: Options) -> Scene:
    match path.suffix.lower():
        case ".vox":
            scene = read_vox(path.read_bytes(), options.frame)
            if not any(moving(scene.parts)):
                scene = scene.noted(options.unused(("frame_rate",), "a result of one frame"))
        case ".binvox":
            scene = Scene.of(read_binvox(path.read_bytes(), file_to_z_up(path, options.up)))
        case ".npy":
            scene = Scene.of(blocks_from_array(_map_array(path)))
        case _:
            from unvoxel.formats.qb import read_qb

            scene = read_qb(path.read_bytes())
    if options.block_size is None:
        return scene
    scaling = affine(np.eye(3) * options.block_size / models_of(scene.parts)[0].grids[0].block_size, 0)
    return replace(
        scene, parts=in_axes(with_models(scene.parts, lambda model: model.moved(scaling)), scaling)
    )


def _as_one(scene: Scene) -> Blocks:
    """What a voxel file's scene shows at frame 0."""
    grids = [moved(model.grids[0], world) for _, model, world in placements(scene.parts)]
    return noted(upright(merged(grids)), scene.notes)


def _merged_frames(scene: Scene) -> Scene:
    """One model for all the frames that are alike."""
    count = frame_count(scene.parts)
    tracks = [each for part in scene.parts for each in (part.poses, part.shown) if each is not None]
    states = np.hstack([each.reshape(count, -1) for each in tracks])
    _, firsts, kinds = np.unique(states, axis=0, return_index=True, return_inverse=True)
    remedy = "Choose one frame, or do not merge the parts."
    check_count(len(firsts) * max(count, len(scene.parts)), MAX_POSES, "frames, counting each part's", remedy)
    parts: list[Part[Model]] = [Part("")]
    cells = 0
    for frame in sorted(firsts.tolist()):
        if placements(still := at_frame(scene.parts, frame)):
            blocks = _as_one(Scene(still))
            check_count(cells := cells + blocks.labels.size, MAX_CELLS, "cells in its frames", "Choose one.")
            shown = (kinds == kinds[frame]).ravel()
            parts.append(Part(f"Frame {frame}", Model((blocks,)), parent=0, shown=shown))
    return replace(scene, parts=parts)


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
