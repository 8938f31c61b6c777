"""Training and scoring photo models."""

import json

import numpy as np
import pytest
import trimesh
from tests.photo.photo_scenes import cut_out_snowman

from unvoxel.cli import main
from unvoxel.models.store import find_model, list_models, read_card
from unvoxel_training import evaluate


def run(*arguments):
    return main([str(argument) for argument in arguments])


@pytest.fixture(scope="module")
def meshes(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("meshes"), np.random.default_rng(0)
    for number in range(12):
        shape = trimesh.creation.box() if number % 2 else trimesh.creation.cylinder(0.5, 1)
        shape.apply_scale(random.uniform(0.2, 1, 3)).export(folder / f"{number}.stl")
    return folder


@pytest.mark.pretrained
def test_the_shipped_model_beats_inflating(meshes):
    rows = evaluate("photo", meshes, up="z").values()
    means = {name: np.mean([row[name] for row in rows]) for name in ("iou", "iou_inflated", "tilt_error")}
    assert means["iou"] > 1.2 * means["iou_inflated"] and means["tilt_error"] < 8


@pytest.mark.parametrize("architecture", ["aligned", "paper"])
@pytest.mark.pretrained
def test_a_trained_model_is_listed_scored_and_used(meshes, tmp_path, capsys, architecture):
    (tmp_path / "recipe.toml").write_text(f'architecture = "{architecture}"\ntakes = 1\nminutes = 0.02')
    # The paper's network must do without pretrained models, so it is given a folder that has none.
    where = ["--pretrained", tmp_path] * (architecture == "paper")
    assert (
        run("train", "photo", meshes, "--name", architecture, "--recipe", tmp_path / "recipe.toml", *where)
        == 0
    )
    assert architecture in list_models("photo") and architecture not in list_models("upscaler")
    assert read_card(find_model(architecture, "photo"))["architecture"] == architecture
    capsys.readouterr()
    assert run("evaluate", architecture, meshes, "--limit", 1, "--thorough", *where) == 0
    assert json.loads(capsys.readouterr().out)["iou_256"] > 0
    snowman = cut_out_snowman(tmp_path / "snowman.png")
    assert (
        run("photo", snowman, "-o", tmp_path / "out.stl", "--photo-model", architecture, "--blocks", *where)
        == 0
    )
