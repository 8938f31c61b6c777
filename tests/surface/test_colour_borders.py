import numpy as np
import pytest
from dense_meshes import as_trimesh, ball, blocks_of, finished, mesh_of_blocks, samples
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from unvoxel.surface.colour.labeller import labeller_for

FINE = 10
X, Y = np.indices((20, 20)) + 0.5
FINE_X, FINE_Y = (np.indices((20 * FINE, 20 * FINE)) + 0.5) / FINE
MIDDLE = (abs(FINE_X - 10) < 6) & (abs(FINE_Y - 10) < 6)


def painted(picture, **settings):
    """The labels on top of a slab with this picture, FINE times finer."""
    labeller = labeller_for(blocks_of(np.dstack([picture, picture]), **settings))[1]
    points = np.stack([FINE_X, FINE_Y, np.full_like(FINE_X, 2)], -1).reshape(-1, 3).astype(np.float32)
    return labeller(points, np.zeros_like(points) + np.float32([0, 0, 1])).reshape(FINE_X.shape)


def enlarged(picture):
    return picture.repeat(FINE, 0).repeat(FINE, 1)


@pytest.mark.parametrize(("slope", "offset"), [(1, 0.5), (1 / 2, 0), (1 / 3, 1 / 6), (1 / 4, 0)])
def test_stairs_become_a_straight_line(slope, offset):
    def height(x, y):
        return (y - 10 - slope * (x - 10) - offset) / np.hypot(1, slope)

    wrong = painted(1 + (height(X, Y) > 0)) != 1 + (height(FINE_X, FINE_Y) > 0)
    assert abs(height(FINE_X, FINE_Y)[wrong & MIDDLE]).max(initial=0) < 0.06


@pytest.mark.parametrize("radius", [3.1, 4.1, 6.2])
def test_a_pixel_circle_becomes_round(radius):
    disc = painted(1 + (np.hypot(X - 10, Y - 10) < radius)) == 2
    distance = np.hypot(FINE_X - 10, FINE_Y - 10)
    assert distance[disc].max() - distance[~disc].min() < 0.35
    assert disc.sum() / FINE**2 == pytest.approx(np.pi * radius**2, rel=0.1)


def test_windows_eyes_and_chessboards_keep_their_corners():
    picture = np.ones((20, 20), int)
    picture[2:7, 2:5], picture[9:11, 2:4], picture[14, 3], picture[17, 2:9] = 2, 4, 3, 2
    picture[:, 12:] = np.where((X + Y) % 2, 3, 4)[:, 12:]
    assert (painted(picture) == enlarged(picture)).all()


@pytest.mark.parametrize("run", [1, 2])
def test_a_thin_diagonal_line_stays_joined(run):
    picture = np.ones((20, 20), int)
    picture[np.arange(3, 17), 3 + np.arange(14) // run] = 3
    core = ndimage.binary_erosion(painted(picture) == 3, iterations=2)
    assert ndimage.label(core, np.ones((3, 3)))[1] == 1
    assert np.ptp(FINE_X[core]) > 12


def test_a_lamp_between_two_ledges_keeps_its_colour():
    labels = np.zeros((6, 5, 2), int)
    labels[..., 0], labels[2:4, 2, 0], labels[2:4, [1, 3], 1] = 1, 2, 1
    points = np.float32([[2.5, 2.5, 1.1], [3.5, 2.5, 1.1], [1.5, 2.5, 1.1], [2.5, 1.5, 2]])
    assert list(labeller_for(blocks_of(labels))[1](points, np.float32([[0, 0, 1]] * 4))) == [2, 2, 1, 1]


def test_a_locked_plinth_shows_where_a_smooth_part_has_drawn_back():
    labels = np.zeros((7, 7, 4), int)
    labels[..., :2], labels[2:5, 2:5, 2:] = 1, 2
    labeller = labeller_for(blocks_of(labels, locked=labels == 1))[1]
    points, normals = np.float32([[2.2, 2.3, 2], [2.3, 3.5, 2.4]]), np.float32([[0, 0, 1], [-1, 0, 0]])
    assert list(labeller(points, normals)) == [1, 2]


def test_locked_blocks_keep_their_stairs():
    picture = 1 + (X > Y)
    assert (painted(picture, locked=np.ones((20, 20, 2), bool)) == enlarged(picture)).all()


@settings(max_examples=25, deadline=None, derandomize=True)
@given(st.integers(0, 2**32), st.integers(2, 4), st.floats(0, 2))
def test_every_block_shows_at_its_centre_and_no_colour_strays(seed, colours, blur):
    noise = np.random.default_rng(seed).random((colours, 20, 20))
    picture = 1 + ndimage.gaussian_filter(noise, (0, blur, blur)).argmax(0)
    result = painted(picture)
    for label in range(1, colours + 1):
        shows = (result == label).reshape(20, FINE, 20, FINE)
        assert shows[:, 4:6, :, 4:6].any((1, 3))[picture == label].all()
        assert not shows.any((1, 3))[~ndimage.binary_dilation(picture == label, np.ones((3, 3)))].any()


def test_a_level_stripe_on_a_ball_is_cut_level():
    filled, mesh = ball(6.3)
    surface = finished(mesh, blocks_of(filled * (1 + (np.arange(14) >= 8))), faces=0)
    heights = surface.vertices[surface.faces, 2]
    assert heights[surface.labels == 1].max() < 8.02
    assert heights[surface.labels == 2].min() > 7.98


def test_hidden_blocks_give_no_colour():
    filled, mesh = ball(4.2)
    labels = filled + 2 * ndimage.binary_erosion(filled)
    surface = finished(mesh, blocks_of(labels), faces=0)
    assert (surface.labels == 1).all()
    assert surface.faces is mesh[1]
    assert surface.normals is None


@pytest.mark.parametrize(("fit", "lift"), [("keep", 0), ("inside", 0.3)])
def test_colours_stay_on_their_side_of_a_wall(fit, lift):
    labels = np.ones((8, 8, 2), int)
    labels[:, :, 0] = np.where(X + Y > 8, 2, 3)[:8, :8]
    vertices, faces = mesh_of_blocks(labels > 0)
    if fit == "inside":  # A sheet that lies wholly within the lower layer.
        vertices[:, 2] = lift + 0.3 * vertices[:, 2]
    surface = finished((vertices, faces), blocks_of(labels, fit=fit), faces=0)
    upness = as_trimesh(surface.vertices, surface.faces).face_normals[:, 2]
    within = (abs(surface.vertices[surface.faces, :2] - 4) < 2.9).all((1, 2))
    assert set(surface.labels[within & (upness > 0)]) == {1}
    assert set(surface.labels[within & (upness < 0)]) == {2, 3}


def test_simplifying_keeps_borders_in_place():
    filled, mesh = ball(6.3)
    x, y, z = np.indices(filled.shape)
    blocks = blocks_of(filled * np.where(x + z // 2 > 10, 2, np.where(y > 8, 3, 1)))
    surface = finished(mesh, blocks)
    points, faces, _ = samples(surface)
    wanted = labeller_for(blocks)[1](points.astype(np.float32), (points - 7).astype(np.float32))
    assert (surface.labels[faces] == wanted).mean() > 0.99
