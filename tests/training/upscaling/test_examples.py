"""What the sparse upscaler learns from: generated things, hinted meshes and pairs."""

from pathlib import Path

import numpy as np
import pytest
import torch
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st

import unvoxel_training
from unvoxel.core.errors import UnvoxelError
from unvoxel.upscaling.odm_windows import OdmWindows
from unvoxel.upscaling.sparse import SparseUpscaler
from unvoxel_training.data.sources import Source
from unvoxel_training.scoring import Comparison
from unvoxel_training.upscaling.assembly import assemble, part
from unvoxel_training.upscaling.compact import compact_examples
from unvoxel_training.upscaling.hinting import hinted
from unvoxel_training.upscaling.pairs import paired
from unvoxel_training.upscaling.shapes import BORDER, ColouredMesh, centres, touched
from unvoxel_training.upscaling.sparse import sparse_example, sparse_stages
from unvoxel_training.upscaling.subjects import COLOURS, SUBJECTS
from unvoxel_training.upscaling.targets import Target

PALETTE = np.arange(3 * COLOURS, dtype=np.uint8).reshape(-1, 3)


def boxes(*bounds):
    return trimesh.util.concatenate([trimesh.creation.box(bounds=each) for each in bounds])


@pytest.mark.parametrize("subject", SUBJECTS, ids=lambda subject: subject.__name__)
@settings(max_examples=4, deadline=None, derandomize=True)
@given(seed=st.integers(0, 2**32))
def test_a_generated_field_is_a_distance_that_holds_its_blocks(subject, seed):
    shape = assemble(subject(np.random.default_rng(seed)), PALETTE)
    assert shape.filled.sum() >= 4 and np.array_equal(centres(shape.field) > 0, shape.filled)
    assert (shape.field[[0, -1]] < 0).all()
    assert np.quantile(abs(np.diff(shape.field, axis=2)), 0.999) < 0.4  # Samples are a quarter apart.


def test_parts_that_touch_keep_their_colours_and_leave_no_surface_between_them():
    shape = assemble([part((0, 0, 0), (4, 4, 2), 1), part((0, 0, 2), (4, 4, 2), 2)], PALETTE)
    assert centres(shape.field)[3:5, 3:5, 3:5].min() == 1
    assert shape.filled.sum() == 64 and list(shape.colours[3, 3, 2:6, 0]) == [3, 3, 6, 6]


def test_true_odms_give_a_box_its_depth_and_outline():
    mesh = trimesh.creation.box(bounds=[(0.32, 0.32, 0.57), (3.68, 3.68, 2.93)])
    target = Target.of(touched(ColouredMesh.plain(mesh.vertices, mesh.faces)), "inside")
    odms = OdmWindows(target.lattice)
    maps = target.maps(odms, np.flatnonzero((odms.corners == (2, 0, 8, 10)).all(1)))[0]
    assert maps[0, 6:] == pytest.approx(0.5, abs=0.01)  # The skin of touched voxels is 0.07 thick.
    assert list(maps[1, :, 4]) == [0] * 5 + [1] * 3


def test_hinting_gives_a_thin_plate_a_whole_block_and_drops_a_speck():
    mesh = boxes([(0.3, 0.2, 2.2), (5.8, 4.1, 2.5)], [(7, 7, 7), (7.2, 7.2, 7.2)])
    triangles, kept = hinted(np.array(mesh.vertices), np.array(mesh.faces))
    corners = triangles[kept].reshape(-1, 3)
    assert kept.sum() == 12 and np.allclose(
        [corners.min(0), corners.max(0)], [(0, 0, 2), (6, 4, 3)], atol=0.01
    )


