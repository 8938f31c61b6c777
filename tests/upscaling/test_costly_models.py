"""Models that would cost far more than their size suggests."""

from dataclasses import replace

import numpy as np
import pytest
from shape_checks import assert_keeps_promises, ball, painted

import unvoxel
from unvoxel.field import gaps


def test_foliage_takes_few_faces_and_keeps_the_promises():
    leaves = ball(10) & (np.random.default_rng(0).random((20, 20, 20)) < 0.4)
    surface = unvoxel.upscale(leaves).surface
    assert len(surface.faces) < 45 * leaves.sum()
    assert_keeps_promises(surface.vertices, surface.faces, leaves)


def test_pieces_far_apart_keep_their_places_colours_and_styles(monkeypatch):
    labels = np.zeros((70, 40, 45), int)
    labels[12:15, :2, :2], labels[-3:, -2:, -4:], labels[-3:, -2:, -2:] = 1, 2, 3
    blocks = replace(unvoxel.load(painted(labels)), locked=labels == 1)
    monkeypatch.setattr(gaps, "_FEW_CELLS", 0)
    assert gaps.Gaps.of(blocks).closed(blocks).labels.size < labels.size / 8
    surface = unvoxel.upscale(blocks, texture=True, lods=True, softness=0, scale=4).surface
    assert_keeps_promises(surface.vertices, surface.faces, labels > 0)
    for level in (surface, *surface.lods):
        heights, size = level.vertices[level.faces, 2].mean(1), len(surface.texture)
        columns, rows = (level.uvs.mean(1) * size).astype(int).T
        shown = surface.texture[size - 1 - rows, columns].argmax(1)
        clear = abs(heights - 43) > 0.5
        assert np.array_equal(shown[clear], np.select([heights < 3, heights < 43], [0, 2], 1)[clear])
    assert np.ptp(surface.vertices[surface.vertices[:, 2] < 3], axis=0) == pytest.approx((3, 2, 2), abs=0.05)
