"""Style and Softness, as an artist sees them."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from shape_checks import assert_keeps_promises, ball, painted, welded

import unvoxel
from unvoxel.core.errors import UnvoxelError

VERSION_1 = str(Path(__file__).parents[1] / "training/stored/upscaler-1.safetensors")
BOX = np.ones((12, 10, 8), bool)
STAIRS = np.broadcast_to(np.arange(6) <= np.arange(6)[:, None, None], (6, 4, 6))
# A red and a blue lump, each half a ball and half a box, which the styles read differently.
LUMP = np.maximum(ball(2), np.arange(4) < 2).astype(int)
LUMPS = np.concatenate([LUMP, np.zeros((8, 4, 4), int), 2 * LUMP])


def mesh_of(grid, **options):
    surface = unvoxel.upscale(grid, **options).surface
    return welded(surface.vertices, surface.faces)


def cut_from_the_edge(mesh, y):
    """How far the top right edge of BOX has receded, at `y`."""
    outline = mesh.section([0, 1, 0], [0, y, 0]).vertices
    return (20 - (outline[:, 0] + outline[:, 2]).max()) / np.sqrt(2)


@pytest.mark.parametrize("style", ["blocks", "crisp", "auto"])
def test_softness_rounds_a_box_more_and_more_and_evenly(style):
    cuts = []
    for softness in (0, 0.3, 0.6, 1):
        mesh = mesh_of(BOX, style=style, softness=softness)
        cuts.append([cut_from_the_edge(mesh, y) for y in (1.5, 5, 8.5)])
        assert mesh.extents == pytest.approx(BOX.shape, abs=0.1) and len(mesh.faces) < 900
    assert np.ptp(cuts[1:], axis=1).max() < 0.04
    assert np.max(cuts[0]) < 0.08 < 0.09 < np.min(cuts[1]) and np.diff(np.mean(cuts, 1)).min() > 0.025


@pytest.mark.parametrize("style", ["blocks", "auto"])
def test_a_rounded_box_has_flat_walls_and_smooth_edges(style):
    surface = unvoxel.upscale(BOX, style=style).surface
    mesh = welded(surface.vertices, surface.faces)
    assert abs(surface.normals[mesh.area_faces > 5]).max(2).min() > np.cos(np.radians(1.5))
    raised = mesh.triangles[..., 2] > 1
    corners = np.dstack([mesh.triangles, surface.normals])[raised]
    together = (corners[:, None, :3] == corners[:, :3]).all(2)
    assert ((corners[:, 3:] @ corners[:, 3:].T)[together] > np.cos(np.radians(1))).mean() > 0.95


@pytest.mark.parametrize("style", ["blocks", "crisp"])
def test_full_softness_leaves_creases_open_and_thin_parts_thick(style):
    grid = np.zeros((14, 12, 10), int)
    grid[..., :2], grid[2:7, 2:10, 2:8], grid[10, 3, 2:], grid[9:13, 8, 2:9] = 1, 2, 2, 2
    fine = unvoxel.upscale_grid(painted(grid), style=style, softness=1)
    assert not fine[7 * 8 + 1, 6 * 8, 2 * 8 + 1]  # In the crease
    assert fine[76:92, 20:36, 6 * 8].sum() / 64 >= 0.5  # The post's cross-section
    assert fine[11 * 8, 60:76, 5 * 8].sum() == 8  # The plate's thickness


@pytest.mark.parametrize("fit", ["keep", "inside"])
def test_blocks_keeps_every_step_and_needs_no_network(fit):
    sharp, soft = (
        unvoxel.upscale_grid(STAIRS, style="blocks", fit=fit, softness=softness, model="none such")
        for softness in (0, None)
    )
    assert np.array_equal(sharp, np.kron(STAIRS, np.ones((8, 8, 8), bool)))
    assert not (soft & ~sharp).any() and 0.97 < soft.sum() / sharp.sum() < 1


@pytest.mark.parametrize("style", ["blocks", "auto"])
def test_rounding_spares_the_ground_and_the_ends_of_a_tile(style):
    fine = unvoxel.upscale_grid(BOX, style=style, softness=1, tileable="x")
    assert (fine != fine[48]).mean() < 2e-3 and fine[:, :, 0].mean() > 0.99 and not fine[:, 0, -1].any()


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.sampled_from([None, 1]), st.sampled_from([2, 4, 8]), st.booleans())
def test_any_mix_of_styles_keeps_the_promises(seed, softness, scale, all_blocks):
    random = np.random.default_rng(seed)
    labels = random.integers(1, 4, (4, 5, 4)) * (random.random((4, 5, 4)) < random.uniform(0.2, 0.8))
    labels[0, 0, 0] = 1
    styles = () if all_blocks else ("#ff0000=organic", "#0000ff=crisp")
    options = {"style": "blocks", "colour_styles": styles, "softness": softness, "scale": scale}
    surface = unvoxel.upscale(painted(labels), **options).surface
    assert_keeps_promises(surface.vertices, surface.faces, labels > 0)


def halves(source, **options):
    """The fine grids of both LUMPS."""
    return unvoxel.upscale_grid(source, flat_base=False, **options).reshape(4, 32, 32, 32)[::3]


@pytest.mark.parametrize("way", ["colour", "blocks"])
@pytest.mark.parametrize(("part", "rest"), [("organic", "crisp"), ("blocks", "organic"), ("auto", "blocks")])
def test_a_part_takes_its_own_style_and_the_rest_keeps_the_models(way, part, rest):
    blocks = unvoxel.load(painted(LUMPS))
    if way == "colour":
        red, blue = halves(blocks, style=rest, colour_styles=(f"#FF0001={part}",))
    else:
        red, blue = halves(replace(blocks, styles={part: LUMPS == 1}), style=rest)
    own, other = (halves(blocks, style=style) for style in (part, rest))
    apart = np.count_nonzero(own[0] != other[0])
    assert apart > 0.02 * np.count_nonzero(own[0])
    assert np.count_nonzero(red != own[0]) < apart / 2 and np.count_nonzero(blue != other[1]) < apart / 2


def test_blocky_colours_and_locked_blocks_are_the_style_blocks():
    blocks = unvoxel.load(painted(LUMPS))
    wanted = halves(blocks, colour_styles=("ff0000=blocks",))
    assert np.array_equal(halves(blocks, blocky_colours=("#ff0000",)), wanted)
    assert np.array_equal(halves(replace(blocks, locked=LUMPS == 1), colour_styles=("ff0000=crisp",)), wanted)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"style": "crisp", "fit": "inside"}, "needs the fit keep"),
        ({"colour_styles": ("#ff0000=organic",), "model": VERSION_1}, "has not learnt the styles"),
        ({"colour_styles": ("#ff0000",)}, "#ff0000=organic"),
        ({"colour_styles": ("red=crisp",)}, "not a colour"),
    ],
)
def test_a_style_that_cannot_apply_is_refused(options, message):
    with pytest.raises(UnvoxelError, match=message):
        unvoxel.upscale(painted(LUMPS), **options)


def test_a_colour_that_the_model_lacks_is_pointed_out():
    assert "No block has the colour #123456" in unvoxel.upscale(STAIRS, blocky_colours=("#123456",)).notes[0]


def test_a_voxelised_shape_is_rounded_only_on_request():
    default, sharp, soft = (unvoxel.upscale_grid(BOX, fit="inside", softness=each) for each in (None, 0, 1))
    assert np.array_equal(default, sharp) and soft.sum() < sharp.sum()
