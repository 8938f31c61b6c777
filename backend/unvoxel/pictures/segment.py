"""From a mark, or from none, to a clean mask."""

from collections.abc import Callable

import numpy as np
from PIL import Image
from scipy import ndimage

from unvoxel.core.grids import box_of, corners_of, rim_of
from unvoxel.pictures.marks import Mark
from unvoxel.pictures.sam import MASK, Answer, Prompt, Segmenter

_SEEDS = 4  # Points at which a subject is looked for.
_SPECK = 0.03  # Pieces below this share of the largest are dropped.
_PINHOLE = 0.002  # Holes below this share of the object are filled.
_TOUCHING = np.ones((3, 3), bool)


def segment(
    segmenter: Segmenter, mark: Mark, size: tuple[int, int], saliency: Callable[[], np.ndarray]
) -> np.ndarray:
    """(MASK, MASK) logits of the marked object, in a photo of `size` pixels."""
    include, exclude = (
        [np.divide(point, size) for point in points] for points in (mark.include, mark.exclude)
    )
    if mark.box:
        box = np.sort(np.reshape(mark.box, (2, 2)) / size, 0).clip(0, 1)
        logits = segmenter.ask(Prompt(box=box), several=False)[0].logits
    elif mark.point:
        logits = _whole_at(segmenter, np.divide(mark.point, size))
    else:
        logits = _subject(segmenter, resized(saliency(), (MASK, MASK)).clip(0, 1))
    logits = _cleaned(logits)
    for point in include:
        logits = _with_part(segmenter, logits, point)
    for point in exclude:
        logits = _without_part(segmenter, logits, point)
    return logits


def resized(values: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    image = Image.fromarray(values.astype(np.float32))
    return np.asarray(image.resize((shape[1], shape[0]), Image.Resampling.BICUBIC))


def _subject(segmenter: Segmenter, salient: np.ndarray) -> np.ndarray:
    """Try prompts within the most salient region, and keep the answer that explains it best."""
    pieces, count = ndimage.label(salient > 0.3 * salient.max())
    if count == 0:
        return np.full((MASK, MASK), -1, np.float32)
    region = pieces == 1 + np.argmax(ndimage.sum_labels(salient**2, pieces, np.arange(count) + 1))
    seeds = _spread(region, salient)
    prompts = [Prompt(box=_box(region)), Prompt(seeds), *(Prompt([seed]) for seed in seeds[:2])]
    answers = [answer for prompt in prompts for answer in segmenter.ask(prompt)]
    wanted = np.minimum(2 * salient, 1) * ndimage.binary_dilation(region, iterations=6)
    return max(answers, key=lambda answer: _overlap(answer.logits > 0, wanted) * _quality(answer)).logits


def _whole_at(segmenter: Segmenter, point: np.ndarray) -> np.ndarray:
    """A click means the whole object, where SAM is often surest of a part."""

    def worth(answer: Answer) -> float:
        return _quality(answer) * float(np.mean(answer.logits > 0)) ** 0.5

    answers = segmenter.ask(Prompt([point]))
    widest = _cleaned(max(answers, key=lambda answer: np.mean(answer.logits > 0)).logits) > 0
    if np.sum(max(answers, key=worth).logits > 0) < widest.sum() / 3:  # The whole was too ragged to win.
        answers += segmenter.ask(Prompt([point], _box(widest)))
    return max(answers, key=worth).logits


def _with_part(segmenter: Segmenter, logits: np.ndarray, point: np.ndarray) -> np.ndarray:
    """Add the surest part at `point`, and close the seam between the two masks."""
    part = max(segmenter.ask(Prompt([point])), key=_quality).logits
    seam = np.minimum(_grown(logits), _grown(part))
    return _cleaned(
        np.maximum.reduce([logits, part, np.minimum(seam, -_grown(-_grown(np.maximum(logits, part))))])
    )


def _without_part(segmenter: Segmenter, logits: np.ndarray, point: np.ndarray) -> np.ndarray:
    """Remove the surest part at `point` that leaves something, and the slivers along its edge."""
    mask = logits > 0

    def worth(answer: Answer) -> float:
        left = np.count_nonzero(mask & (answer.logits <= 0)) / max(np.count_nonzero(mask), 1)
        return answer.confidence * min(4 * left, 1)

    part = max(segmenter.ask(Prompt([point])), key=worth).logits
    rest = np.minimum(logits, -part)
    opened = _grown(-_grown(-rest))
    return _cleaned(np.where(_grown(_grown(part)) > 0, opened, rest))


def _quality(answer: Answer) -> float:
    """High for a mask that SAM trusts, whose outline is sharp, and which stays off the photo's rim."""
    logits = answer.logits
    stability = np.count_nonzero(logits > 1) / max(np.count_nonzero(logits > -1), 1)
    return float(answer.confidence * stability * np.mean(rim_of(logits) <= 0) ** 2)


def _overlap(mask: np.ndarray, wanted: np.ndarray) -> float:
    return float(np.minimum(mask, wanted).sum() / np.maximum(mask, wanted).sum())


def _spread(region: np.ndarray, weights: np.ndarray) -> list[np.ndarray]:
    """Points well inside a region, each far from those before it."""
    room = np.sqrt(ndimage.distance_transform_edt(np.pad(region, 1))[1:-1, 1:-1]) * weights
    places, apart, points = np.mgrid[:MASK, :MASK][::-1], np.full(region.shape, MASK), []
    for _ in range(_SEEDS):
        best = places.reshape(2, -1)[:, np.argmax(room * np.sqrt(apart))]
        apart = np.minimum(apart, np.hypot(*(places - best[:, None, None])))
        points.append((best + 0.5) / MASK)
    return points


def _box(mask: np.ndarray) -> np.ndarray:
    return corners_of(box_of(mask))[:, ::-1] / MASK


def _grown(logits: np.ndarray) -> np.ndarray:
    return ndimage.maximum_filter(logits, 3)


def _cleaned(logits: np.ndarray) -> np.ndarray:
    """Without specks and pinholes."""
    mask = logits > 0
    pieces = ndimage.label(mask, _TOUCHING)[0]
    sizes = np.bincount(pieces.ravel())
    holes = ndimage.label(~mask)[0]
    specks = mask & (sizes < _SPECK * sizes[1:].max(initial=0))[pieces]
    pinholes = ~mask & (np.bincount(holes.ravel()) < _PINHOLE * mask.sum())[holes]
    return np.where(specks, -4, np.where(pinholes, 4, logits)).astype(np.float32)
