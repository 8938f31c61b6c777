import numpy as np
import pytest
from dense_meshes import PALETTE, ball, blocks_of, finished, mesh_of_blocks, mesh_of_field, places, samples
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from unvoxel.core.errors import UnvoxelError
from unvoxel.core.palette import Material, Palette
from unvoxel.surface.colour.labeller import labeller_for
from unvoxel.surface.texture import pack


def shown(surface, faces, weights, level=0):
    """The colours that a bilinear lookup gives, in one level of the mipmap."""
    side = len(surface.texture) >> level
    image = surface.texture.reshape(side, 1 << level, side, 1 << level, 3).mean((1, 3))
    u, v = (surface.uvs[faces] * weights[..., None]).sum(1).T
    where = [(1 - v) * side - 0.5, u * side - 0.5]
    return np.stack(
        [ndimage.map_coordinates(part, where, order=1, mode="wrap") for part in image.transpose(2, 0, 1)], 1
    )


def assert_no_overlaps(surface):
    assert surface.uvs.min() > 0 and surface.uvs.max() < 1
    uvs = surface.uvs.astype(float)
    probes = uvs[np.linspace(0, len(uvs) - 1, 300).astype(int)].mean(1)
    a, b = np.roll(uvs, -1, 1) - uvs, probes[:, None, None] - uvs
    inside = (a[..., 0] * b[..., 1] - a[..., 1] * b[..., 0] > 0).all(2)  # Mirrored faces hold no probe.
    assert (inside.sum(1) == 1).all()


def striped_ball(**settings):
    filled, dense = ball(6.3)
    x, _, z = np.indices(filled.shape)
    return dense, blocks_of(filled * (1 + (x + z) // 5 % 4), **settings)


def test_the_texture_shows_each_colour_in_its_place():
    dense, blocks = striped_ball()
    surface = finished(dense, blocks, texture=True)
    points, faces, weights = samples(surface)
    labels = labeller_for(blocks)[1](points.astype(np.float32), (points - 7).astype(np.float32))
    assert (abs(shown(surface, faces, weights) - PALETTE.colours[labels]).max(1) < 12).mean() > 0.95
    assert len(surface.faces) < len(finished(dense, blocks).faces)


def test_no_seam_shows_in_the_first_mipmap_levels():
    labels = np.zeros((11, 3, 3), int)
    labels[:3], labels[4:7], labels[8:] = 1, 2, 4
    surface = finished(mesh_of_blocks(labels > 0), blocks_of(labels), texture=True)
    faces, corners = np.arange(len(surface.faces)).repeat(3), np.tile(np.eye(3), (len(surface.faces), 1))
    for level, slack in enumerate((0.01, 0.01, 12)):
        assert (
            abs(shown(surface, faces, corners, level) - PALETTE.colours[surface.labels[faces]]).max() < slack
        )


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.sampled_from([None, 0, 60]))
def test_charts_of_random_blocks_never_overlap(seed, budget):
    random = np.random.default_rng(seed)
    labels = random.integers(1, 4, (4, 4, 4)) * (random.random((4, 4, 4)) < 0.5)
    dense = mesh_of_blocks(labels > 0, random.uniform(0.5, 1, labels.shape))
    assert_no_overlaps(finished(dense, blocks_of(labels), texture=True, faces=budget))


def test_a_spiral_ramp_does_not_overlap_itself():
    x, y, z = places((10, 10, 8))
    phase = (z - 2.5 * np.arctan2(y - 5, x - 5) / (2 * np.pi)) % 2.5
    ramp = np.min([0.5 - abs(phase - 1.25), 1.3 - abs(np.hypot(x - 5, y - 5) - 3.2), 3.8 - abs(z - 4)], 0)
    blocks = blocks_of(np.ones((10, 10, 8)), fit="inside")
    assert_no_overlaps(finished(mesh_of_field(ramp, (10, 10, 8)), blocks, texture=True))


def test_materials_and_glows_keep_their_borders_in_the_mesh():
    glow = Material(emission=2)
    dense, blocks = striped_ball(palette=Palette(PALETTE.colours, {3: glow, 4: glow}))
    surface = finished(dense, blocks, texture=True)
    points, faces, _ = samples(surface)
    labels = labeller_for(blocks)[1](points.astype(np.float32), (points - 7).astype(np.float32))
    assert (np.maximum(surface.labels[faces], 2) == np.maximum(labels, 2)).mean() > 0.98


def test_too_many_charts_are_refused(monkeypatch):
    monkeypatch.setattr(pack, "LARGEST", 64)
    with pytest.raises(UnvoxelError, match="too many parts"):
        pack.pack(np.arange(100), np.tile([[0.0, 0], [1, 0], [0, 1]], (100, 1, 1)), 16)
