"""Training examples for photo models: an encoded render, and the true blocks and camera."""

import math
from contextlib import nullcontext
from threading import Lock

import numpy as np
import torch
from torch import Tensor

from unvoxel.models.pretrained import PretrainedModels
from unvoxel.photo.camera import GRID
from unvoxel.photo.model import CAMERA_VALUES, PhotoModel, camera_values
from unvoxel_training.data.cache import Arrays
from unvoxel_training.data.sources import Source
from unvoxel_training.photo.render import render
from unvoxel_training.photo.shot import Shot
from unvoxel_training.photo.subjects import read_subject

TARGETS = CAMERA_VALUES + math.prod(GRID) // 8
_LEVELS = 127
_gpu = Lock()  # Examples are prepared in threads, and two at once on an Apple GPU kill the process.


def photo_example(model: PhotoModel, pretrained: PretrainedModels, source: Source) -> Arrays:
    random = source.random()
    subject = read_subject(source, random)
    shot = Shot.random(subject.vertices, subject.faces, random)
    blocks = shot.blocks()
    camera = np.rint(camera_values(shot.camera) * _LEVELS).astype(np.int8)
    cutout = render(shot, subject, blocks, random)
    with nullcontext() if pretrained.device.type == "cpu" else _gpu:
        inputs = model.encode(cutout, pretrained)
    return {"inputs": inputs, "targets": np.append(camera, np.packbits(blocks).view(np.int8))}


def unpacked(targets: Tensor) -> tuple[Tensor, Tensor]:
    """(N, *GRID) bool blocks and (N, CAMERA_VALUES), from rows of targets."""
    bits = np.unpackbits(targets[:, CAMERA_VALUES:].cpu().numpy().view(np.uint8))
    blocks = torch.from_numpy(bits.view(bool)).view(-1, *GRID).to(targets.device)
    return blocks, targets[:, :CAMERA_VALUES] / _LEVELS
