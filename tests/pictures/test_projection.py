import numpy as np
import pytest
import trimesh

from unvoxel.core.mesh import Surface
from unvoxel.core.palette import GREY_PALETTE
from unvoxel.photo.camera import Camera, to_cells
from unvoxel.pictures.projection import Projection, lay


@pytest.mark.parametrize("perspective", [0, 0.6])
def test_a_ball_shows_the_side_that_faces_the_camera(perspective):
    ball, camera = trimesh.creation.icosphere(4, 0.4), Camera(0.5, 0.1, -0.7, perspective)
    surface = Surface(np.array(ball.vertices), np.array(ball.faces), np.ones(len(ball.faces)), GREY_PALETTE)
    radius = 0.4 / np.sqrt(1 - (0.4 * perspective) ** 2)
    disc = np.linalg.norm(np.indices((200, 200)) - 99.5, axis=0) < 200 * radius
    projection = Projection.of(surface, camera.matrix, disc)
    seen = projection.see(surface.vertices, surface.vertices / 0.4)
    assert projection.outline_iou > 0.99
    assert np.allclose(seen.places, to_cells(camera.project(surface.vertices), 1)[:, :2])
    assert abs(seen.hidden[0, seen.facing > 0.3]).max() < 0.02 < seen.hidden[0, seen.facing < -0.3].min()


def test_laying_mixes_in_the_colour_between_pixels():
    picture, colours = np.uint8([[(0, 0, 0), (200, 100, 40)]]), np.full((3, 3), 20.0)
    lay(picture, np.array([(0.5, 0.5), (0.5, 7), (0.5, 1)]), np.array([1, 0.5, 0]), colours)
    assert colours.tolist() == [[100, 50, 20], [110, 60, 30], [20, 20, 20]]
