"""Where in a photo its subject is, roughly. It needs no central position, only to stand out."""

from typing import Any

import numpy as np
import torch
from PIL import Image
from torch.nn.functional import normalize

from unvoxel.models.pretrained import normalised
from unvoxel.pictures.dino import PATCH

_PATCHES = 24**2
_LIKENESS = 0.12  # Patches count as alike within about this cosine distance.


@torch.inference_mode()
def saliency(dino: Any, pixels: np.ndarray) -> np.ndarray:
    """(rows, columns) from 0 to 1: patches like those that DINOv2 attends to, and unlike the border."""
    height, width = pixels.shape[:2]
    rows = round(np.clip(np.sqrt(_PATCHES * height / width), 8, _PATCHES / 8))
    columns = _PATCHES // rows
    small = np.array(Image.fromarray(pixels).resize((columns * PATCH, rows * PATCH), reducing_gap=2))
    attention, features = _attention_and_features(dino, normalised(torch.from_numpy(small)[None], dino))
    likeness = torch.exp((features @ features.T - 1) / _LIKENESS)
    alike = (likeness / likeness.sum(1, keepdim=True)).cpu().numpy()
    alike = alike @ alike
    inner = np.pad(np.ones((rows - 2, columns - 2)), 1).ravel()
    attended = alike @ attention.sqrt().cpu().numpy()
    attended = (attended - attended.min()) / (np.ptp(attended) + 1e-9)
    bordering = (alike @ (1 - inner)) / (1 - inner).mean()
    salient = attended * (1 - bordering.clip(0, 0.9))
    return (salient / (np.quantile(salient, 0.99) + 1e-9)).clip(0, 1).reshape(rows, columns)


def _attention_and_features(dino: Any, image: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """The class token's last attention to each of T patches (T,), and their unit features (T, C)."""
    tokens = dino.embeddings(image)
    *earlier, last = dino.encoder.layer
    for layer in earlier:
        tokens = layer(tokens)
    normed, attention = last.norm1(tokens[0]), last.attention
    query = attention.q_proj(normed[0]).view(-1, attention.head_dim).float()
    keys = attention.k_proj(normed[1:]).view(-1, *query.shape).float()
    weights = ((keys * query).sum(2) * attention.scaling).softmax(0).mean(1)
    return weights, normalize(dino.layernorm(last(tokens))[0, 1:].float(), dim=1)
