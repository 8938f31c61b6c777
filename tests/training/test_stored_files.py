"""What users stored with each format version must open in every later one. Never rewrite `stored/`."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest
import torch

import unvoxel
import unvoxel_training
from unvoxel.blocks.from_array import blocks_from_array
from unvoxel.models.store import load_model, read_card
from unvoxel.options import Options
from unvoxel.upscaling.pipeline import upscale_grid
from unvoxel_training.learning.stages import starting_model
from unvoxel_training.recipe import Recipe
from unvoxel_training.runs import run_folder

STORED = Path(__file__).parent / "stored"


def test_an_upscaler_of_version_1_gives_what_it_gave():
    path = STORED / "upscaler-1.safetensors"
    ball = np.linalg.norm(np.indices((7, 7, 7)) - 3, axis=0) < 3.3
    volumes = [unvoxel.upscale_grid(ball, model=str(path), fit=fit).sum() for fit in ("keep", "inside")]
    assert volumes == pytest.approx([74_484, 35_800], rel=0.01)
    assert read_card(path)["credits"] == "Eggs"


def test_a_photo_model_of_version_1_gives_what_it_gave():
    model = load_model(STORED / "photo-1.safetensors")
    row = (40 * torch.sin(torch.arange(model.inputs) / 50)).to(torch.int8)
    outputs = model(row[None])
    assert outputs.ends.mean((0, 1, 2)).tolist() == pytest.approx([20.27, 27.58], abs=0.02)
    assert outputs.camera[0].tolist() == pytest.approx([0.019, -0.009, 0.028, 0.019, 0.005], abs=0.002)


def test_a_views_model_of_version_1_gives_what_it_gave():
    model = load_model(STORED / "views-1.safetensors")
    disc = np.hypot(*np.indices((model.size,) * 2) - model.size / 2 + 0.5) < 0.46 * model.size
    assert np.count_nonzero(model.complete({1: disc}) > 0) == pytest.approx(146_564, rel=0.01)


def test_a_run_of_version_1_goes_on_from_its_checkpoint():
    folder = shutil.copytree(STORED / "run-1", run_folder("eggs"))
    record = json.loads((folder / "run.json").read_text()) | {"folder": str(folder / "meshes")}
    (folder / "run.json").write_text(json.dumps(record))
    statuses = []
    outcome = unvoxel_training.resume("eggs", statuses.append)
    first_step = [status for status in statuses if status.stage == "Learning"][1]
    assert first_step.fraction > 0.15 + 0.81 * record["fraction"] > 0.2
    assert outcome.model.exists()


def test_a_fine_tuning_run_of_version_1_starts_from_the_weights_of_that_release():
    model = starting_model("upscaler", Recipe(architecture="compact"))
    ball = np.linalg.norm(np.indices((7, 7, 7)) - 3, axis=0) < 3.3
    volume = upscale_grid(blocks_from_array(ball), Options(fit="inside"), model).sum()
    assert volume == pytest.approx(36_712, rel=0.01)
