"""Training and evaluating through the command line."""

import json

import numpy as np
import pytest
import torch
import trimesh

import unvoxel
from unvoxel.cli import main
from unvoxel.errors import UnvoxelError
from unvoxel.networks.store import find_model, read_card
from unvoxel_training.data.rows import Rows
from unvoxel_training.data.sources import hold_out
from unvoxel_training.loop import Stage, train_stage


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("UNVOXEL_HOME", str(tmp_path / "home"))
    (tmp_path / "meshes" / "nested").mkdir(parents=True)
    for number, suffix in enumerate(["ply", "obj", "stl", "glb"]):
        egg = trimesh.creation.icosphere(2).apply_scale([1, 0.5 + number / 10, 0.6])
        egg.export(tmp_path / "meshes" / "nested" / f"egg é {number}.{suffix}")
    return tmp_path / "meshes"


def train(folder, name, recipe):
    (folder.parent / "recipe.toml").write_text(recipe)
    return main(
        ["train", "upscaler", str(folder), "--name", name, "--recipe", str(folder.parent / "recipe.toml")]
    )


def test_a_compact_model_learns_and_upscales(folder, capsys):
    (folder / "broken.ply").write_text("ply\nnot really")
    recipe = (
        "minutes = 0.2\ntakes = 4\ncredits = 'Eggs'\n[config]\nview_width = 48\npolish_width = 48\nblocks = 1"
    )
    assert train(folder, "my eggs", recipe) == 0
    assert "broken.ply" in "".join(capsys.readouterr())
    card = read_card(find_model("my eggs"))
    assert card["credits"] == "Eggs"
    assert card["scores"]["iou"] > card["scores"]["iou_blocks"] + 2
    assert card["scores"]["shading_error"] < card["scores"]["shading_error_blocks"] * 0.7
    assert len(unvoxel.upscale(np.ones((3, 3, 3), bool), model="my eggs").surface.faces) > 0
    assert train(folder, "My Eggs", recipe) == 1
    assert "already" in capsys.readouterr().err


def test_a_paper_model_trains_and_takes_any_grid_with_the_inside_fit(folder, capsys):
    recipe = "architecture = 'paper'\nminutes = 0.1\ntakes = 1\n[config]\nwidth = 16\nblocks = 1"
    assert train(folder, "twins", recipe) == 0
    lines = [line for line in capsys.readouterr().err.splitlines() if line.startswith("depth: step")]
    assert float(lines[-1].split()[-1]) < float(lines[0].split()[-1])
    grid = np.ones((5, 40, 7), bool)
    assert unvoxel.upscale_grid(grid, model="twins", fit="inside").shape == (40, 320, 56)
    with pytest.raises(UnvoxelError, match="only knows the fit inside"):
        unvoxel.upscale(grid, model="twins")


def test_evaluate_reports_the_shipped_models_gain(folder, capsys):
    assert main(["evaluate", "general", str(folder), "--limit", "1", "--ablation", "--by-folder"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert report["iou"] > report["iou_silhouette_only"] > report["iou_blocks"]
    assert report["shading_error"] < report["shading_error_blocks"] / 3
    assert report["odm_error"] < report["odm_error_blocks"] and report["f1"] > report["f1_blocks"]
    assert report["folders"]["nested"]["iou"] == report["iou"]


@pytest.mark.parametrize(
    ("name", "recipe", "message"),
    [
        ("../up", "", "cannot name"),
        ("a", "minuets = 3", "not a recipe"),
        ("a", "architecture = 'x'", "unknown"),
    ],
)
def test_bad_requests_are_refused(folder, capsys, name, recipe, message):
    assert train(folder, name, recipe) == 1
    assert message in capsys.readouterr().err


def test_a_copy_of_a_file_is_never_in_both_splits(tmp_path):
    for number in range(40):
        (tmp_path / f"{number}.ply").write_text(str(number % 20))
    training, validation = (
        {path.read_text() for path in part} for part in hold_out(list(tmp_path.iterdir()))
    )
    assert (len(training), len(validation), training & validation) == (18, 2, set())


def test_a_stage_goes_on_from_its_checkpoint(tmp_path):
    inputs = np.random.default_rng(0).integers(-9, 9, (64, 4), np.int8)
    rows = Rows.cached(tmp_path / "rows", 4, 1, [(inputs, inputs.sum(1, np.int8, keepdims=True))])

    def run(seconds):
        network = torch.nn.Linear(4, 1)
        stage = Stage(
            "sum",
            network,
            1,
            None,
            lambda network, inputs, targets: (network(inputs.float()) - targets).abs().mean(),
            lambda network: [torch.optim.Adam(network.parameters(), 0.05)],
            16,
            8,
        )
        return train_stage(stage, rows, rows, seconds, 0, tmp_path / "checkpoint"), network.weight

    loss, weights = run(1.0)
    assert torch.allclose(weights, torch.ones(4), atol=0.1)
    again, restored = run(1.0)  # The time is spent already, so nothing is learnt.
    assert again == loss and torch.equal(restored, weights)
    assert run(1.2)[0] <= loss