def test_a_dense_mesh_is_coarsened_and_keeps_its_shape(tmp_path):
    sphere = trimesh.creation.icosphere(7).apply_scale((1, 0.2, 0.2))
    sphere.export(tmp_path / "dense.ply")
    example = sparse_example(Source(tmp_path / "dense.ply", 0))
    coarse = trimesh.Trimesh(example["vertices"], example["faces"], process=False)
    assert len(coarse.faces) < len(sphere.faces) / 2 and coarse.volume == pytest.approx(
        sphere.volume, rel=0.01
    )


def test_a_pairs_mesh_is_laid_over_its_blocks_whatever_its_size_and_facing(tmp_path):
    grid = np.zeros((8, 4, 6), bool)
    grid[:, :, :2] = grid[:2] = True
    np.save(tmp_path / "seat.npy", grid)
    seat = boxes([(0, 0, 0), (8, 4, 2)], [(0, 0, 0), (2, 4, 6)])
    turned = 0.1 * seat.vertices[:, [1, 0, 2]] * (1, -1, 1) + 5
    _, (vertices, _) = paired(tmp_path / "seat.npy", (turned, np.array(seat.faces)))
    assert np.allclose(vertices, seat.vertices + BORDER)
    with pytest.raises(UnvoxelError, match=r"does not look like seat\.npy"):
        paired(tmp_path / "seat.npy", (seat.vertices * (1, 1, -1), np.array(seat.faces)[:, ::-1]))


def test_pairs_teach_the_artists_own_style(tmp_path):
    """This artist's boxes stand for rounder things than the shipped model makes of them."""
    (folder := tmp_path / "pairs").mkdir()
    for number, size in enumerate([(3, 4, 5), (5, 3, 3), (4, 4, 3), (6, 3, 4), (3, 3, 6)]):
        np.save(folder / f"{number}.npy", np.ones(size, bool))
        pebble = trimesh.creation.icosphere(3)
        pebble.vertices /= np.linalg.norm(pebble.vertices, 3.5, 1)[:, None]
        pebble.apply_scale(size).export(folder / f"{number}.ply")
    (tmp_path / "recipe.toml").write_text("steps = 40\nbatch = 1\nrate = 4")
    outcome = unvoxel_training.train("upscaler", folder, "pebbles", recipe=tmp_path / "recipe.toml")
    assert outcome.better and outcome.scores["iou"] > outcome.scores["iou_general"] + 3


def test_a_new_network_learns_from_lessons_that_their_numbers_decide(tmp_path):
    np.savez(tmp_path / "generated.npz")
    torch.manual_seed(0)
    model, numbers = SparseUpscaler(24, (1, 1)), np.array([1, 2])
    (stage,) = sparse_stages(model)
    first, again = (
        stage.rows([tmp_path / "generated.npz"], tmp_path).take(numbers, model.device) for _ in "ab"
    )
    assert (before := stage.loss(model, *first)) == stage.loss(model, *again)
    optimisers = stage.optimisers(model)
    for _ in range(40):
        model.zero_grad()
        stage.loss(model, *first).backward()
        for optimiser in optimisers:
            optimiser.step()
    assert stage.loss(model, *first) < 0.95 * before


def test_compact_examples_have_the_names_that_unfinished_runs_hold():
    names = {name.split("/")[1] for name in compact_examples(Source(None, 0))}
    assert names == {"blocks", "cells", "field_patches", "view_windows", "view_patches"}


@pytest.mark.parametrize(
    ("iou", "shading", "words", "better"),
    [
        (65.5, 12.1, "no visible difference", False),
        (64.8, 12.0, "no visible difference", False),
        (68.0, 12.2, "beats the general one in shape.", True),
        (65.3, 11.0, "beats the general one in shading.", True),
        (68.0, 13.0, "in shape, but worse in shading", False),
        (60.0, 13.0, "worse in shape and shading", False),
    ],
)
def test_the_verdict_agrees_with_its_figures(iou, shading, words, better):
    new, general = ({Path("a"): {"iou": a, "shading_error": b}} for a, b in ((iou, shading), (65.3, 12.0)))
    assert words in Comparison(new, general).verdict() and Comparison(new, general).better == better
