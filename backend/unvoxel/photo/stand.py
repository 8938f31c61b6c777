"""Standing a guess upright: from the camera's grid to blocks that are square to the axes."""

from dataclasses import dataclass

import numpy as np
from scipy import ndimage

from unvoxel.blocks.grid import Blocks
from unvoxel.core.grids import box_of, corners_of
from unvoxel.core.mesh import Surface
from unvoxel.core.palette import GREY_PALETTE
from unvoxel.core.transforms import affine
from unvoxel.field.outlines import Hold, hold_to_outlines, plateau
from unvoxel.photo.camera import GRID, SIDE, Camera, from_cells
from unvoxel.photo.viewpoint import PhotoOutline, Viewpoint, sampled
from unvoxel.pictures.projection import Projection

BLOCK = 1 / 48  # In frames. Finer than the guess, so that turning it loses nothing.
RIM = 2  # Blocks around the filled ones that have a distance too.
_TOUCH = 0.7  # A block this near the shape counts as touched by it.
_ROUNDING = 2.5  # In blocks.
_CORE = 1.1  # How deep, in blocks, each ray through the cut-out passes, so that the outline has room.
_SOLE = 0.5  # The ground is where the shape is this much as wide as it is a little higher.
_SINK = 0.05  # The most of its height that is given up for a flat base.


@dataclass(frozen=True)
class Standing:
    """A coarse shape. Block (i, j, k) begins at `corner` + BLOCK * (i, j, k) in the viewpoint's space."""

    filled: np.ndarray  # (X, Y, Z) bool
    distances: np.ndarray  # (X + 2 RIM, Y + 2 RIM, Z + 2 RIM) to the smooth guess in blocks, positive inside
    corner: np.ndarray  # (3,)
    viewpoint: Viewpoint
    mirrored: bool = False  # Whether it is symmetric about the middle of X.

    @property
    def blocks(self) -> Blocks:
        """Grey."""
        return Blocks(self.filled.astype(np.uint16), GREY_PALETTE, fit="inside")

    def projection(self, surface: Surface) -> Projection:
        """Of a surface in blocks. Depths are in frames."""
        camera = self.viewpoint.camera.matrix @ affine(BLOCK * np.eye(3), self.corner)
        return Projection.of(surface, camera, self.viewpoint.mask)

    def upright(self, points: np.ndarray) -> np.ndarray:
        """(N, 3) points in blocks, in the viewpoint's space."""
        return points * np.float32(BLOCK) + self.corner.astype(np.float32)

    def reflected(self, points: np.ndarray) -> np.ndarray:
        """(N, 3) points in blocks, on the other side of the middle of X."""
        return points * np.array([-1, 1, 1], np.float32) + np.array([len(self.filled), 0, 0], np.float32)


def stand(field: np.ndarray, viewpoint: Viewpoint, mirror_x: float | None) -> Standing:
    """The blocks of a guessed `field`. With `mirror_x`, they are made symmetric about that plane."""
    field = _with_rods(field, viewpoint)
    points = filled_points(field, viewpoint.camera)
    low, high = points.min(0) - 2 / SIDE, points.max(0) + 2 / SIDE
    if mirror_x is not None:
        reach = BLOCK * np.ceil(max(mirror_x - low[0], high[0] - mirror_x) / BLOCK)
        low[0], high[0] = mirror_x - reach, mirror_x + reach
    shape = tuple(np.rint((high - low) / BLOCK).astype(int))
    places = viewpoint.places((low + BLOCK * (np.indices(shape).reshape(3, -1).T + 0.5)).astype(np.float32))
    outline = viewpoint.inset(places).reshape(shape) / BLOCK + _TOUCH
    distances = np.minimum(_as_distances(field_at(field, places).reshape(shape)), outline).clip(-5, 5)
    distances = _rounded(distances)
    rays = PhotoOutline(places, outline.ravel(), round(1 / BLOCK))
    hold_to_outlines(distances.reshape(-1), [rays], Hold(_CORE, plateau(1, 1.5)))
    if mirror_x is not None:
        distances = _symmetric(distances, places)
    filled = _on_a_base(_needed_pieces(distances > 0, places))
    if mirror_x is not None:
        filled |= filled[::-1]
    box = box_of(filled)
    around = tuple(slice(side.start, side.stop + 2 * RIM) for side in box)
    distances = np.pad(distances - _TOUCH, RIM, constant_values=-RIM)[around]
    corner = low + BLOCK * corners_of(box)[0]
    return Standing(filled[box], distances, corner, viewpoint, mirror_x is not None)


