"""Shapes whose truth is known, and photos of them."""

import numpy as np
import trimesh
from PIL import Image

from unvoxel.photo.camera import Camera
from unvoxel.photo.model import Guess
from unvoxel.pictures.cutout import Cutout
from unvoxel_training.data.rays import first_hits
from unvoxel_training.photo.shot import Shot


def shot_of(mesh, tilt=20, turn=25, perspective=0.4):
    camera = Camera(np.radians(tilt), 0, np.radians(turn), perspective)
    return Shot.framing(np.array(mesh.vertices), np.array(mesh.faces), camera)


def true_guess(shot, colour_of=lambda faces: (200, 60, 40), size=256):
    """What a perfect network would say, and the cut-out, on green."""
    pixels, _, faces = first_hits(shot.cells(size), shot.faces, size)
    photo, mask = np.full((size * size, 3), (0, 255, 0), np.uint8), np.zeros(size * size, bool)
    photo[pixels], mask[pixels] = colour_of(faces), True
    cutout = Cutout(photo.reshape(size, size, 3), mask.reshape(size, size))
    return Guess(np.where(shot.blocks(), 1, -1).astype(np.float32), shot.camera), cutout


def snowman_photo(*places, size=(480, 360)):
    """An image of shaded snowmen at (x, y, radius) on a speckled floor, and each one's mask."""
    random = np.random.default_rng(0)
    floor = Image.fromarray(random.integers(70, 130, (60, 80, 1), np.uint8) + np.uint8([0, 25, 5]))
    pixels, masks = np.array(floor.resize(size, Image.Resampling.BICUBIC)), []
    y, x = np.indices(pixels.shape[:2])
    for column, row, radius in places:
        masks.append(np.zeros(x.shape, bool))
        for rise, share in ((0, 1), (1.3, 0.62)):
            right, up = (x - column) / (radius * share), (row - rise * radius - y) / (radius * share)
            inside = right**2 + up**2 < 1
            light = 0.45 + 0.55 * (
                0.6 * np.sqrt((1 - right**2 - up**2).clip(0)) + 0.6 * up - 0.4 * right
            ).clip(0, 1)
            pixels[inside] = light[inside, None] * [250, 70, 50]
            masks[-1] |= inside
    return Image.fromarray(pixels), masks


def cut_out_snowman(path):
    """Saves a snowman on a clear background."""
    image, (mask,) = snowman_photo((240, 220, 90))
    image.putalpha(Image.fromarray(mask))
    image.save(path)
    return path


def overlap(a, b):
    return np.count_nonzero(a & b) / np.count_nonzero(a | b)


def solid(surface):
    """The surface as a trimesh, which must be closed and face outward."""
    mesh = trimesh.Trimesh(surface.vertices, surface.faces, process=False)
    assert mesh.is_watertight and mesh.is_winding_consistent and mesh.volume > 0
    return mesh
