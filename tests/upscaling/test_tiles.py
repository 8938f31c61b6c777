"""Tiles meet flush, and shade alike, wherever their blocks are flush."""

import numpy as np
import pytest
from shape_checks import first_faces

import unvoxel
from unvoxel.field.sections import section_of


def tile(heights, **options):
    return unvoxel.upscale(np.arange(heights.max()) < heights[..., None], **options).surface


def rim(surface, axis, at, along):
    """Heights (N,) and normals (N, 3), seen from above just within an end."""
    faces, weights = first_faces(surface, np.insert(along[:, None], axis, abs(at - 0.004), 1))
    assert len(faces) == len(along)
    normals = np.einsum("nk,nkd->nd", weights, surface.normals[faces])
    heights = (weights * surface.vertices[surface.faces[faces], 2]).sum(1)
    return heights, normals / np.linalg.norm(normals, axis=1, keepdims=True)


def assert_meet(one, other):
    assert abs(one[0] - other[0]).max() < 0.01
    degrees = np.degrees(np.linalg.norm(one[1] - other[1], axis=1))
    assert degrees.mean() < 1 and degrees.max() < 10  # Half of what one edge spans on a tight corner


@pytest.mark.parametrize(("seed", "faces"), list(enumerate([0, None, None, 150])))
@pytest.mark.parametrize("style", ["auto", "organic"])
def test_different_kerbs_meet_beside_their_pebbles(seed, faces, style):
    random, kerbs = np.random.default_rng(seed), []
    for length in (3, 9):
        pebbles = (random.random((length, 10)) < 0.4) & np.isin(np.arange(10), (1, 3, 8))
        kerbs.append(1 + (np.arange(10) > 5) + pebbles)
    one, other = (tile(each, tileable="x", faces=faces, style=style) for each in kerbs)
    flush = np.flatnonzero(kerbs[0][-1] == kerbs[1][0]) + 0.501
    assert_meet(rim(one, 0, 3, flush), rim(other, 0, 0, flush))


@pytest.mark.parametrize(("seed", "faces"), list(enumerate([None, None, None, 200])))
@pytest.mark.parametrize("fit", ["keep", "inside"])
def test_hills_with_the_same_end_meet_all_along_it_even_when_turned(seed, faces, fit):
    random = np.random.default_rng(seed)
    end = 5 + random.integers(-1, 2, 9).cumsum().clip(-3, 3)
    hills = end + random.integers(-1, 2, (2, 5, 9))
    hills[0, -1] = hills[1, 0] = end
    one, other = (tile(each, tileable="xy", faces=faces, fit=fit) for each in (hills[0], hills[1].T))
    along = np.arange(0.013, 9, 0.1)
    (heights, normals), (met, turned) = rim(one, 0, 5, along), rim(other, 1, 0, along)
    gentle = normals[:, 2] > 0.6  # On a cliff a height says little.
    assert_meet((heights[gentle], normals[gentle]), (met[gentle], turned[gentle][:, [1, 0, 2]]))


@pytest.mark.parametrize("width", [4, 5, 7, 8, 10, 13, 16])
def test_the_end_of_a_pipe_is_round(width):
    def from_middle(factor):
        return np.hypot(*(np.indices((factor * (width + 6),) * 2) + 0.5) / factor - width / 2 - 3)

    field, radii = section_of(from_middle(1) < width / 2, 0.44, 4), from_middle(4)
    assert np.ptp((radii + field)[abs(field) < 0.2]) < 0.35


def test_every_level_of_detail_meets_the_first():
    heights = 2 + (np.arange(10) > 5) + (np.random.default_rng(0).random((9, 10)) < 0.1)
    heights[-1] = heights[0]
    first, along = tile(heights, tileable="x", lods=True), np.arange(0.501, 10)
    assert len(first.lods[-1].faces) < len(first.faces) / 2
    for level in first.lods:
        assert_meet(rim(first, 0, 9, along), rim(level, 0, 0, along))
