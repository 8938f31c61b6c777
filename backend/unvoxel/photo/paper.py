"""The encoder-decoder of Smith et al., as in their released code. It needs no pretrained model.

It differs in predicting in the camera's frame, so its grid is deeper and it has a head for the camera.
"""

from itertools import pairwise

import numpy as np
from torch import Tensor, nn

from unvoxel.models.pretrained import PretrainedModels
from unvoxel.photo.camera import GRID
from unvoxel.photo.model import CAMERA_VALUES, Outputs, PhotoModel
from unvoxel.pictures.cutout import Cutout

_PICTURE = 128
_LATENT = 256
_SEED = tuple(length // 16 for length in GRID)
_THRESHOLD = 0.45


class PaperPhotoModel(PhotoModel):
    architecture = "paper"
    inputs = 3 * _PICTURE**2

    def __init__(self) -> None:
        super().__init__()
        self.config = {}
        self.encoder, self.decoder = nn.Sequential(), nn.Sequential()
        for (before, after), stride in zip(
            pairwise((3, 64, 128, 256, 512, 400)), (2, 2, 2, 2, 1), strict=True
        ):
            self.encoder.extend(
                [nn.Conv2d(before, after, 7, stride, 3), nn.BatchNorm2d(after), nn.LeakyReLU(0.2)]
            )
        self.encoder.extend([nn.Flatten(), nn.Linear(400 * (_PICTURE // 16) ** 2, _LATENT)])
        self.decoder.extend([nn.Linear(_LATENT, 128 * int(np.prod(_SEED))), nn.Unflatten(1, (128, *_SEED))])
        for before, after in pairwise((128, 128, 64, 32, 8)):
            self.decoder.extend(
                [nn.ConvTranspose3d(before, after, 4, 2, 1), nn.BatchNorm3d(after), nn.ReLU()]
            )
        self.decoder.append(nn.Conv3d(8, 1, 3, padding=1))
        self.camera = nn.Sequential(nn.LayerNorm(_LATENT), nn.Linear(_LATENT, CAMERA_VALUES))

    def encode(self, cutout: Cutout, pretrained: PretrainedModels) -> np.ndarray:
        """The picture on white."""
        colours, coverage = cutout.framed(_PICTURE)
        return np.rint(127 + (colours - 255.0) * coverage[..., None]).astype(np.int8).ravel()

    def forward(self, rows: Tensor) -> Outputs:
        pictures = rows.unflatten(1, (_PICTURE, _PICTURE, 3)).permute(0, 3, 1, 2)
        latent = self.encoder(pictures.to(next(self.parameters()).dtype) / 128)
        return Outputs(self.decoder(latent)[:, 0].float(), self.camera(latent.detach()).float() / 4)

    def field(self, logits: np.ndarray, cutout: Cutout) -> np.ndarray:
        return logits - np.float32(min(np.log(_THRESHOLD / (1 - _THRESHOLD)), logits.max() - 0.5))
