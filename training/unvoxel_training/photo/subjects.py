"""The coloured meshes that are photographed for training."""

from dataclasses import replace

import numpy as np

from unvoxel.blocks.source import SourceMesh
from unvoxel_training.data.generated import generated_shape
from unvoxel_training.data.sources import Source, read_model
from unvoxel_training.data.toys import generated_toy


def read_subject(source: Source, random: np.random.Generator) -> SourceMesh:
    """A mesh without loose vertices. Takes after the first are stretched a little, and half are mirrored."""
    if source.path is None:
        return generated_toy(random) if source.take % 4 else SourceMesh(*generated_shape(random))
    mesh = read_model(source.path, source.up)
    vertices = mesh.vertices
    if source.take:
        vertices = vertices * (random.uniform(0.88, 1.12, 3) * [random.choice([-1, 1]), 1, 1])
    return replace(mesh, vertices=vertices)
