"""Runs that are stopped, killed, out of disk or spread over processes end with the same weights."""

import subprocess
import sys
import time

import pytest
import torch

import unvoxel_training
from unvoxel.core.errors import UnvoxelError
from unvoxel.models.store import find_model, list_models, load_model
from unvoxel_training.learning.stages import starting_model
from unvoxel_training.options import TrainOptions
from unvoxel_training.recipe import Recipe
from unvoxel_training.runs import discard, run_folder, unfinished_runs

resource = pytest.importorskip("resource")  # Windows has no limit on file sizes.
# Two pieces a step, so that each of two processes takes one.
SHORT = "steps = 60\nbatch = 2048\ntakes = 2"


def weights(model):
    return torch.cat([each.detach().flatten() for each in model.parameters()])


def gap(name, other, recipe):
    """How far apart two models are, as a share of how far training moved one of them."""
    start = starting_model("upscaler", Recipe.read(recipe).settled("upscaler", TrainOptions()))
    one, two = (weights(load_model(find_model(each))) for each in (name, other))
    return float((one - two).norm() / (one - weights(start)).norm())


def command(eggs, name, recipe):
    return ["-m", "unvoxel", "train", "upscaler", eggs, "--name", name, "--recipe", recipe, "--device", "cpu"]


def stop_at(fraction):
    def listener(status):
        if status.fraction > fraction:
            raise KeyboardInterrupt

    return listener


def test_a_run_that_is_killed_and_then_runs_out_of_disk_resumes_to_the_same_weights(eggs, recipe):
    settings = recipe(SHORT)
    unvoxel_training.train("upscaler", eggs, "whole", recipe=settings, device="cpu")

    with subprocess.Popen([sys.executable, *command(eggs, "broken", settings)]) as process:
        while not list(run_folder("broken").glob("*/polish-*.safetensors")):
            assert process.poll() is None
            time.sleep(0.01)
        with pytest.raises(UnvoxelError, match="another program"):
            discard("broken")
        process.kill()
    (stopped,) = unfinished_runs()
    assert 0 < stopped.fraction < 1 and "broken" not in list_models()

    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, limits[1]))
    try:
        with pytest.raises(UnvoxelError, match="Free some space"):
            unvoxel_training.resume("broken")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert "broken" not in list_models()

    statuses = []
    unvoxel_training.resume("broken", statuses.append)
    first_step = [status for status in statuses if status.stage == "Learning"][1]
    assert first_step.fraction > 0.15 + 0.8 * stopped.fraction
    assert gap("whole", "broken", settings) < 0.01
    assert unfinished_runs() == []


# The group's threads must have ended by then, as one that outlives Python aborts the process.
THEN_LIST_THREADS = """
import glob, sys
from unvoxel.cli import main
code = main(sys.argv[1:])
print([open(path).read() for path in glob.glob("/proc/self/task/*/comm")])
sys.exit(code)
"""


def test_two_processes_under_torchrun_reach_the_weights_of_one(eggs, recipe):
    settings = recipe(SHORT)
    unvoxel_training.train("upscaler", eggs, "one", recipe=settings, device="cpu")
    launcher = ["-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1", "--nproc-per-node=2"]
    program = ["--no-python", sys.executable, "-c", THEN_LIST_THREADS]
    done = subprocess.run(
        [sys.executable, *launcher, *program, *command(eggs, "two", settings)[2:]],
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert done.returncode == 0 and done.stdout.count("Report:") == 1, done.stderr
    assert "gloo" not in done.stdout
    assert gap("one", "two", settings) < 0.02


def test_other_settings_never_replace_an_unfinished_run(eggs, recipe):
    with pytest.raises(KeyboardInterrupt):
        unvoxel_training.train("upscaler", eggs, "eggs", recipe=recipe(SHORT), listener=stop_at(0.05))
    with pytest.raises(UnvoxelError, match="unfinished run with other settings"):
        unvoxel_training.train("upscaler", eggs, "eggs")
    discard("eggs")
    assert not run_folder("eggs").exists()
    with pytest.raises(UnvoxelError, match="no unfinished run"):
        unvoxel_training.resume("eggs")
