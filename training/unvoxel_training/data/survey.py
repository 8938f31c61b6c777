"""A first look at a folder: which files can be used, which way is up, and which to hold out."""

from pathlib import Path

import numpy as np

from unvoxel.core.errors import UnvoxelError
from unvoxel.core.mesh import scaled_normals
from unvoxel.formats.axes import file_to_z_up
from unvoxel_training.data.cache import Arrays, prepare
from unvoxel_training.data.generated import Mesh
from unvoxel_training.data.likeness import held_out, signature
from unvoxel_training.data.sources import Source, mesh_files, read_shape
from unvoxel_training.data.upright import stance, voted_up
from unvoxel_training.status import Tracker

_SAMPLES = 4096


def survey(paths: list[Path], up: str | None, cache: Path, tracker: Tracker) -> dict[Source, np.ndarray]:
    """The signature of each usable mesh. Of files with the same content, the first is used."""
    found = prepare([Source(path, 0, "z") for path in paths], _first_look, cache, tracker)
    firsts: dict[Path, Path] = {}
    signatures: dict[Path, np.ndarray] = {}
    stances: dict[str, list[np.ndarray]] = {}
    for source, file in found.items():
        assert source.path
        if firsts.setdefault(file, source.path) != source.path:
            tracker.skip(source.path, f"It is a copy of {firsts[file]}.")
            continue
        with np.load(file) as arrays:
            signatures[source.path] = arrays["signature"]
            stances.setdefault(source.path.suffix.lower(), []).append(arrays["stances"])
    if not signatures:
        raise UnvoxelError(f"None of the meshes could be read. {paths[0]}: {tracker.skipped[paths[0]]}")
    ups = {suffix: up or voted_up(np.array(each)) for suffix, each in stances.items()}
    return {_source(path, ups[path.suffix.lower()]): each for path, each in signatures.items()}


def split(
    folder: Path, validation: Path | None, up: str | None, seed: int, cache: Path, tracker: Tracker
) -> tuple[list[Source], list[Source]]:
    """The meshes to train and to validate on."""
    given = set(mesh_files(validation)) if validation else set()
    # Those given for validation come first, so that it is a copy in the training folder that is left out.
    paths = [*sorted(given), *(path for path in mesh_files(folder) if path not in given)]
    meshes = survey(paths, up, cache, tracker)
    held = [each.path in given for each in meshes] if given else held_out(np.array([*meshes.values()]), seed)
    parts = [[each for each, out in zip(meshes, held, strict=True) if out == side] for side in (False, True)]
    if not all(parts):
        raise UnvoxelError("Training and validation each need a mesh of their own that can be read.")
    return parts[0], parts[1]


def surface_samples(mesh: Mesh) -> tuple[np.ndarray, np.ndarray]:
    """(N, 3) points spread evenly over a surface, and their unit normals."""
    corners, normals = mesh[0][mesh[1]], scaled_normals(*mesh)
    areas = np.linalg.norm(normals, axis=1)
    if not areas.sum() > 0:
        raise UnvoxelError("Its faces have no area. Remove it or export it again.")
    faces = np.searchsorted(np.cumsum(areas), (np.arange(_SAMPLES) + 0.5) / _SAMPLES * areas.sum())
    shares = np.random.default_rng(0).dirichlet(np.ones(3), _SAMPLES)
    return np.einsum("nk,nkd->nd", shares, corners[faces]), normals[faces] / areas[faces, None]


def _first_look(source: Source) -> Arrays:
    assert source.path
    mesh = read_shape(source.path, source.up)
    points, normals = surface_samples(mesh)
    stances = [stance(points, mesh[0], axis) for axis in (1, 2)]
    return {"signature": signature(points, normals), "stances": np.array(stances)}


def _source(path: Path, up: str | None) -> Source:
    usual = np.array_equal(file_to_z_up(path, up), file_to_z_up(path, None))
    return Source(path, 0, None if usual else up)
