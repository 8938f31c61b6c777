"""Colours: each drawing's on the side that it shows, and elsewhere those that reach its outline."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy import ndimage

from unvoxel.core.grids import spread_out, widened
from unvoxel.core.kernels import compiled
from unvoxel.core.mesh import Surface, scaled_normals
from unvoxel.core.palette import label_colours
from unvoxel.core.transforms import affine
from unvoxel.drawings.layout.sheet import Drawing
from unvoxel.drawings.limbs import apart
from unvoxel.drawings.reading.masks import depth_in
from unvoxel.pictures.painting import textured, trusted
from unvoxel.pictures.projection import Projection, Seen, lay

_TEXELS = 450_000  # On the surface. They fit a texture of 1024 pixels.
_BROADEST_INK = 0.03  # Of the figure's longer side.
_DETAIL = 0.007  # Of the same. What is less than twice as wide is a line, not a part.
_COLOURS = 10  # That tell a figure's parts apart.
_PLAIN = 12  # Of 255. With less variety than this, the object needs no texture.
_FRONT_BIAS = 1.8  # A face is drawn in the side view too, and would show twice if both had an equal say.
_ASIDE = 0.005  # A side view's say on an arm, which it may draw at another depth than the arm has.
_OFF = 0.15  # In blocks. Whether a point is hidden is asked this far off the surface.


class _Layer(NamedTuple):
    drawing: Drawing
    projection: Projection
    picture: np.ndarray
    plain: np.ndarray


def projection_of(drawing: Drawing, surface: Surface, box: np.ndarray) -> Projection:
    """The drawing is stretched over its side of `box` (2, 3), in blocks."""
    axes, (low, high) = np.eye(3), box[:, drawing.across]
    rows = np.vstack([axes[drawing.across] / (high - low)[:, None], -drawing.side * axes[drawing.axis]])
    return Projection.of(surface, affine(rows, (*(low / (low - high)), 0)), drawing.mask)


def painted(
    surface: Surface, drawings: Sequence[Drawing], projections: dict[str, Projection], box: np.ndarray
) -> Surface:
    """With a texture; in one colour if the drawings have only one; as it was if they have none."""
    flank = flank_axis(drawings)
    drawings, front, arms = apart(drawings, flank)
    layers = [
        _Layer(each, projections[each.view], *pictures_of(each))
        for each in drawings
        if each.pixels is not None
    ]
    if not layers:
        return surface
    shown = np.concatenate([each.picture[each.drawing.mask][::11] for each in layers])
    if np.ptp(np.percentile(shown, [0.05, 99.95], 0), axis=0).max() < _PLAIN:
        return replace(surface, palette=label_colours(np.median(shown, 0)[None].astype(np.uint8))[1])
    # An object's left and right are mostly alike, which its front and back are not.
    mirrored = sum(each.drawing.axis == flank for each in layers) == 1

    def colours_at(points: np.ndarray, normals: np.ndarray) -> np.ndarray:
        colours, totals = np.zeros(points.shape), np.zeros(len(points))
        on_arm = np.zeros(len(points), bool)
        if front:
            places = projections[front.view].see(points, normals).places * arms.shape
            on_arm = arms[tuple(places.astype(int).clip(0, np.subtract(arms.shape, 1)).T)]
        for drawing, projection, picture, plain in layers:
            seen = projection.see(points, normals, _OFF)
            bias = np.full(len(points), _FRONT_BIAS if drawing.axis == 1 - flank else 1.0)
            bias[on_arm & (drawing.axis == flank)] = _ASIDE
            shares = _shares(seen, mirrored and drawing.axis == flank, bias, totals)
            lay(plain, seen.places, shares[0], colours)
            lay(picture, seen.places, shares[1], colours)
        return (colours + 0.5).astype(np.uint8)

    area = np.linalg.norm(scaled_normals(surface.vertices, surface.faces), axis=1).sum()
    finest = max(max(each.drawing.mask.shape) for each in layers) / np.ptp(box, axis=0).max()
    return textured(surface, colours_at, min(np.sqrt(_TEXELS / area), finest))


@compiled
def _shares(seen: Seen, both_sides: bool, bias: np.ndarray, totals: np.ndarray) -> np.ndarray:
    """(2, N) how much of a drawing to lay on: without its details, then with them. Adds to `totals`."""
    shares = np.empty((2, len(totals)))
    for n in range(len(totals)):
        behind = min(seen.hidden[0, n], seen.hidden[1, n]) if both_sides else seen.hidden[0, n]
        facing = abs(seen.facing[n]) if both_sides else max(seen.facing[n], 0.0)
        shown = 1 - min(max(behind / (2 * _OFF), 0.0), 1.0)
        # Facing a point counts most, then grazing it. Views never quite agree, so one wins nearly outright.
        weight = ((shown * (facing + 0.1) + 0.02 * (1.5 - abs(seen.facing[n]))) * bias[n]) ** 20
        sharp = weight * shown * min(max(4 * facing - 0.6, 0.0), 1.0)
        shares[0, n] = (weight - sharp) / max(totals[n] + weight - sharp, 1e-300)
        totals[n] += weight
        shares[1, n] = sharp / totals[n]
    return shares


def flank_axis(drawings: Sequence[Drawing]) -> int:
    """The axis from the object's left to its right. That is X, unless only the side view is symmetric."""
    alike = {each.axis: (each.mask & each.mask[::-1]).sum() / each.mask.sum() for each in drawings}
    return int(alike.get(0, 0) > 0.97 and alike.get(1, 1) < 0.9)


def pictures_of(drawing: Drawing) -> tuple[np.ndarray, np.ndarray]:
    """Two of (A, B, 3) uint8 that run on past the outline: the drawing, and the same without its details."""
    assert drawing.pixels is not None
    mask, pixels = drawing.mask, drawing.pixels
    insets = depth_in(mask)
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
