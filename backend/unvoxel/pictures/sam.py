"""Asking SAM 2.1 for masks in one photo."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from PIL import Image

from unvoxel.models.pretrained import normalised

MASK = 256  # The side of SAM's masks. They cover the whole photo, whatever its proportions.
_INPUT = 1024


@dataclass(frozen=True)
class Prompt:
    """Coordinates are (x, y), from 0 to 1 across the photo."""

    inside: Sequence[np.ndarray] = ()
    box: np.ndarray | None = None  # (2, 2) the lowest and the highest corner


@dataclass(frozen=True)
class Answer:
    logits: np.ndarray  # (MASK, MASK) float32, positive on the object
    confidence: float  # SAM's own estimate of the mask's IoU.


class Segmenter:
    """Looks at the photo once, which is the slow part; each prompt is then quick."""

    @torch.inference_mode()
    def __init__(self, sam: Any, pixels: np.ndarray) -> None:
        square = np.array(Image.fromarray(pixels).resize((_INPUT, _INPUT), Image.Resampling.BILINEAR))
        self._sam = sam
        self._embeddings = sam.get_image_embeddings(normalised(torch.from_numpy(square)[None], sam))

    @torch.inference_mode()
    def ask(self, prompt: Prompt, several: bool = True) -> list[Answer]:
        """Three readings of the prompt, from a part to the whole, or else the one best."""
        inputs = {}
        if prompt.inside:
            inputs["input_points"] = (
                _INPUT * torch.tensor(np.array(prompt.inside), dtype=torch.float32)[None, None]
            )
        if prompt.box is not None:
            inputs["input_boxes"] = _INPUT * torch.tensor(prompt.box, dtype=torch.float32).reshape(1, 1, 4)
        inputs = {name: values.to(self._sam.device) for name, values in inputs.items()}
        outputs = self._sam(image_embeddings=self._embeddings, multimask_output=several, **inputs)
        masks, scores = outputs.pred_masks[0, 0].float().cpu().numpy(), outputs.iou_scores[0, 0].tolist()
        return list(map(Answer, masks, scores))
