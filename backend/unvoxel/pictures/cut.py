"""Cutting objects out of a photo."""

import hashlib
from collections.abc import Sequence

import numpy as np

from unvoxel.core.errors import UnvoxelError
from unvoxel.models.pretrained import DINO, SAM, PretrainedModels
from unvoxel.pictures.cutout import Cutout, EmptyCutoutError
from unvoxel.pictures.marks import Mark
from unvoxel.pictures.picture import Picture
from unvoxel.pictures.saliency import saliency
from unvoxel.pictures.sam import Segmenter
from unvoxel.pictures.segment import resized, segment

MAX_MARKS = 32
_REMEMBERED = 16  # Photos, of about 10 MB each, so that a click need not wait for SAM to look again.
_segmenters: dict[tuple[object, ...], Segmenter] = {}


def cut_out(picture: Picture, marks: Sequence[Mark], pretrained: PretrainedModels) -> list[Cutout]:
    """One cut-out for each mark; without marks, the picture's own or else that of its main subject."""
    marks = list(marks) or [Mark()]
    if len(marks) > MAX_MARKS:
        raise UnvoxelError(f"One photo can give up to {MAX_MARKS} objects. Mark fewer at a time.")
    for mark in marks:
        mark.check(*picture.size)
    return pretrained.run(lambda on: [Cutout(picture.pixels, _mask(picture, mark, on)) for mark in marks])


def _mask(picture: Picture, mark: Mark, pretrained: PretrainedModels) -> np.ndarray:
    own = picture.mask
    if own is not None and (mark == Mark() or not own.any()):
        return own
    if np.ptp(picture.pixels[::2, ::2], axis=(0, 1)).max() < 8:
        raise EmptyCutoutError(
            "The photo is blank, so the cut-out is empty. Choose one that shows an object."
        )

    def salient() -> np.ndarray:
        return saliency(pretrained.load(DINO), picture.pixels) if own is None else own

    logits = segment(_segmenter(picture.pixels, pretrained), mark, picture.size, salient)
    mask = resized(logits, picture.pixels.shape) > 0
    return mask if own is None else mask & own


def _segmenter(pixels: np.ndarray, pretrained: PretrainedModels) -> Segmenter:
    key = hashlib.sha1(pixels.tobytes()).digest(), pixels.shape, pretrained.device, pretrained.folder
    if key not in _segmenters:
        sam = pretrained.load(SAM)
        pretrained.progress("Cutting out", 0.0)
        _segmenters[key] = Segmenter(sam, pixels)
        for old in list(_segmenters)[:-_REMEMBERED]:
            del _segmenters[old]
    return _segmenters[key]
