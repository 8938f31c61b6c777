"""Training on a GPU that is full, or that takes one thread at a time."""

import time
from types import SimpleNamespace

import numpy as np
import torch

import unvoxel_training
from unvoxel.models.pretrained import PretrainedModels
from unvoxel_training.data.cache import prepare
from unvoxel_training.data.sources import Source
from unvoxel_training.photo.examples import photo_example


def test_training_and_scoring_leave_a_full_gpu_for_the_cpu(eggs, recipe, monkeypatch):
    def to(network, *where, move=torch.nn.Module.to):
        if torch.device("cuda") in where:
            raise torch.OutOfMemoryError("CUDA out of memory.")
        return move(network, *where)

    monkeypatch.setattr(torch.nn.Module, "to", to)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    statuses, settings = [], recipe("steps = 4\nbatch = 64\ntakes = 1")
    outcome = unvoxel_training.train("upscaler", eggs, "eggs", recipe=settings, listener=statuses.append)
    assert any("using the CPU" in status.stage for status in statuses)
    assert len(unvoxel_training.evaluate(outcome.model, eggs, limit=1)) == 1


def test_photo_examples_use_a_gpu_one_at_a_time(tmp_path, monkeypatch):
    def encode(cutout, pretrained):
        busy.append(cutout)
        time.sleep(0.2)
        crowds.append(len(busy))
        busy.pop()
        return np.zeros(1, np.int8)

    monkeypatch.setattr(torch, "get_num_threads", lambda: 3)
    busy, crowds, model, pretrained = (
        [],
        [],
        SimpleNamespace(encode=encode),
        PretrainedModels(torch.device("mps")),
    )
    sources = [Source(None, take) for take in (1, 9, 17)]
    prepare(sources, lambda source: photo_example(model, pretrained, source), tmp_path)
    assert crowds == [1, 1, 1]
