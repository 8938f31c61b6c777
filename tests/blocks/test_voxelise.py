"""A mesh that is not blocky becomes a solid grid with a small palette."""

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from unvoxel import UnvoxelError, load
from unvoxel.blocks.source import SourceMesh
from unvoxel.core.colour import perceived, to_linear
from unvoxel.core.palette import Material, label_colours
from unvoxel.core.transforms import transformed

BALL = trimesh.creation.icosphere(5)


def source(mesh, colours=None):
    return SourceMesh(mesh.vertices, mesh.faces, None if colours is None else to_linear(colours)[mesh.faces])


def centres(blocks):
    """(X, Y, Z, 3) in the mesh's space."""
    cells = np.indices(blocks.labels.shape).reshape(3, -1).T + 0.5
    return transformed(cells, blocks.transform).reshape(*blocks.labels.shape, 3)


def test_inside_fills_every_cell_that_the_ball_touches():
    blocks = load(source(BALL))
    assert (blocks.labels.shape, blocks.fit) == ((32, 32, 32), "inside")
    assert "not blocky" in blocks.notes[0]
    nearest = np.linalg.norm((np.abs(centres(blocks)) - 1 / 32).clip(0), axis=3)
    assert blocks.filled[nearest < 0.999].all() and not blocks.filled[nearest > 1].any()


def test_keep_fills_the_cells_whose_centres_are_inside():
    blocks = load(source(BALL), fit="keep", resolution=21)
    radius = np.linalg.norm(centres(blocks), axis=3)
    assert blocks.filled[radius < 0.999].all() and not blocks.filled[radius > 1].any()


def test_keep_holds_on_to_thin_parts():
    aerial = trimesh.creation.cylinder(0.002, segment=[(0, 0, 0), (1.5, 0.7, 2)])
    blocks = load(source(BALL + aerial), fit="keep", resolution=24)
    assert ndimage.label(blocks.filled, np.ones((3, 3, 3)))[1] == 1
    assert centres(blocks)[blocks.filled][:, 2].max() > 1.9


def test_the_grid_is_a_centred_cube_cropped_to_whole_cells():
    slab = trimesh.creation.box((8, 2.5, 0.5)).apply_translation((10, 20, 30))
    blocks = load(source(slab), resolution=8)
    assert blocks.labels.shape == (8, 4, 2) and blocks.filled.all()
    np.testing.assert_allclose(blocks.transform[:3, 3], (6, 18, 29), atol=1e-3)


def test_block_size_sets_the_size_of_the_cells():
    blocks = load(source(BALL), block_size=0.25)
    assert blocks.labels.shape == (8, 8, 8) and blocks.transform[0, 0] == 0.25


def test_noisy_colours_become_coherent_regions_and_an_eye_survives():
    colours = np.where(BALL.vertices[:, 2:] > 0, (200, 60, 40), (40, 90, 200))
    colours = colours + np.random.default_rng(0).integers(-12, 13, colours.shape)
    colours[np.linalg.norm(BALL.vertices - (0, -0.8, 0.6), axis=1) < 0.09] = 0
    blocks = load(source(BALL, colours.astype(np.uint8)))
    shown, height = blocks.palette.colours[blocks.labels].astype(int), centres(blocks)[..., 2]
    surface = blocks.filled & ~ndimage.binary_erosion(blocks.filled)
    eye = surface & (shown.max(3) < 40)
    assert len(blocks.palette.colours) <= 33 and 1 <= eye.sum() <= 15
    assert np.abs(shown[surface & (height < -0.1)] - (40, 90, 200)).max() < 25
    patches = [
        ndimage.label(surface & (blocks.labels == label), np.ones((3, 3, 3)))[1] for label in range(33)
    ]
    assert sum(patches) < 30


@settings(max_examples=20, deadline=None, derandomize=True, database=None)
@given(seed=st.integers(0, 2**32 - 1), count=st.integers(1, 400))
def test_palettes_are_exact_until_they_overflow(seed, count):
    rng = np.random.default_rng(seed)
    colours, kinds = rng.integers(0, 256, (count, 3), np.uint8), rng.integers(0, 2, count)
    materials = [Material(), Material(metallic=1)]
    labels, palette = label_colours(colours, kinds, materials)
    np.testing.assert_array_equal(palette.colours[labels], colours)
    labels, palette = label_colours(colours, kinds, materials, most=32)
    assert labels.min() >= 1 and len(palette.colours) <= 33
    assert np.linalg.norm(perceived(palette.colours[labels]) - perceived(colours), axis=1).mean() < 0.1
    assert [palette.materials.get(label, Material()) for label in labels] == [materials[k] for k in kinds]


@settings(max_examples=150, deadline=None, derandomize=True, database=None)
@given(seed=st.integers(0, 2**32 - 1), count=st.integers(1, 12), whole=st.booleans())
def test_any_triangle_soup_gives_blocks_over_it_or_a_message(seed, count, whole):
    rng = np.random.default_rng(seed)
    vertices = (
        rng.integers(0, 3, (8, 3)) if whole else rng.normal(size=(8, 3)) * 10.0 ** rng.integers(-3, 3, 3)
    )
    faces = rng.integers(0, 8, (count, 3))
    try:
        blocks = load(SourceMesh(vertices.astype(float), faces))
    except UnvoxelError as error:
        assert "no area" in str(error)
        return
    corners, block = vertices[faces].reshape(-1, 3), np.abs(blocks.transform[:3, :3]).sum(1)
    points = centres(blocks)[blocks.filled]
    assert (points >= corners.min(0) - block).all() and (points <= corners.max(0) + block).all()


def test_a_resolution_makes_even_a_blocky_mesh_be_voxelised():
    blocks = load(source(trimesh.creation.box((1, 1, 1))), resolution=5)
    assert (blocks.labels.shape, blocks.fit, blocks.notes) == ((5, 5, 5), "inside", ())
    assert blocks.transform[0, 0] == pytest.approx(0.2, rel=1e-3)


def test_a_flat_disc_is_not_taken_for_one_block():
    can = trimesh.creation.cylinder(1, 1)
    blocks = load(SourceMesh(can.vertices, can.faces[can.face_normals[:, 2] > 0.9]))
    assert blocks.labels.shape == (32, 32, 1) and not blocks.filled[0, 0, 0]
