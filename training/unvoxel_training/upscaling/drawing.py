"""Drawing a fresh example at random: of which kind, in which pose, and how coloured."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from unvoxel_training.data.generated import generated_shape
from unvoxel_training.data.poses import fit_to_cube, random_pose, typical_pose
from unvoxel_training.upscaling.assembly import assemble
from unvoxel_training.upscaling.shapes import ColouredMesh, Shape, built, sampled, touched
from unvoxel_training.upscaling.subjects import COLOURS, SUBJECTS, creature

Example = tuple[Shape, str]  # With its style, or "inside" for that fit.

# By kind: its style, and the share of its examples that have no colours.
_KINDS = {
    "assembled": ("crisp", 0.3),
    "built": ("crisp", 0.15),
    "sampled": ("organic", 0.5),
    "inside": ("inside", 0.6),
    "pair": ("auto", 0.0),
}
_UNNAMED = 0.65  # The share of the examples whose style the networks must tell from the blocks.
# How often a mesh is made into each kind. A user's own are mostly voxelised, as their results are scored.
_ODDS = {
    False: {"built": 0.48, "sampled": 0.3, "inside": 0.22},
    True: {"built": 0.1, "sampled": 0.1, "inside": 0.8},
}


def draw(model: ColouredMesh | Shape | None, typical: bool, random: Generator) -> Example | None:
    """From a mesh, from a pair's shape, or from nothing. None if this draw's blocks show nothing.

    A `typical` mesh is posed as it mostly will be when it is upscaled, which suits fine-tuning.
    """
    shape: Shape | None
    if isinstance(model, Shape):
        kind, shape = "pair", model
    elif model is None and random.random() < 0.9:
        kind, shape = "assembled", _assembled(random)
    else:
        kind = random.choice(list(_ODDS[typical]), p=list(_ODDS[typical].values()))
        shape = _from_mesh(kind, model or ColouredMesh.plain(*generated_shape(random)), typical, random)
    if shape is None or not shape.filled.any():
        return None
    style, plain = _KINDS[kind]
    colours = _recoloured(shape.colours * (random.random() >= plain), random)
    shape = _turned(replace(shape, colours=colours), not typical and random.random() < 0.2, random)
    return shape, style if kind == "inside" or random.random() > _UNNAMED else "auto"


def _assembled(random: Generator) -> Shape:
    odds = np.array(list(SUBJECTS.values()))
    subject = list(SUBJECTS)[random.choice(len(odds), p=odds / odds.sum())]
    palette = random.integers(0, 256, (random.integers(2, COLOURS + 1), 3), np.uint8)
    if random.random() < 0.2:  # Shades of one colour
        palette = (palette[0] * random.uniform(0.6, 1, (len(palette), 1))).astype(np.uint8)
    return assemble(subject(random), np.resize(palette, (COLOURS, 3)), 0.45 * (subject is creature))


def _from_mesh(kind: str, mesh: ColouredMesh, typical: bool, random: Generator) -> Shape | None:
    if kind == "built":
        return built(mesh, int(np.exp(random.uniform(np.log(8), np.log(38)))), random)
    if typical or random.random() < (0.75 if kind == "inside" else 0.35):
        vertices = typical_pose(mesh.vertices, random)
    else:
        vertices = fit_to_cube(random_pose(mesh.vertices, random), random.integers(8, 34))
    if kind == "inside":
        return touched(replace(mesh, vertices=vertices))
    return sampled(replace(mesh, vertices=vertices + random.random(3) * (random.random() < 0.4)))


def _turned(shape: Shape, tipped: bool, random: Generator) -> Shape:
    """Mirrored and turned, and still upright unless it is `tipped`."""
    order = random.permutation(3) if tipped else (*random.permutation(2), 2)
    flips = np.flatnonzero(random.integers(2, size=2 + tipped))
    grids = shape.filled, shape.colours, shape.field
    return Shape(*(np.flip(grid.transpose(*order, *range(3, grid.ndim)), flips).copy() for grid in grids))


def _recoloured(colours: np.ndarray, random: Generator) -> np.ndarray:
    """With what artists colour that is not shape: stripes, patches, and shades at random."""
    if not colours.any() and random.random() < 0.75:
        return colours
    colours, shape = colours.astype(np.float32) + 128 * (not colours.any()), np.array(colours.shape[:3])
    for _ in range(random.integers(1, 9) * (random.random() < 0.4)):
        size = np.where(random.random(3) < 0.4, shape, random.integers(1, 5, 3))
        low = random.integers(0, np.maximum(shape - size, 0) + 1)
        patch = colours[tuple(map(slice, low, low + size))]
        patch[...] = random.integers(0, 256, 3) if random.random() < 0.6 else patch * random.uniform(0.6, 1.3)
    if random.random() < 0.25:
        where = (colours == colours[tuple(random.integers(shape))]).all(3) | (random.random() < 0.4)
        shades = random.uniform(0.04, 0.25) * random.integers(-1, 2, shape)
        colours *= 1 + (shades * where * (random.random(shape) < random.uniform(0.1, 1)))[..., None]
    return colours.clip(0, 255).astype(np.uint8)
