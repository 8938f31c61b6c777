"""From a lattice of blocks to its smooth field."""

from collections.abc import Callable, Collection

import numpy as np
from scipy import ndimage

from unvoxel.networks.upscaler import Upscaler
from unvoxel.options import Options
from unvoxel.shape import adjust
from unvoxel.shape.bricks import Bricks
from unvoxel.shape.carve import carve
from unvoxel.shape.field import Field
from unvoxel.shape.lattice import MARGIN, Lattice

Progress = Callable[[str, float], None]
STAGES = ("depth", "silhouette", "polish")
_ROOT_DEPTH = 2  # In blocks. Windows there reach round to the far margin, which is just as empty.


def build_field(
    lattice: Lattice,
    locked: np.ndarray | None,
    model: Upscaler,
    options: Options,
    progress: Progress,
    stages: Collection[str] = STAGES,
) -> Field:
    """Super-resolve the six ODMs, carve, polish and hold the promises.

    Leaving out some `stages` shows what each one earns.
    """
    tile_axes = ["xyz".index(name) for name in options.tileable or ""]
    stands = options.flat_base and lattice.fit == "keep" and 2 not in tile_axes
    seen = _continued(lattice if locked is None else _unlocked(lattice, locked), tile_axes)
    seen = _rooted(seen) if stands else seen
    bricks = None
    if "depth" in stages or "silhouette" in stages:
        progress("Super-resolving", 0.0)
        views = model.super_resolve(seen)
        progress("Carving", 0.3)
        bricks = carve(seen, views, "depth" in stages, "silhouette" in stages)
    if "polish" in stages:
        progress("Polishing", 0.4)
        bricks = model.polish(seen, bricks) or bricks
    if bricks is None:
        raise ValueError(f"a {model.architecture} model predicts nothing with the stages {stages}")
    progress("Polishing", 0.9)
    bricks = adjust.soften(bricks, seen, options.softness)
    adjust.towards_promises(bricks, seen, stands)

    box = np.array([[-np.inf, -np.inf, MARGIN if stands else -np.inf], [np.inf] * 3])
    for axis in tile_axes:
        box[:, axis] = MARGIN, lattice.filled.shape[axis] - MARGIN
    tile = tuple(slice(MARGIN, -MARGIN) if axis in tile_axes else slice(None) for axis in range(3))
    return Field.bounded(lattice, Bricks(bricks.index[tile], bricks.values), locked, box)


def _unlocked(lattice: Lattice, locked: np.ndarray) -> Lattice:
    """The blocks to smooth, and one layer of the locked ones that they join, to which they stay attached.

    Shown all the locked blocks, the networks would spread a fillet over them.
    """
    wanted = ndimage.binary_dilation(lattice.filled & ~locked) & lattice.filled
    return Lattice(wanted, lattice.fit, lattice.labels * wanted) if wanted.any() else lattice


def _continued(lattice: Lattice, axes: list[int]) -> Lattice:
    """The blocks carried on past both ends of `axes`, so that no edge is rounded where tiles meet."""
    if not axes:
        return lattice
    labels = lattice.labels[(slice(MARGIN, -MARGIN),) * 3]
    for axis in axes:
        repeats = np.array_equal(labels.take(0, axis) > 0, labels.take(-1, axis) > 0)
        widths = [(MARGIN, MARGIN) if other == axis else (0, 0) for other in range(3)]
        labels = np.pad(labels, widths, "wrap" if repeats else "edge")
    return Lattice.around(labels, lattice.fit)


def _rooted(lattice: Lattice) -> Lattice:
    """Walls and legs carried on into the ground, so that they meet it squarely.

    A footprint that widens above, as a wheel's or a ball's does, is left to be rounded.
    """
    lowest, above = lattice.filled[:, :, MARGIN], lattice.filled[:, :, MARGIN + 1]
    footprints = ndimage.label(lowest)[0]
    widening = footprints[ndimage.binary_dilation(above & ~lowest)]
    labels = lattice.labels.copy()
    labels[:, :, MARGIN - _ROOT_DEPTH : MARGIN] = (labels[:, :, MARGIN] * ~np.isin(footprints, widening))[
        ..., None
    ]
    return Lattice(labels > 0, lattice.fit, labels)
