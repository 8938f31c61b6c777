"""A picture as a page of figures, and the one that a mark points out."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
from PIL import Image
from scipy import ndimage

from unvoxel.core.errors import UnvoxelError
from unvoxel.core.grids import box_of, corners_of, exposed, rim_of, widened
from unvoxel.drawings.reading.figure import Figure
from unvoxel.drawings.reading.filling import fill_in
from unvoxel.drawings.reading.masks import extents, filled, pieces_of, resized
from unvoxel.drawings.reading.paper import FAINTEST, Strokes, strokes_on
from unvoxel.drawings.reading.ruled_lines import without_ruled_lines
from unvoxel.drawings.reading.sprites import sprite_on
from unvoxel.pictures.marks import Mark, Point
from unvoxel.pictures.picture import Picture

Cut = Callable[[Picture, Mark], np.ndarray]  # The segmenter. It gives a bool mask over the picture's pixels.

# In pixels:
_LARGEST_PAGE, _SMALLEST_FIGURE, _LARGEST_FIGURE = 1400, 400, 760
_MARGIN = 24  # Around the strokes, so that the outside reaches all the way round.
# As shares of the longest figure, or of its area:
_SPECK, _STRAY = 0.012, 0.004
_BESIDE = 0.015  # A piece this near belongs to it, unless both are large.
RIVAL = 0.12  # What is smaller is a label or a swatch, and no view.
_LARGE, _MINOR = 0.3, 0.03
_BOXED = 0.85  # A box that holds this much of a figure chooses it.
_SAME_COLOUR = 24  # Of 255.
_MOST_FIGURES = 48


@dataclass(frozen=True)
class Page:
    """Its arrays cover what is drawn, at the size at which that is read."""

    picture: Picture
    strokes: Strokes
    open: np.ndarray  # (H, W) bool: what an outline would hold, but for a wide gap
    labels: np.ndarray  # (H, W) from 1 for each figure, the largest first. All 0 on a busy background.
    window: np.ndarray  # (2, 2) the arrays' corners in the picture's own pixels, as row and column
    cut: Cut
    sprite: bool = False

    @property
    def is_crowded(self) -> bool:
        areas = np.bincount(self.labels.ravel(), minlength=3)[1:]
        return bool(areas[1:].max() > RIVAL * areas[0])

    def figures(self) -> list[Figure]:
        return [self.figure(self.labels == label, label) for label in range(1, int(self.labels.max()) + 1)]

    def figure(self, mask: np.ndarray, label: int = 0) -> Figure:
        if not mask.any():
            raise UnvoxelError("The mark leaves nothing of a figure. Mark it again.")
        box, step = box_of(mask), np.ptp(self.window, axis=0) / mask.shape
        pixels, own = self.strokes.pixels[box], mask[box]
        coloured = self.sprite or _is_coloured(pixels, own & (self.strokes.contrast[box] > 0), own)
        window = self.window[0] + corners_of(box) * step
        return Figure(own, pixels, window, self.picture.size[::-1], coloured, self.sprite, label)

    def marked(self, mark: Mark, found: Figure | None = None) -> Figure:
        """The figure that the mark chooses, or else the one `found`, with parts added or removed."""
        mark.check(*self.picture.size)
        mask = self._plainly(mark, found.label if found else 1)
        if not mark.chooses and self._is_open(mask):
            raise UnvoxelError(
                "The outline is open, so it has no inside. Close the line, or mark the figure with a box. "
                "If its lines are wires, set Holes to Every."
            )
        if not mask.any() or self._is_open(mask) or self._fades(mask):
            if mask.any() and not mark.box:
                steps = ndimage.morphological_gradient(self.strokes.contrast, 3) * mask
                sharp = self.figure(mask & (steps >= steps.max() // 4))
                mark = replace(mark, box=tuple(sharp.window[:, ::-1].ravel()))
            return self.figure(_without_specks(self._segmented(mark)))
        if mark.box and not (self.is_crowded or self.sprite):
            # A box around the only figure says that it was misread. The segmenter is patchy on bare paper.
            reach, mask = _STRAY * max(mask.shape), mask | self._segmented(mark)
            return self.figure(_without_specks(widened(~widened(~mask, reach), reach)))
        for point in mark.include:
            mask = mask | self._patch(point)
        for point in mark.exclude:
            mask = mask & ~widened(self._patch(point), 0 if self.sprite else 2)  # With its blurred edge.
        return self.figure(mask)

    def _plainly(self, mark: Mark, label: int) -> np.ndarray:
        """(H, W) bool, and empty if the figures that were found do not answer the mark."""
        if not mark.box:
            label = self.labels[self._place(mark.point)] if mark.point else label
            return (self.labels == label) & (label > 0)
        corners = np.sort([self._place(mark.box[:2]), self._place(mark.box[2:])], 0)
        boxed = np.zeros_like(self.labels)
        box = tuple(slice(low, high + 1) for low, high in corners.T)
        boxed[box] = self.labels[box]
        whole = np.bincount(self.labels.ravel())
        areas = np.bincount(boxed[boxed > 0], minlength=len(whole))
        areas *= areas > _BOXED * whole
        return (areas > _MINOR * areas.max())[boxed]

    def _place(self, point: Point) -> tuple[int, ...]:
        shares = (np.array(point[::-1]) - self.window[0]) / np.ptp(self.window, axis=0)
        return tuple((shares * self.labels.shape).astype(int).clip(0, np.subtract(self.labels.shape, 1)))

    def _patch(self, point: Point) -> np.ndarray:
        """The area of one colour at a point, unless that is the paper around the figures."""
        place, pixels = self._place(point), self.strokes.pixels
        patches = ndimage.label(abs(pixels.astype(np.int16) - pixels[place]).max(2) < _SAME_COLOUR)[0]
        return (patches == patches[place]) & (patches[place] != patches[0, 0])

    def _is_open(self, mask: np.ndarray) -> bool:
        return bool(mask.any() and self.open[box_of(mask)].sum() > mask.sum() / 2)

    def _fades(self, mask: np.ndarray) -> bool:
        """Whether much of the outline is a shadow's or a glow's, which has no edge."""
        contrast, mask = self.strokes.contrast[box_of(mask)], mask[box_of(mask)]
        near = ndimage.maximum_filter(contrast, 5)[exposed(mask)]
        return bool(np.mean(near < min(3 * FAINTEST, contrast.max() / 4)) > 0.15)

    def _segmented(self, mark: Mark) -> np.ndarray:
        mask = self.cut(self.picture, mark)
        corners = np.rint(self.window * mask.shape / self.picture.size[::-1])[:, ::-1]
        return resized(np.asarray(Image.fromarray(mask).crop(corners.ravel().tolist())), self.labels.shape)


def read_page(picture: Picture, cut: Cut, holes: str | None = None, pixel_art: bool = True) -> Page:
    own = np.divide(picture.size[::-1], picture.pixels.shape[:2])  # The file's pixels in one of these.
    if pixel_art and (sprite := sprite_on(picture)):
        strokes, window = sprite
        mask = strokes.contrast > 0
        if holes == "never" or (holes is None and strokes.on_pale):
            mask = filled(mask)
        return Page(picture, strokes, mask & False, _figures(mask, 2), window * own, cut, True)
    shape = np.rint(np.multiply(picture.pixels.shape[:2], min(_LARGEST_PAGE / max(picture.pixels.shape), 1)))
    opacity = None if picture.opacity is None else resized(picture.opacity, shape)
    strokes, window = (
        strokes_on(resized(picture.pixels, shape), opacity),
        np.outer([0, 1], picture.size[::-1]),
    )
    strokes = strokes._replace(contrast=without_ruled_lines(strokes.contrast))
    drawn = strokes.contrast > 0
    if _is_busy(strokes) and opacity is None:
        everything = Strokes(np.full(drawn.shape, 255, np.uint8), resized(picture.pixels, shape))
        return Page(picture, everything, drawn & False, np.zeros(drawn.shape, int), window, cut)
    strokes, window, size = _closer(strokes, window)
    solid, unclosed = fill_in(strokes, size, holes)
    labels = _figures(_without_blur(solid, strokes.contrast), _BESIDE * size)
    return Page(picture, strokes, unclosed, labels, window, cut)


def _is_busy(strokes: Strokes) -> bool:
    """Whether something other than a tightly cropped figure lies all along the rim."""
    rim = rim_of(strokes.contrast) > 0
    return rim.mean() > 0.1 and (rim.mean() > 0.8 or np.count_nonzero(np.diff(rim)) > 40)


def _closer(strokes: Strokes, window: np.ndarray) -> tuple[Strokes, np.ndarray, float]:
    """What is drawn, without specks and at a size to read; its window; and the longest piece's length."""
    pieces = pieces_of(strokes.contrast > 0)
    lengths = extents(pieces)
    if lengths.max() < max(2 * _SPECK * max(pieces.shape), 3):
        raise UnvoxelError(
            "The image is blank, or its figure is too faint. Choose another, or raise its contrast."
        )
    contrast = strokes.contrast * (lengths > _SPECK * lengths.max())[pieces]
    box, size = box_of(contrast > 0), lengths.max()
    corners = corners_of(box)
    sides = np.ptp(corners, axis=0)
    # A small figure is enlarged a whole number of times, which moves no edge.
    scale = min(np.ceil(_SMALLEST_FIGURE / size), _LARGEST_FIGURE / size, _LARGEST_PAGE // sides.max())
    shape, margins = np.rint(sides * scale).clip(1), [(_MARGIN, _MARGIN)] * 2
    contrast = np.pad(resized(contrast[box], shape), margins)
    pixels = np.pad(resized(strokes.pixels[box], shape), [*margins, (0, 0)], constant_values=255)
    window = (corners + np.outer([-_MARGIN, _MARGIN], sides / shape)) * window[1] / pieces.shape
    return Strokes(contrast * (contrast > FAINTEST // 2), pixels, strokes.on_pale), window, size * scale


def _without_blur(mask: np.ndarray, contrast: np.ndarray) -> np.ndarray:
    """With its edge where the contrast is half of the stroke's, and not where it fades away."""
    soft = (contrast > 0) & (contrast < ndimage.maximum_filter(contrast, 5) // 2)
    soft &= widened(~widened(~mask, 2), 3)  # A faint, thin part would be cut through.
    for _ in range(2):
        mask = mask & ~(exposed(mask) & soft)
    return mask


def _without_specks(mask: np.ndarray) -> np.ndarray:
    """The segmenter leaves them on labels beside a figure, and as pinholes within it."""
    least = _STRAY * np.count_nonzero(mask)
    for _ in ("specks", "pinholes"):  # Each pass inverts the mask.
        pieces = pieces_of(mask)
        mask = ~mask | (np.bincount(pieces.ravel()) < least)[pieces]
    return mask


def _figures(mask: np.ndarray, reach: float) -> np.ndarray:
    """Labels for the large pieces, each with the smaller ones that lie within its box or within `reach`."""
    pieces = pieces_of(mask)
    boxes, areas = ndimage.find_objects(pieces), np.bincount(pieces.ravel())
    areas[0] = 0
    owners, count, reach = np.zeros(len(areas), np.uint8), 0, int(reach)
    for piece in np.argsort(-areas, kind="stable")[: np.count_nonzero(areas > _MINOR * areas.max())]:
        if owners[piece] or count == _MOST_FIGURES:
            continue
        owners[piece] = count = count + 1
        box = boxes[piece - 1]
        around = pieces[tuple(slice(max(side.start - reach, 0), side.stop + reach) for side in box)]
        near = np.bincount(around[widened(around == piece, reach)], minlength=len(areas)) > 0
        within = np.bincount(pieces[box].ravel(), minlength=len(areas)) == areas
        mine = (within | near & (areas < _LARGE * areas[piece])) & (areas > _SPECK**2 * areas[piece])
        owners[mine & (owners == 0)] = count
    return owners[pieces]


def _is_coloured(pixels: np.ndarray, strokes: np.ndarray, mask: np.ndarray) -> bool:
    areas = ~widened(~np.pad(strokes, 1), 3)[1:-1, 1:-1]
    if not areas.any():  # All of it is as thin as a line.
        return False
    colours = pixels[areas][::7]
    if np.count_nonzero(np.ptp(colours, axis=1) > 30) * 7 > 0.005 * mask.sum():
        return True
    dark, light = np.percentile(colours, [1, 99])
    return bool(areas.sum() > 0.2 * mask.sum() and (light - dark > 40 or dark > 60 and light < 225))
