"""Pairs: an artist's own blocks, and the finished mesh that they stand for."""

from pathlib import Path

import numpy as np
from scipy.spatial.transform import Rotation

from unvoxel.blocks.grid import Blocks, cropped
from unvoxel.blocks.pieces import without_cavities
from unvoxel.core.errors import UnvoxelError
from unvoxel.core.transforms import transformed
from unvoxel.formats.read import read_blocks
from unvoxel.options import Options
from unvoxel_training.data.distance import signed_distances
from unvoxel_training.data.generated import Mesh
from unvoxel_training.evaluation.metrics import iou
from unvoxel_training.upscaling.shapes import BORDER

_SUFFIXES = (".vox", ".qb", ".npy")  # A .binvox beside a mesh was made from it, not by hand.
_MOST_BLOCKS = 64**3  # In a pair's bounding box.
_LEAST_MATCH = 50  # The IoU of the blocks and those of the mesh, in percent.
_QUARTER_TURNS = Rotation.from_rotvec(np.outer(range(4), (0, 0, np.pi / 2))).as_matrix().round()


def blocks_beside(mesh: Path | None) -> Path | None:
    """The voxel file that has the mesh's name, if there is one."""
    paths = (mesh.with_suffix(each) for suffix in _SUFFIXES for each in (suffix, suffix.upper()) if mesh)
    return next(filter(Path.is_file, paths), None)


def paired(path: Path, mesh: Mesh) -> tuple[Blocks, Mesh]:
    """A voxel file's blocks with BORDER empty ones around them, and the mesh laid over them.

    The mesh may be in the blocks' own space. If it is not, it is turned and stretched to fill their box.
    """
    blocks = cropped(read_blocks(path, Options()))
    if blocks.labels.size > _MOST_BLOCKS:
        raise UnvoxelError(f"{path.name} spans more than {_MOST_BLOCKS:,} blocks. Split the pair into parts.")
    size, (vertices, faces) = np.array(blocks.labels.shape), mesh
    placings = [transformed(vertices, np.linalg.inv(blocks.transform))]
    for turned in vertices @ _QUARTER_TURNS:
        placings.append((turned - turned.min(0)) * size / np.ptp(turned, axis=0).clip(1e-9))
    placings = [each + BORDER for each in placings if (abs(each - size / 2) <= size / 2 + 1).all()]
    labels = np.pad(blocks.labels, BORDER)
    solid = without_cavities(labels > 0)
    matches = [iou(signed_distances(each, faces, solid.shape, 1.0).values > 0, solid) for each in placings]
    if max(matches) < _LEAST_MATCH:
        raise UnvoxelError(
            f"It does not look like {path.name}, its pair. Check which way is up, or rename one of them."
        )
    return Blocks(labels, blocks.palette), (placings[int(np.argmax(matches))], faces)
