"""Sprites become blocks, one for each pixel."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image
from view_drawings import ellipse, person, save

import unvoxel
from unvoxel.cli import main

KEY = (255, 0, 255)


def sprite(seed, width=14, height=22):
    """(H, W, 4) a ragged figure in six colours that reaches all four sides."""
    random = np.random.default_rng(seed)
    mask = (
        ellipse(width, height)
        | (random.random((height, width)) < 0.15) & ellipse(width + 2, height + 2)[1:-1, 1:-1]
    )
    colours = random.integers(0, 200, (6, 3))[random.integers(0, 6, mask.shape)]
    return np.uint8(np.dstack([colours, np.full(mask.shape, 255)]) * mask[..., None])


def saved(path, pixels, scale=1, keyed=False):
    image = Image.fromarray(np.pad(pixels, [(3, 2), (2, 4), (0, 0)]))
    if keyed:
        image = Image.alpha_composite(Image.new("RGBA", image.size, KEY), image).convert("RGB")
    image.resize(np.rint(np.multiply(image.size, scale)).astype(int).tolist(), Image.Resampling.NEAREST).save(
        path
    )
    return path


def from_the_front(blocks):
    labels = np.take_along_axis(blocks.labels, blocks.filled.argmax(1)[:, None], 1)[:, 0]
    return np.rot90(
        np.dstack([blocks.palette.colours[labels], np.full(labels.shape, 255)]) * (labels > 0)[..., None]
    )


@settings(max_examples=25, deadline=None, derandomize=True)
@given(
    st.integers(0, 999),
    st.sampled_from([1, 2, 3, 4.5, 6.25, 16]),
    st.booleans(),
    st.sampled_from([None, 1, 4]),
)
def test_a_sprite_comes_back_pixel_for_pixel(tmp_path_factory, seed, scale, keyed, slab):
    path = saved(tmp_path_factory.mktemp("sprite") / "a.png", sprite(seed), scale, keyed)
    result = unvoxel.from_views(path, slab=slab, height=2.2)
    assert np.array_equal(from_the_front(result.blocks), sprite(seed))
    assert result.blocks.block_size == pytest.approx(0.1)
    depths = result.blocks.filled.sum(1)
    assert set(depths[depths > 0]) == {slab} if slab else depths[7, 11] > 2 * depths[0].max()


def test_a_sheet_of_sprites_gives_a_model_in_their_palette_that_upscales(tmp_path):
    front = np.asarray(person("front").resize((28, 54), Image.Resampling.NEAREST))
    side = np.asarray(person("side").resize((28, 54), Image.Resampling.NEAREST))[:, ::-1]
    result = unvoxel.from_views(sheet=saved(tmp_path / "a.png", np.hstack([front, side]), 5))
    rows, columns = np.nonzero(front[..., 3])
    assert np.array_equal(
        from_the_front(result.blocks), front[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
    )
    drawn = {tuple(each) for each in np.vstack([front, side])[..., :3].reshape(-1, 3)}
    assert {tuple(each) for each in result.blocks.palette.colours[1:]} <= drawn
    assert result.outline_ious["side"] == 1 and result.blocks.filled[:, 0, :3].any()  # Its toes are in front.
    smooth = unvoxel.upscale(result.blocks, scale=2).mesh
    assert np.ptp(smooth.vertices, axis=0) == pytest.approx(np.ptp(result.mesh.vertices, axis=0), abs=0.06)


def test_a_half_clear_shadow_gives_no_blocks(tmp_path):
    shadowed = np.where(sprite(0)[..., 3:] > 0, sprite(0), np.uint8([0, 0, 0, 140]))
    assert np.array_equal(
        from_the_front(unvoxel.from_views(saved(tmp_path / "a.png", shadowed)).blocks), sprite(0)
    )


def test_any_drawing_can_give_blocks(tmp_path):
    path, out = str(save(tmp_path / "ball.png", ellipse(200, 200))), tmp_path / "ball.npy"
    assert main(["views", "--front", path, "--side", path, "-o", str(out)]) == 0
    filled = np.load(out)[..., 3] > 0
    assert filled.shape == (48, 48, 48) and filled.mean() == pytest.approx(np.pi / 6, abs=0.05)
    with pytest.raises(unvoxel.UnvoxelError, match="A slab is made from one view"):
        unvoxel.from_views(path, path, slab=2)
