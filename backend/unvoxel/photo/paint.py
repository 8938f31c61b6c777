"""Colours: the photo's on the seen side, and on the rest those that are common nearby."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import torch
from scipy import ndimage

from unvoxel.blocks.grid import Blocks
from unvoxel.blocks.to_mesh import block_mesh
from unvoxel.core.colour import perceived
from unvoxel.core.grids import exposed, spread_out
from unvoxel.core.mesh import Surface, unit
from unvoxel.core.palette import label_colours
from unvoxel.photo.camera import from_cells
from unvoxel.photo.stand import BLOCK, Standing
from unvoxel.photo.viewpoint import sampled
from unvoxel.pictures.painting import textured, trusted
from unvoxel.pictures.projection import lay

_PICTURE = 768  # Pixels across the frame.
_FRINGE = 5  # Of those, along the outline, where the background mixes in.
_TEXELS = 10  # Along a block, at the least.
_SWATCHES = 800  # Seen points that the unseen colours are drawn from.
_BLOCK_COLOURS = 24
_ALIKE = 0.09  # In Oklab: colours this near count as one.
_LAYERED = np.array([1, 1, 2.2], np.float32)  # Things keep their colour around them more than up and down.


class Painter:
    """Gives colours to points, in blocks, on or near a `surface` of `standing`."""

    def __init__(self, standing: Standing, surface: Surface) -> None:
        self._standing, viewpoint = standing, standing.viewpoint
        colours, coverage = viewpoint.cutout.framed(_PICTURE)
        self._photo = spread_out(
            colours, trusted(ndimage.distance_transform_edt(coverage > 0.5), _FRINGE)
        ).astype(np.float32)
        projection = standing.projection(surface)
        depths, covered = projection.depths[..., 0], np.isfinite(projection.depths[..., 0])
        lenient = ndimage.maximum_filter(spread_out(projection.depths, covered), (2, 2, 1))
        self._projection = replace(projection, depths=lenient)
        self._unseen = self._guessed(*self._swatches(depths, covered & viewpoint.mask))

    def colours(self, points: np.ndarray, normals: np.ndarray) -> np.ndarray:
        """(N, 3) uint8 sRGB at (N, 3) points with (N, 3) unit normals."""
        colours = sampled(self._unseen, (points + 1) / np.array(self._unseen.shape[:3], np.float32))
        if self._standing.mirrored:
            self._project(
                colours, self._standing.reflected(points), normals * np.array([-1, 1, 1], np.float32)
            )
        self._project(colours, points, normals)
        return np.rint(colours).astype(np.uint8)

    def _project(self, colours: np.ndarray, points: np.ndarray, normals: np.ndarray) -> None:
        """Lay the photo over `colours`, fading it where the surface turns away or is hidden."""
        seen = self._projection.see(points, normals)
        insets = self._standing.viewpoint.inset(seen.places) / BLOCK
        shown = (
            _ramp(seen.facing, 0.05, 0.4) * _ramp(seen.hidden[0] / BLOCK, 2, 0.7) * _ramp(insets, -1.5, -0.5)
        )
        lay(self._photo, seen.places, shown, colours)

    def _swatches(self, depths: np.ndarray, seen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """(S, 3) points in blocks, spread over the seen surface, and their (S, 3) colours."""
        pixels = np.random.default_rng(0).permutation(np.argwhere(seen))[:_SWATCHES]
        places = np.column_stack([(pixels + 0.5) / len(depths), depths[tuple(pixels.T)]])
        upright = self._standing.viewpoint.camera.unproject(from_cells(places, 1))
        points = ((upright - self._standing.corner) / BLOCK).astype(np.float32)
        return points, sampled(self._photo, places[:, :2])

    def _guessed(self, points: np.ndarray, colours: np.ndarray) -> np.ndarray:
        """(X + 2, Y + 2, Z + 2, 3) a colour for each block, and for those around the grid."""
        filled = np.pad(self._standing.filled, 1)
        shell = ndimage.maximum_filter(filled, 3) & ~ndimage.minimum_filter(filled, 3)
        nodes = (np.argwhere(shell) - 0.5).astype(np.float32)
        if self._standing.mirrored:
            points, colours = np.vstack([points, self._standing.reflected(points)]), np.vstack([colours] * 2)
        grid = np.zeros((*filled.shape, 3), np.float32)
        batches = np.array_split(nodes, 1 + len(nodes) // 512)
        grid[shell] = np.concatenate(list(_prevailing(batches, points, colours)))
        return ndimage.gaussian_filter(spread_out(grid, shell), (0.8, 0.8, 0.5, 0))


def painted(surface: Surface, standing: Standing) -> Surface:
    return textured(surface, Painter(standing, surface).colours, _TEXELS)


def painted_blocks(standing: Standing) -> Blocks:
    """In few enough colours to edit by hand."""
    blocks, filled, bare = standing.blocks, standing.filled, exposed(standing.filled)
    slopes = np.stack(np.gradient(ndimage.gaussian_filter(np.pad(filled, 1).astype(np.float32), 1.5)), 3)
    normals = unit(-slopes[1:-1, 1:-1, 1:-1][bare])
    points = (np.argwhere(bare) + 0.5 + 0.5 * normals).astype(np.float32)
    colours = Painter(standing, block_mesh(blocks)).colours(points, normals)
    labels = np.zeros(filled.shape, np.uint16)
    labels[bare], palette = label_colours(colours, most=_BLOCK_COLOURS)
    return replace(blocks, labels=spread_out(labels, bare) * filled, palette=palette)


def _prevailing(batches: list[np.ndarray], points: np.ndarray, colours: np.ndarray) -> Iterator[np.ndarray]:
    """For each (N, 3) batch of places, the (N, 3) colour that most swatches around agree on.

    A plain mean would be muddy, and the nearest swatch would print the face on the back of the head.
    """
    looks = torch.from_numpy(perceived(np.rint(colours).astype(np.uint8))) * torch.tensor([0.7, 1, 1])
    alike = torch.exp(-((torch.cdist(looks, looks) / _ALIKE) ** 2))  # (S, S)
    common = alike.mean(1).sqrt()
    for places in batches:
        gaps = torch.cdist(torch.from_numpy(places * _LAYERED), torch.from_numpy(points * _LAYERED))
        weights = common / (gaps**2 + 4) ** 2  # (N, S)
        weights /= weights.sum(1, keepdim=True)
        weights *= (weights @ alike) ** 4
        yield (weights @ torch.from_numpy(colours) / weights.sum(1, keepdim=True)).numpy()


def _ramp(values: np.ndarray, start: float, end: float) -> np.ndarray:
    """Smoothly from 0 at `start` to 1 at `end`."""
    share = ((values - start) / (end - start)).clip(0, 1)
    return share * share * (3 - 2 * share)
