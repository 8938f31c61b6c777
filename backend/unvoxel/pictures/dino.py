"""What DINOv2 sees in a picture."""

from functools import lru_cache
from typing import Any

import numpy as np
import torch
from torch.nn.functional import layer_norm

from unvoxel.models.pretrained import normalised

PATCH = 14  # Pixels along a token's side.
CHANNELS = 384
_SHAPE_LAYERS = 10  # A linear probe reads depth, thickness and tilt best here; later layers hold meaning.


@torch.inference_mode()
def shape_features(dino: Any, picture: np.ndarray, coverage: np.ndarray) -> np.ndarray:
    """(1 + T, CHANNELS) float32 for the whole and for each patch of a square (S, S, 3) `picture`.

    Patches that the object does not reach are zero. Leaving them out of the network halves its work.
    """
    count = len(picture) // PATCH
    shown = np.flatnonzero(np.append(1, coverage.reshape(count, PATCH, count, PATCH).mean((1, 3))) > 0.01)
    patches = dino.embeddings.patch_embeddings(normalised(torch.from_numpy(picture)[None], dino))
    tokens = (torch.cat([dino.embeddings.cls_token, patches], 1) + _positions(dino, count))[:, shown]
    for layer in dino.encoder.layer[:_SHAPE_LAYERS]:
        tokens = layer(tokens)
    features = np.zeros((1 + count**2, CHANNELS), np.float32)
    features[shown] = layer_norm(tokens[0].float(), (CHANNELS,)).cpu().numpy()
    return features


@lru_cache(maxsize=1)
def _positions(dino: Any, count: int) -> torch.Tensor:
    tokens = torch.empty(1, 1 + count**2, CHANNELS)
    return dino.embeddings.interpolate_pos_encoding(tokens, count * PATCH, count * PATCH)
