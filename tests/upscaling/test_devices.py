"""The GPU's path, run on a stand-in and on any real GPU, against the CPU's."""

from copy import deepcopy

import numpy as np
import pytest
import torch
from scipy import ndimage
from shape_checks import ball
from stand_in_gpu import GPU, StandInGpu, has_kernel

from unvoxel.blocks.from_array import blocks_from_array
from unvoxel.field.promises import hold_to_blocks
from unvoxel.field.rounding import round_edges
from unvoxel.field.surroundings import Surroundings, settled
from unvoxel.models import store
from unvoxel.models.device import choose_device, upscaler_dtype
from unvoxel.options import Options
from unvoxel.upscaling import pipeline
from unvoxel.upscaling.paper import PaperUpscaler

POSITIONS = (0, 0.2, 0.4, 0.6, 0.8, 1)
LUMPS = ndimage.gaussian_filter(np.random.default_rng(2).normal(size=(7, 8, 9)), 1) > 0.05
TABLE = np.zeros((7, 7, 5), bool)  # Symmetric and thin, so poses tie and rods are drawn.
TABLE[:, :, 4] = TABLE[::6, ::6] = TABLE[3, 3, 0] = True


@pytest.fixture(scope="module")
def general():
    return store.load_model(store.find_model("general"))


def samples(grid, model, **options):
    options = Options(**options)
    surroundings = Surroundings.of(settled(blocks_from_array(grid), options), options)
    field = hold_to_blocks(round_edges(pipeline.predict(model, surroundings), options.softness), surroundings)
    return field.sample(slice(None), POSITIONS)


def on_stand_in(grid, model, dtype=torch.float32, **options):
    """The samples, and the stand-in's accounts."""
    model = deepcopy(model)
    with StandInGpu() as gpu:
        return samples(grid, model.to(GPU, dtype), **options), gpu


def assert_gpus_have(operations):
    for backend in ("CUDA", "MPS"):
        assert not [operation for operation in set(operations) if not has_kernel(operation, backend)]


@pytest.mark.parametrize("grid", [LUMPS, TABLE], ids=["lumps", "table"])
@pytest.mark.parametrize("options", [{}, {"fit": "inside"}, {"softness": 0.5, "tileable": "x"}], ids=str)
def test_the_gpu_gives_the_cpus_field_with_few_reads(general, grid, options):
    found, gpu = on_stand_in(grid, general, **options)
    errors = abs(found - samples(grid, general, **options))
    assert errors.max() < 5e-3 and errors.mean() < 1e-5
    assert_gpus_have(gpu.operations)
    *small, bricks = gpu.downloads
    assert len(small) <= 10 and sum(small) < bricks / 3


def test_the_first_releases_upscaler_gives_the_cpus_field_too():
    model = store.load_model(store.FIRST_UPSCALER)
    found, gpu = on_stand_in(TABLE, model)
    # Rounding can move one of the polish network's whole-number inputs by a step.
    assert abs(found - samples(TABLE, model)).max() < 5e-3
    assert_gpus_have(gpu.operations)


def test_the_papers_networks_stay_on_the_gpu_too():
    torch.manual_seed(0)
    model = PaperUpscaler(8, 1).eval()
    for network, bias in ((model.depth, -3), (model.silhouette, 1)):
        torch.nn.init.constant_(network.head.bias, bias)
        torch.nn.init.normal_(network.head.weight, std=3)
    found, gpu = on_stand_in(ball(3), model, fit="inside")
    assert np.allclose(found, samples(ball(3), model, fit="inside"), atol=1e-5) and (found > 0).any()
    assert_gpus_have(gpu.operations)
    assert len(gpu.downloads) == 2


def test_a_larger_model_takes_no_more_launches(general):
    few, many = (len(on_stand_in(ball(radius), general)[1].operations) for radius in (4, 9))
    assert many < 1.1 * few


def test_the_stand_in_is_strict():
    with StandInGpu():
        tensor = torch.ones(3).to(GPU)
        with pytest.raises(AssertionError, match="mixes devices"):
            tensor + torch.ones(3)
        with pytest.raises(AssertionError, match="float64"):
            tensor.double()
    assert not has_kernel(torch.ops.aten.mkldnn_linear.default, "CUDA")


@pytest.mark.parametrize("fit", ["keep", "inside"])
def test_half_precision_agrees_with_float32(general, fit):
    exact = samples(LUMPS, general, fit=fit)
    on_gpu = on_stand_in(LUMPS, general, upscaler_dtype(GPU), fit=fit)[0]
    assert 0 < abs(on_gpu - exact).mean() < 3e-4
    assert 0 < abs(samples(LUMPS, deepcopy(general).bfloat16(), fit=fit) - exact).mean() < 2e-3


@pytest.mark.skipif(choose_device().type == "cpu", reason="needs a GPU")
@pytest.mark.parametrize("fit", ["keep", "inside"])
def test_a_real_gpu_agrees_with_the_cpu_and_with_itself(general, fit):
    model = store.ready_model(store.find_model("general"), choose_device())
    first, second = (samples(LUMPS, model, fit=fit, softness=0.5) for _ in range(2))
    assert np.array_equal(first, second)
    assert abs(first - samples(LUMPS, general, fit=fit, softness=0.5)).mean() < 1e-3


def test_a_model_that_is_passed_in_moves_to_the_cpu_too(general):
    def progress(stage, _):
        stages.append(stage)
        if len(stages) == 2:
            raise torch.OutOfMemoryError("CUDA out of memory.")

    stages, model, options = [], deepcopy(general), Options(scale=2, faces=0)
    with StandInGpu() as gpu:
        surface = pipeline.upscale_blocks(
            blocks_from_array(ball(2)), options, progress, model.to(GPU)
        ).surface
    assert len(surface.faces) and model.device == GPU
    assert 0 < gpu.operations.count(torch.ops.aten.addmm.default) < 6  # It stopped in the trunk's first step.
