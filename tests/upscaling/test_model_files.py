"""Storing models."""

import json

import pytest
import torch
from safetensors.torch import load_file, save_file
from shape_checks import ball

import unvoxel
from unvoxel.core.errors import UnvoxelError
from unvoxel.models import store
from unvoxel.upscaling.paper import PaperUpscaler

GENERAL = store.find_model("general")


def with_card(path, **changes):
    save_file(load_file(GENERAL), path, {"unvoxel": json.dumps(store.read_card(GENERAL) | changes)})


def test_the_shipped_models_are_small_and_carry_credits():
    paths = list(store.SHIPPED.rglob("*.safetensors"))
    assert sum(path.stat().st_size for path in paths) <= 48 * 2**20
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
