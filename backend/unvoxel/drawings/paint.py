"""Colours: each drawing's on the side that it shows, and elsewhere those that reach its outline."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from unvoxel.core.grids import spread_out, widened
from unvoxel.core.kernels import inline, kernel
from unvoxel.core.mesh import Surface, scaled_normals
from unvoxel.core.palette import label_colours
from unvoxel.core.vectors import Vector, add, row, scaled, set_row, sub
from unvoxel.drawings.reading.masks import depth_in
from unvoxel.drawings.reading.sheet import Drawing
from unvoxel.pictures.paint import textured, trusted

_TEXELS = 450_000  # On the surface. They fit a texture of 1024 pixels.
_BROADEST_INK = 0.03  # Of the figure's longer side.
_DETAIL = 0.007  # Of the same. What is less than twice as wide is a line, not a part.
_COLOURS = 10  # That tell a figure's parts apart.
_PLAIN = 12  # Of 255. With less variety than this, the object needs no texture.
_FRONT_BIAS = 1.8  # A face is drawn in the side view too, and would show twice if both had an equal say.
_OFF = 0.15  # In blocks. Whether a point is hidden is asked this far off the surface.


@dataclass(frozen=True)
class Projection:
    """A mesh as a drawing sees it."""

    drawing: Drawing
    box: np.ndarray  # (2, 3) that the drawing is stretched over, in blocks
    depths: np.ndarray  # (2, A, B) the mesh's lowest and highest place along each pixel's ray

    @property
    def overlap(self) -> float:
        """The IoU of the two outlines."""
        covered, mask = np.isfinite(self.depths[0]), self.drawing.mask
        return np.count_nonzero(covered & mask) / np.count_nonzero(covered | mask)


class _Look(NamedTuple):
    rows: int  # The axes that a drawing spans,
    columns: int
    axis: int  # and the one that it looks along:
    side: int  # from the low end (-1), the high one (1) or both (0).
    bias: float


def painted(surface: Surface, projections: list[Projection]) -> Surface:
    """With a texture; in one colour if the drawings have only one; as it was if they have none."""
    layers = [(each, *_pictures(each.drawing)) for each in projections if each.drawing.pixels is not None]
    if not layers:
        return surface
    shown = np.concatenate([picture[each.drawing.mask][::11] for each, picture, _ in layers])
    if np.ptp(np.percentile(shown, [0.05, 99.95], 0), axis=0).max() < _PLAIN:
        return replace(surface, palette=label_colours(np.median(shown, 0)[None].astype(np.uint8))[1])
    # An object's left and right are mostly alike, which its front and back are not.
    flank = _flank_axis([each.drawing for each in projections])
    mirrored = sum(each.drawing.axis == flank for each, _, _ in layers) == 1

    def colours_at(points: np.ndarray, normals: np.ndarray) -> np.ndarray:
        colours, weights = np.zeros(points.shape), np.zeros(len(points))
        for each, picture, plain in layers:
            axis, across = each.drawing.axis, each.drawing.across
            side = 0 if mirrored and axis == flank else each.drawing.side
            look = _Look(across[0], across[1], axis, side, _FRONT_BIAS if axis == 1 - flank else 1.0)
            _lay(points, normals, look, each.box, each.depths, picture, plain, colours, weights)
        return (colours / weights[:, None] + 0.5).astype(np.uint8)

    area = np.linalg.norm(scaled_normals(surface.vertices, surface.faces), axis=1).sum()
    finest = max(max(each.drawing.mask.shape) / np.ptp(each.box, axis=0).max() for each, _, _ in layers)
    return textured(surface, colours_at, min(np.sqrt(_TEXELS / area), finest))


def _flank_axis(drawings: list[Drawing]) -> int:
    """The axis from the object's left to its right. That is X, unless only the side view is symmetric."""
    alike = {each.axis: (each.mask & each.mask[::-1]).sum() / each.mask.sum() for each in drawings}
    return int(alike.get(0, 0) > 0.97 and alike.get(1, 1) < 0.9)


def _pictures(drawing: Drawing) -> tuple[np.ndarray, np.ndarray]:
    """Two of (A, B, 3) uint8 that run on past the outline: the drawing, and the same without its details."""
    assert drawing.pixels is not None
    mask, pixels = drawing.mask, drawing.pixels
    insets = depth_in(np.pad(mask, 1))[1:-1, 1:-1]
    fringe = _ink_width(insets, pixels) + 2 * drawing.grain
    picture = np.ascontiguousarray(spread_out(pixels, trusted(insets, fringe)))
    half = picture[::2, ::2]
    wrapping = _wrapping(half, insets[::2, ::2] / 2, fringe / 2)
    plain = spread_out(half, wrapping).repeat(2, 0).repeat(2, 1)[: mask.shape[0], : mask.shape[1]]
    return picture, np.ascontiguousarray(plain)