def filled_points(field: np.ndarray, camera: Camera) -> np.ndarray:
    """(N, 3) the centres of the filled cells, upright."""
    return camera.unproject(from_cells(np.argwhere(field > 0) + 0.5))


def field_at(field: np.ndarray, places: np.ndarray) -> np.ndarray:
    """(N,) at (N, 3) places as Viewpoint gives them; negative beyond the grid's depth."""
    shares = places * np.float32(SIDE / np.array(GRID))
    return np.where(abs(shares[:, 2] - 0.5) < 0.5, sampled(field[..., None], shares)[:, 0], -3)


def _with_rods(field: np.ndarray, viewpoint: Viewpoint) -> np.ndarray:
    """Narrow upright parts at their middle depth. Unsure where an aerial is, the network makes it a blade."""
    fine = len(viewpoint.mask) // SIDE
    broad = ndimage.grey_opening(viewpoint.mask, (1, 2 * fine)).reshape(SIDE, fine, SIDE, fine).any((1, 3))
    if not broad.any():
        return field
    weights, depths = field.clip(0), np.arange(field.shape[2], dtype=np.float32)
    total, mass = (ndimage.gaussian_filter(each.sum(2), (2, 1)) for each in (weights * depths, weights))
    apart = ndimage.distance_transform_edt(~broad)
    reach = 1.2 + 6 / (apart**2 + 1e-3)  # Near the body it widens, and so stays attached.
    rod = reach[..., None] - abs(depths - (total / (mass + 1e-6))[..., None])
    return np.where(apart[..., None] > 1, np.minimum(field.max(2, keepdims=True), rod), field).astype(
        np.float32
    )


def _as_distances(values: np.ndarray) -> np.ndarray:
    """A field over its slope, which is about the distance to where it is zero."""
    slopes = np.sqrt(ndimage.uniform_filter(sum(slope**2 for slope in np.gradient(values)), 3).clip(1e-6))
    return values / slopes


def _rounded(distances: np.ndarray) -> np.ndarray:
    """Thick parts without a guess's creases. The second blur gives back the size that the first took."""
    blurred = ndimage.gaussian_filter(distances, _ROUNDING)
    blurred += ndimage.gaussian_filter(distances - blurred, _ROUNDING)
    thick = ndimage.uniform_filter((ndimage.maximum_filter(distances, 5) - 1.2).clip(0, 1), 3)
    return distances + thick * (blurred - distances)


def _symmetric(distances: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Both halves as their mean, led by the nearer one, which the photo shows."""
    depths = places[:, 2].reshape(distances.shape)
    # Capping what speaks against a place lets thin parts, such as a handle, survive.
    blended = distances.clip(-_TOUCH) * (0.5 + 0.5 * np.tanh(6 * (depths[::-1] - depths)))
    return blended + blended[::-1]


def _needed_pieces(filled: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Without the floating pieces that a larger one covers in the photo."""
    pieces, count = ndimage.label(filled, np.ones((3, 3, 3)))
    pixels = (places[filled.ravel(), :2] * SIDE).astype(int).clip(0, SIDE - 1) @ [SIDE, 1]
    owners, covered, needed = pieces[filled], np.zeros(SIDE**2, bool), np.zeros(count + 1, bool)
    sizes = np.bincount(owners, minlength=count + 1)
    for piece in np.argsort(-sizes)[:count]:
        own = pixels[owners == piece]
        needed[piece] = sizes[piece] > 0.2 * sizes.max() or (sizes[piece] > 7 and covered[own].mean() < 0.6)
        covered[own] |= needed[piece]
    return needed[pieces]


def _on_a_base(filled: np.ndarray) -> np.ndarray:
    """Without the lowest layers if they are only a bump, so that the object stands and does not balance."""
    areas = filled.sum((0, 1))
    layers = np.flatnonzero(areas)
    lowest = layers[: 1 + round(_SINK * len(layers))]
    ground = lowest[np.argmax(areas[lowest] >= _SOLE * areas[lowest].max())]
    return filled & (np.arange(len(areas)) >= ground)
