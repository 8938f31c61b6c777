"""One block size for the parts of a model. Seen alone, a plain box of 4 x 4 x 12 blocks looks like three."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from unvoxel.blocks.grid import Blocks
from unvoxel.blocks.model import Model, moved
from unvoxel.core.grids import enlarge
from unvoxel.core.parts import Part, with_models, world_transforms
from unvoxel.core.transforms import affine

_FEW = 4  # Blocks along a grid. So few may each stand for several.
_LONGEST = 128  # Blocks that such a grid may be cut into.
_LONGEST_GUESS = 32  # The same, if no other grid shows the size.
_MOST_CUTS = 16  # Of the smallest block, in search of a size that all are made of.


def with_common_size(parts: Sequence[Part[Model]], known: float | None = None) -> list[Part[Model]]:
    """Grids that are too plain to show their block size take the others', or one `known` in the world."""
    placed = {
        id(grid): moved(grid, world)
        for part, world in zip(parts, world_transforms(parts), strict=True)
        if part.model
        for grid in part.model.grids
    }
    plain = {key: grid for key, grid in placed.items() if len(placed) + bool(known) > 1 and _is_plain(grid)}
    if not plain:
        return list(parts)
    sure = [grid for key, grid in placed.items() if key not in plain and grid.fit == "keep"]
    size = known or (
        _steps(max(sure, key=lambda grid: grid.labels.size)).min()
        if sure
        else _shared_size([*plain.values()])
    )

    def resized(grid: Blocks) -> Blocks:
        return _cut_up(grid, _steps(plain[id(grid)]) / size) if id(grid) in plain else grid

    return with_models(parts, lambda model: model.with_grids(resized))


def _steps(grid: Blocks) -> np.ndarray:
    """(3,) a block's sides."""
    return np.linalg.norm(grid.transform[:3, :3], axis=0)


def _is_plain(grid: Blocks) -> bool:
    is_simple = max(grid.labels.shape) <= _FEW or (grid.labels == grid.labels.flat[0]).all()
    return bool(is_simple) and grid.fit == "keep" and getattr(grid, "sides", None) is None


def _shared_size(grids: Sequence[Blocks]) -> float:
    """The largest size that the most of the blocks, and the steps between the grids, are made of."""
    steps, first = np.array([_steps(grid) for grid in grids]), grids[0].transform
    places = np.linalg.solve(first, [grid.transform for grid in grids])[:, :3, 3] * steps[0]
    longest = (steps * [grid.labels.shape for grid in grids]).max()
    sizes = np.quantile(steps, [1, 0.5, 0], method="lower")[:, None] / np.arange(1, _MOST_CUTS + 1)
    sizes = np.append(sizes[sizes * _LONGEST_GUESS >= longest], steps.max())

    def merit(size: float) -> tuple:
        return _are_whole(steps / size).sum(), _are_whole(abs(places) / size + 1).all(), size

    return float(max(sizes, key=merit))


def _are_whole(cuts: np.ndarray) -> np.ndarray:
    return (abs(cuts - np.rint(cuts).clip(1)) < 0.02).all(-1)


def _cut_up(grid: Blocks, cuts: np.ndarray) -> Blocks:
    """With each block cut in `cuts` (3,), if those are whole numbers."""
    if not _are_whole(cuts) or (cuts * grid.labels.shape).max() > _LONGEST + 0.5:
        return grid
    counts = np.rint(cuts).astype(int)

    def finer(cells: np.ndarray) -> np.ndarray:
        for axis, count in enumerate(counts):
            cells = enlarge(cells, count, (axis,))
        return cells

    return replace(
        grid,
        labels=finer(grid.labels),
        transform=grid.transform @ affine(np.diag(1 / counts), 0),
        locked=None if grid.locked is None else finer(grid.locked),
        styles={style: finer(marked) for style, marked in grid.styles.items()},
    )
