from dataclasses import replace

import numpy as np
import pytest
from dense_meshes import PALETTE, ball, blocks_of, finished, mesh_of_blocks, mesh_of_field, places, samples
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from unvoxel.core.colour import to_linear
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


@pytest.mark.parametrize(("size", "slacks"), [(256, (0.01, 0.01)), (1024, (0.01, 0.01, 12))])
def test_no_seam_shows_in_the_first_mipmap_levels(size, slacks):
    labels = np.zeros((11, 3, 3), int)
    labels[:3], labels[4:7], labels[8:] = 1, 2, 4
    surface = finished(mesh_of_blocks(labels > 0), blocks_of(labels), texture_size=size)
    faces, corners = np.arange(len(surface.faces)).repeat(3), np.tile(np.eye(3), (len(surface.faces), 1))
    for level, slack in enumerate(slacks):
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


def test_glow_metal_and_roughness_go_into_maps_and_only_glass_keeps_its_border():
    materials = {
        1: Material(emission=4),
        2: Material(emission=1),
        3: Material(1, 0.2),
        4: Material(transmission=1),
    }
    dense, blocks = striped_ball(palette=Palette(PALETTE.colours, materials))
    surface = finished(dense, blocks, texture=True)
    points, faces, weights = samples(surface)
    labels = labeller_for(blocks)[1](points.astype(np.float32), (points - 7).astype(np.float32))
    worn = [surface.palette.materials[label] for label in surface.labels[faces]]
    assert set(worn) == {Material(1, 1, 4), Material(1, 1, 4, transmission=1)}
    assert (np.array([each.transmission for each in worn]) == (labels == 4)).mean() > 0.98
    glow, finish = (shown(replace(surface, texture=image), faces, weights) for image in surface.maps.values())
    light = to_linear(PALETTE.colours) * np.array([0, 4, 1, 0, 0])[:, None]
    assert (abs(4 * to_linear(glow.round().astype(int)) - light[labels]).max(1) < 0.05).mean() > 0.9
    wanted = np.where(labels[:, None] == 3, (0.2, 1), (0.6, 0))
    assert (abs(finish[:, 1:] / 255 - wanted).max(1) < 0.02).mean() > 0.95


def test_too_many_charts_are_refused():
    with pytest.raises(UnvoxelError, match="too many parts"):
        pack.pack(np.arange(200), np.tile([[0.0, 0], [1, 0], [0, 1]], (200, 1, 1)), 16, 64)
