"""The coloured meshes that are photographed for training."""

from dataclasses import replace

import numpy as np

from unvoxel.blocks.source import SourceMesh
from unvoxel.errors import UnvoxelError
from unvoxel.formats.mesh_file import read_mesh
from unvoxel_training.data.generated import generated_shape
from unvoxel_training.data.sources import Source
from unvoxel_training.photo.toys import generated_toy


def read_subject(source: Source, random: np.random.Generator) -> SourceMesh:
    """A mesh without loose vertices. Takes after the first are stretched a little, and half are mirrored."""
    if source.path is None:
        return generated_toy(random) if source.take % 4 else SourceMesh(*generated_shape(random))
    mesh = read_mesh(source.path)
    used, faces = np.unique(mesh.faces, return_inverse=True)
    vertices = mesh.vertices[used].astype(np.float64)
    if not np.ptp(vertices, axis=0).max() > 0:
        raise UnvoxelError(f"{source.path.name} has no surface. Remove it or export it again.")
    if source.take:
        vertices *= random.uniform(0.88, 1.12, 3) * [random.choice([-1, 1]), 1, 1]
    return replace(mesh, vertices=vertices, faces=faces.reshape(-1, 3))