def _ink_width(insets: np.ndarray, pixels: np.ndarray) -> int:
    """Of the dark line around a figure, in pixels. It marks an edge, and is no colour of the object."""
    rings = np.ceil(insets).astype(int).ravel()
    count = min(int(_BROADEST_INK * max(insets.shape)) + 3, rings.max())
    light = (np.bincount(rings, pixels.max(2).ravel()) / np.bincount(rings).clip(1))[1 : count + 1]
    darkest = int(light.argmin())
    within = light[darkest:].max()
    if light[darkest] > 0.7 * within:
        return 0
    return darkest + int(np.argmax(light[darkest:] > 0.25 * light[darkest] + 0.75 * within)) + 1


def _wrapping(picture: np.ndarray, insets: np.ndarray, fringe: float) -> np.ndarray:
    """(A, B) bool: the patches of colour that reach the outline. Stripes go round an object; eyes do not."""
    labels = label_colours(picture.reshape(-1, 3) & 0xF8, most=_COLOURS)[0].reshape(insets.shape)
    reach = max(round(_DETAIL * max(insets.shape)), 1)
    even = ndimage.minimum_filter(labels, 2 * reach + 1) == ndimage.maximum_filter(labels, 2 * reach + 1)
    patches = ndimage.label(even & (insets > 0))[0]
    reaching = np.bincount(patches[insets <= fringe + reach + 1], minlength=patches.max() + 1) > 0
    reaching[0] = False
    return widened(reaching[patches], reach - 1) if reaching.any() else insets >= 0


@kernel
def _lay(
    points: np.ndarray,
    normals: np.ndarray,
    look: _Look,
    box: np.ndarray,
    depths: np.ndarray,
    picture: np.ndarray,
    plain: np.ndarray,
    colours: np.ndarray,
    weights: np.ndarray,
) -> None:
    """Add one drawing to the weighted sums."""
    a, b, axis, side, bias = look
    rows, columns = picture.shape[0], picture.shape[1]
    per_u, per_v = rows / (box[1, a] - box[0, a]), columns / (box[1, b] - box[0, b])
    for n in range(len(points)):
        u, v = (points[n, a] - box[0, a]) * per_u, (points[n, b] - box[0, b]) * per_v
        off_u, off_v = u + _OFF * per_u * normals[n, a], v + _OFF * per_v * normals[n, b]
        depth, behind_low, behind_high = points[n, axis] + _OFF * normals[n, axis], 0.0, 0.0
        if 0 <= off_u < rows and 0 <= off_v < columns:
            behind_low = depth - depths[0, int(off_u), int(off_v)]
            behind_high = depths[1, int(off_u), int(off_v)] - depth
        behind = min(behind_low, behind_high) if side == 0 else behind_high if side > 0 else behind_low
        facing = abs(normals[n, axis]) if side == 0 else max(side * normals[n, axis], 0.0)
        seen = 1 - min(max(behind / (2 * _OFF), 0.0), 1.0)
        # Facing a point counts most, then grazing it. Views never quite agree, so one wins nearly outright.
        claim = seen * (facing + 0.1) + 0.02 * (1.5 - abs(normals[n, axis]))
        weight = (claim * bias) ** 20
        colour = _colour_at(plain, u, v)
        sharp = seen * min(max(4 * facing - 0.6, 0.0), 1.0)
        if sharp > 0:
            colour = add(colour, scaled(sub(_colour_at(picture, u, v), colour), sharp))
        set_row(colours, n, add(row(colours, n), scaled(colour, weight)))
        weights[n] += weight


@inline
def _colour_at(picture: np.ndarray, u: float, v: float) -> Vector:
    u, v = min(max(u - 0.5, 0.0), len(picture) - 1.0), min(max(v - 0.5, 0.0), picture.shape[1] - 1.0)
    colour = (0.0, 0.0, 0.0)
    for i in range(int(u), min(int(u) + 2, len(picture))):
        for j in range(int(v), min(int(v) + 2, picture.shape[1])):
            colour = add(colour, scaled(row(picture[i], j), (1 - abs(u - i)) * (1 - abs(v - j))))
    return colour
