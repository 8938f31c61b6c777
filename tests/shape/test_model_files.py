"""Storing models, and running them on a device."""

import json

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file
from shape_checks import ball

import unvoxel
from unvoxel import pipeline
from unvoxel.blocks.from_array import blocks_from_array
from unvoxel.errors import UnvoxelError
from unvoxel.networks import store
from unvoxel.networks.paper import PaperUpscaler
from unvoxel.options import Options

GENERAL = store.find_model("general")


def with_card(path, **changes):
    save_file(load_file(GENERAL), path, {"unvoxel": json.dumps(store.read_card(GENERAL) | changes)})


def test_the_shipped_models_are_small_and_carry_credits():
    paths = list(store.SHIPPED.glob("*.safetensors"))
    assert sum(path.stat().st_size for path in paths) <= 24 * 2**20
    assert all("Kenney" in store.read_card(path)["credits"] for path in paths)


@pytest.mark.parametrize(
    ("write", "message"),
    [
        (lambda path: path.write_bytes(GENERAL.read_bytes()[:50_000]), "damaged"),
        (lambda path: torch.save({"weights": torch.zeros(3)}, path), "damaged"),
        (lambda path: save_file({"weights": torch.zeros(3)}, path), "not an Unvoxel model"),
        (lambda path: with_card(path, format_version=store.FORMAT_VERSION + 1), "newer"),
        (lambda path: with_card(path, config={"view_width": 10**6}), "do not match"),
        (lambda path: None, "There is no model"),
    ],
)
def test_a_bad_model_file_is_refused(tmp_path, write, message):
    write(tmp_path / "bad.safetensors")
    with pytest.raises(UnvoxelError, match=message):
        unvoxel.upscale(ball(2), model=str(tmp_path / "bad.safetensors"))


def test_the_papers_networks_have_the_papers_size():
    with torch.device("meta"):
        model = PaperUpscaler()
    assert sum(weights.numel() for weights in model.depth.parameters()) == pytest.approx(5.3e6, rel=0.01)


def test_float32_agrees_with_the_fast_precision():
    blocks = blocks_from_array(ball(5))
    fast = pipeline.upscale_grid(blocks, Options())
    exact = pipeline.upscale_grid(blocks, Options(), store.load_model(GENERAL))
    assert np.mean(fast != exact) < 1e-3


def test_a_gpu_that_runs_out_of_memory_hands_over_to_the_cpu(monkeypatch):
    def ready_model(path, device):
        if device.type == "cuda":
            raise torch.OutOfMemoryError
        return store.ready_model(path, device)

    expected, stages = unvoxel.upscale(ball(3), device="cpu").surface, []
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(pipeline, "ready_model", ready_model)
    result = unvoxel.upscale(ball(3), progress=lambda stage, _: stages.append(stage)).surface
    assert np.array_equal(result.vertices, expected.vertices)
    assert any("using the CPU" in stage for stage in stages)
