"""Training and evaluating through the command line and the API."""

import html
import json
import re
import sys

import numpy as np
import pytest

import unvoxel
import unvoxel_training
from unvoxel.cli import main
from unvoxel.core.errors import UnvoxelError
from unvoxel.models.store import find_model, load_model, read_card, report_path
from unvoxel_training.runs import run_folder


def run(*arguments):
    return main([str(argument) for argument in arguments])


def test_a_model_from_scratch_learns_and_admits_that_it_is_behind(eggs, recipe, capsys):
    broken = "&amp;broken.ply" if sys.platform == "win32" else "<b>broken.ply"  # Windows allows no "<".
    (eggs / broken).write_text("ply\nnot really")
    settings = recipe("steps = 200\nbatch = 256\ntakes = 2\ncredits = 'Eggs'")
    assert run("train", "upscaler", eggs, "--name", "eggs & ham", "--recipe", settings) == 0
    printed = capsys.readouterr()
    assert "does not beat" in printed.out and f"{broken}: " in printed.err
    card = read_card(find_model("eggs & ham"))
    assert card["credits"] == "Eggs"
    assert card["scores"]["iou"] > card["scores"]["iou_blocks"] + 2
    general, own, blocks = (card["scores"][f"shading_error{of}"] for of in ("_general", "", "_blocks"))
    assert general < own < 0.7 * blocks
    assert len(unvoxel.upscale(np.ones((3, 3, 3), bool), model="eggs & ham").surface.faces) > 0
    assert not run_folder("eggs & ham").exists()

    page = report_path("eggs & ham").read_text("utf-8")
    assert "eggs &amp; ham" in page and html.escape(broken) in page and broken not in page
    assert "Where they differ most: nested" in page
    assert (page.count("<svg"), page.count("<img")) == (4, 8)

    assert run("train", "upscaler", eggs, "--name", "Eggs & Ham") == 1
    assert "already" in capsys.readouterr().err


def test_fine_tuning_starts_from_the_shipped_model_and_reports_as_it_goes(eggs, recipe):
    statuses, settings = [], recipe("minutes = 0.01\nbatch = 1", "")
    outcome = unvoxel_training.train("upscaler", eggs, "tuned", recipe=settings, listener=statuses.append)
    assert outcome.scores["iou"] > outcome.scores["iou_general"] - 1
    assert "Kenney" in read_card(outcome.model)["credits"]
    tuned, general = (load_model(find_model(name)).state_dict() for name in ("tuned", "general"))
    assert max((tuned[name] - general[name]).abs().max() for name in general) < 0.05
    fractions = [status.fraction for status in statuses]
    assert np.diff(fractions).min() > -1e-9 and fractions[-1] == 1
    learning = [status for status in statuses if status.stage == "Learning"]
    assert learning[-1].score and learning[-1].general_score
    assert learning[0].seconds_left > learning[-1].seconds_left
    assert "no visible difference" in outcome.verdict and not outcome.better


def test_a_paper_model_trains_and_takes_any_grid_with_the_inside_fit(eggs, recipe, capsys):
    settings = recipe("architecture = 'paper'\nsteps = 40\ntakes = 1", "width = 16\nblocks = 1")
    assert run("train", "upscaler", eggs, "--name", "twins", "--recipe", settings) == 0
    losses = re.findall(r"loss (\S+)", capsys.readouterr().err)
    of_depths = [loss for loss in map(float, losses) if loss > 1]  # The silhouettes' is below 1.
    assert of_depths[-1] < of_depths[0]
    grid = np.ones((5, 40, 7), bool)
    assert unvoxel.upscale_grid(grid, model="twins", fit="inside").shape == (40, 320, 56)
    with pytest.raises(UnvoxelError, match="only knows the fit inside"):
        unvoxel.upscale(grid, model="twins")


def test_evaluate_reports_the_shipped_models_gain(eggs, capsys):
    assert run("evaluate", "general", eggs, "--limit", 1, "--thorough", "--by-folder") == 0
    report = json.loads(capsys.readouterr().out)
    assert report["iou"] > report["iou_silhouette_only"] > report["iou_blocks"]
    assert report["shading_error"] < report["shading_error_blocks"] / 3
    assert report["odm_error"] < report["odm_error_blocks"] and report["f1"] > report["f1_blocks"]
    assert report["folders"]["nested"]["iou"] == report["iou"]


@pytest.mark.parametrize(
    ("name", "lines", "config", "message"),
    [
        ("../up", "", "", "cannot name"),
        ("NUL", "", "", "cannot name"),
        ("a", "minuets = 3", "", "not a recipe"),
        ("a", "steps = 'many'", "", "not a recipe"),
        ("a", "architecture = 'x'", "", "unknown"),
        ("a", "", "depth = 3", "does not fit"),
    ],
)
def test_bad_requests_are_refused_and_leave_nothing(eggs, recipe, home, capsys, name, lines, config, message):
    assert run("train", "upscaler", eggs, "--name", name, "--recipe", recipe(lines, config)) == 1
    assert message in capsys.readouterr().err and not home.exists()


def test_a_model_for_the_20_cameras_is_not_compared_with_the_shipped_one(eggs, recipe):
    config = "rig = 'dodecahedron'\ninputs = 'depth'\ngiven = 'all'\nsize = 32\nwidth = 2"
    settings = recipe("architecture = 'paper'\nsteps = 3\ntakes = 1", config)
    outcome = unvoxel_training.train("views", eggs, "twenty", recipe=settings)
    assert "No shipped model" in outcome.verdict and "iou_general" not in outcome.scores
    assert outcome.report.read_text("utf-8").count("<img") == 3
