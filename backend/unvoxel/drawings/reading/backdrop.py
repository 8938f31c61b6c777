"""What lies around a drawing and is no part of it: a desk, a checked background, a shadow or a frame."""

import numpy as np
from scipy import ndimage
from scipy.spatial import ConvexHull

from unvoxel.core.grids import box_of, exposed, rim_of, widened
from unvoxel.drawings.reading.masks import extents, largest, pieces_of


def without_checks(pixels: np.ndarray) -> np.ndarray:
    """(H, W, 3) uint8 with white for the grey checks that stand for transparency in a screenshot."""
    rim = rim_of(pixels).astype(int)
    dark, light = np.percentile(rim, [15, 85])
    changes = np.count_nonzero(np.diff(rim[:, 1] > (dark + light) / 2))
    two_tones = np.mean(np.minimum(abs(rim - dark), abs(rim - light)).max(1) < (light - dark) / 5)
    if dark < 150 or light - dark < 12 or changes < 24 or two_tones < 0.7:
        return pixels
    return np.where(
        ((pixels.min(2) > dark - 14) & (np.ptp(pixels, axis=2) < 14))[..., None], np.uint8(255), pixels
    )


def sheet_in(blank: np.ndarray, even: np.ndarray, marked: np.ndarray) -> np.ndarray:
    """(h, w) bool: the sheet of paper on a desk, or else everything.

    `blank` (h, w, 3) is a thumbnail without the lines that `marked` it. Its colour is `even` in places.
    """
    light = blank.min(2)
    slopes = ndimage.morphological_gradient(light, 3)
    for patch, step in ((light > 0.6 * np.percentile(light, 90), 40), (even, 14)):
        paper = largest(patch)
        sheet = ndimage.binary_fill_holes(paper)
        edge, around = exposed(sheet) & widened(~sheet, 1), widened(sheet, 3) & ~widened(sheet, 1)
        if sheet.mean() < 0.3 or not around.any():
            continue
        corners, within = np.argwhere(exposed(sheet)), ~widened(~sheet, 2)
        # A shadow has no sharp edge, and a figure's sides are rarely this straight.
        sharp = np.median(ndimage.maximum_filter(slopes, 3)[edge]) > step
        convex = sheet.sum() > 0.96 * ConvexHull(corners, qhull_options="QJ").volume
        square = sheet.sum() > 0.76 * np.ptp(corners, axis=0).prod()
        brighter = np.median(light[edge]) > np.median(light[around])
        if sharp and convex and square and brighter and np.mean((marked | ~paper)[within]) > 0.003:
            return within
    return np.ones_like(even)


def without_shadow(contrast: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """(H, W) `contrast` with 0 in the soft, grey patches that fade into plain paper."""
    values, strokes = contrast.astype(np.float32), contrast > 0
    faded = widened(~strokes, 1) & strokes & (contrast < 14)
    if np.count_nonzero(faded) < 0.5 * max(strokes.shape):
        return contrast
    light = pixels[..., 1].astype(np.float32)
    soft = ~widened(abs(light - ndimage.uniform_filter(light, 5)) > 2, 1) & (np.ptp(pixels, axis=2) < 20)
    patches = ndimage.label(soft)[0]
    shadow = strokes & (patches == patches[0, 0]) & soft & (values < 0.7 * values.max())
    if np.count_nonzero(shadow) > 0.4 * np.count_nonzero(strokes):  # The figure itself is blurred.
        return contrast
    return contrast * ~(widened(shadow, 2) & (ndimage.maximum_filter(contrast * shadow, 9) + 12.0 > contrast))


def without_frames(contrast: np.ndarray) -> np.ndarray:
    """(H, W) `contrast` with 0 on a frame or a scanner's dark edge, if a figure is within."""
    pieces = pieces_of(contrast > 0)
    lengths, band = extents(pieces), round(0.035 * max(contrast.shape))
    for label in np.flatnonzero(lengths > 0.75 * min(contrast.shape)):
        box = box_of(pieces == label)
        own = pieces[box] == label
        spans = np.divide(own.shape, contrast.shape)
        at_edge = spans.max() > 0.75 and rim_of(pieces == label).sum() > lengths[label] / 2
        hollow = own[band:-band, band:-band].sum() < 0.25 * own.sum()
        others = np.where(np.arange(len(lengths)) == label, 0, lengths)
        if hollow and (spans.min() > 0.8 or at_edge) and others.max() > 0.3 * min(contrast.shape):
            inner = pieces[box_of(pieces == others.argmax())] == others.argmax()
            # A cupboard's door is a rectangle within a rectangle.
            if at_edge or inner[band:-band, band:-band].sum() > 0.25 * inner.sum():
                contrast = contrast * (pieces != label)
    return contrast
