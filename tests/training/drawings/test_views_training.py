from pathlib import Path

import numpy as np
import pytest
import torch
from tests.multiview.known_shapes import arrays, bottle, box, chair

import unvoxel_training
from unvoxel.cli import main
from unvoxel.models.store import find_model, load_model, read_card, report_path, shipped_model
from unvoxel_training.data.sources import Source
from unvoxel_training.drawings.method import METHOD
from unvoxel_training.drawings.subjects import subject
from unvoxel_training.learning.stages import starting_model
from unvoxel_training.multiview.axis_views import true_views
from unvoxel_training.recipe import Recipe


@pytest.fixture
def train(tmp_path, monkeypatch):
    """Trains on a chair and a bottle by a recipe, and validates on a wider bottle."""
    monkeypatch.setenv("UNVOXEL_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(tmp_path)
    shapes = {"meshes/chair": chair(), "meshes/bottle": bottle(), "held/jar": bottle().apply_scale([2, 2, 1])}
    for name, shape in shapes.items():
        Path(name).parent.mkdir(exist_ok=True)
        shape.export(f"{name}.ply")

    def run(recipe):
        Path("recipe.toml").write_text(f"takes = 1\nbatch = 2\n{recipe}")
        options = ["--name", "mine", "--recipe", "recipe.toml", "--validation", "held", "--up", "z"]
        assert main(["train", "views", "meshes", *options]) == 0
        assert "Extruded silhouettes" in report_path("mine").read_text("utf-8")
        return find_model("mine", "views")

    return run


def test_fine_tuning_starts_from_the_shipped_model(train):
    path = train("steps = 3")
    tuned, shipped = (load_model(each).guess.head.weight for each in (path, shipped_model("views")))
    assert (tuned - shipped).norm() < 0.05 * shipped.norm()
    scores = read_card(path)["scores"]
    assert scores["iou"] > scores["iou_hull"] + 10


def test_a_model_of_the_20_cameras_trains_from_scratch(train):
    path = train('architecture = "paper"\nsteps = 2\n[config]\nrig = "dodecahedron"\nsize = 32\nwidth = 2')
    assert load_model(path).views == 20 and read_card(path)["scores"]["iou_hull"] > 10


@pytest.mark.parametrize(
    ("architecture", "config"),
    [
        ("aligned", {"size": 64, "width": 8, "inner_width": 48, "layers": 2}),
        ("paper", {"size": 32, "width": 2}),
    ],
)
def test_each_stage_learns_from_scratch_and_the_model_takes_drawings(tmp_path, architecture, config):
    model = starting_model("views", Recipe(architecture, config, scratch=True))
    bottle().export(tmp_path / "bottle.ply")
    np.savez(tmp_path / "example.npz", **METHOD.example(model, None, Source(tmp_path / "bottle.ply", 0)))
    for stage in METHOD.stages(model):
        rows = stage.rows([tmp_path / "example.npz"], tmp_path / stage.name).take(np.zeros(2, int), "cpu")
        optimisers, losses = stage.optimisers(stage.network), []
        for _ in range(5):
            torch.manual_seed(0)
            stage.network.zero_grad()
            losses.append(stage.loss(stage.network, *rows))
            losses[-1].backward()
            for optimiser in optimisers:
                optimiser.step()
        assert losses[-1] < losses[0]
    front = true_views(arrays(box([0, 0, 0], [1, 1, 0.5])), model.size)[0][1]
    seen = (model.eval().complete({1: front}) > 0).any(1)
    assert seen[front > 0.9].all() and not seen[front < 0.1].any()


@pytest.mark.parametrize("name", ["views", "views-small", "views-paper"])
def test_the_recipes_build(name):
    recipe = Recipe.read(Path(unvoxel_training.__file__).parent / "recipes" / f"{name}.toml")
    with torch.device("meta"):
        model = starting_model("views", Recipe(recipe.architecture, recipe.config, scratch=True))
    assert model.config.items() >= recipe.config.items()
    assert name != "views" or model.config == read_card(shipped_model("views"))["config"]


def test_generated_subjects_have_depth_in_every_view():
    for take in range(15):
        coverage, reaches = true_views(subject(Source(None, take)), 32)
        assert coverage.any((1, 2)).all() and (reaches.sum(1)[coverage > 0] > 0).all()
