"""What the sparse upscaler is asked for, and how its whole field is judged."""

import numpy as np
import pytest
import torch
import trimesh

from unvoxel.field.bricks import FIRST_BRICK, Layout
from unvoxel.field.lattice import Lattice
from unvoxel.field.patches import PatchBlend
from unvoxel_training.upscaling.field_loss import blended, overlap, surface_errors
from unvoxel_training.upscaling.shapes import ColouredMesh, sampled, touched
from unvoxel_training.upscaling.targets import Target


def plain(mesh):
    return ColouredMesh.plain(np.array(mesh.vertices), np.array(mesh.faces))


def volume(field):
    return np.count_nonzero(field > 0) / 64


@pytest.fixture(scope="module")
def ball():
    target = Target.of(sampled(plain(trimesh.creation.icosphere(3, 4))), "auto")
    layout = Layout(target.lattice)
    return torch.from_numpy(target.bricks(layout)), layout


@pytest.mark.parametrize("seed", range(3))
def test_training_blends_patches_as_upscaling_does(seed):
    layout = Layout(Lattice.around(np.random.default_rng(seed).random((4, 3, 5)) < 0.6, "keep"))
    patches = torch.randn(len(layout.lattice.mixed_cells), 8, 64, generator=torch.manual_seed(seed))
    blend = PatchBlend(layout, 4, patches.device)
    blend.add(slice(None), patches.clone())
    assert torch.allclose(blended(patches, layout), blend.result().values.flatten(1), atol=1e-5)


def test_a_swollen_ball_is_in_the_wrong_place_but_shades_right(ball):
    truth, layout = ball
    right, swollen = (surface_errors(field, truth, layout) for field in (truth, truth + 0.1))
    assert right[:2].tolist() == [0, 0] and swollen[0] > 10
    assert swollen[1] < 1e-3 and swollen[2] < 1.5 * right[2]
    assert overlap(truth + 0.3, truth, layout) > overlap(truth - 0.6, truth, layout) + 0.1


def test_ripples_cost_shading(ball):
    truth, layout = ball
    rippled = truth.clone()
    rippled[FIRST_BRICK:] += 0.05 * torch.tensor([1.0, 1, -1, -1]).repeat(16)
    assert surface_errors(rippled, truth, layout)[2] > 5 * surface_errors(truth, truth, layout)[2]


def test_only_walls_that_no_odm_sees_are_thickened():
    ball = trimesh.creation.icosphere(3, 6)
    shape = touched(plain(ball))
    assert volume(Target.of(shape, "inside").field) == pytest.approx(volume(shape.field), rel=0.002)

    profile = [(0, -6), (4, -5), (6, 0), (4, 4), (2.2, 6), (2, 6), (3.8, 4), (5.8, 0), (3.8, -4.8), (0, -5.8)]
    shape = touched(plain(trimesh.creation.revolve(profile)))
    field = Target.of(shape, "inside").field
    assert 2 * volume(shape.field) < volume(field) < shape.filled.sum()
    outlines = [np.count_nonzero((each > 0).any(0)) for each in (field, shape.field)]
    assert outlines[0] == outlines[1]
