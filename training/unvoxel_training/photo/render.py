"""A quick renderer of training photos: varied light, shadows, gloss, grain and imperfect masks."""

import numpy as np
from PIL import Image, ImageFilter
from scipy import ndimage

from unvoxel.blocks.appearance import colours_at
from unvoxel.blocks.crossings import Crossings
from unvoxel.blocks.source import SourceMesh
from unvoxel.core.colour import to_linear, to_srgb
from unvoxel.photo.camera import SIDE, from_cells, to_cells
from unvoxel.pictures.cutout import Cutout
from unvoxel_training.data.rays import first_hits
from unvoxel_training.photo.looks import random_albedo, waves
from unvoxel_training.photo.shot import PICTURE, Shot

_SHADOW_MAP = 80
_TAPS = ((-0.25, -0.75), (0.75, -0.25), (0.25, 0.75), (-0.75, 0.25))  # Soften a shadow's edge.


def render(shot: Shot, subject: SourceMesh, blocks: np.ndarray, random: np.random.Generator) -> Cutout:
    """The `subject` gives the colours, and the shot's `blocks` dim the light in hollows."""
    pixels, depths, faces = first_hits(shot.cells(PICTURE), shot.faces, PICTURE)
    cells = np.column_stack([pixels // PICTURE + 0.5, pixels % PICTURE + 0.5, depths])
    points = shot.camera.unproject(from_cells(cells, PICTURE)).astype(np.float32)  # (N, 3)
    weights = _weights(shot, faces, points)
    normals = _normals(shot, faces, weights, points, random)
    along_depth = np.full(len(faces), 2)
    hits = Crossings(cells, along_depth, -np.ones_like(along_depth), faces, weights, depths)
    own = to_linear(colours_at(subject, hits)[0])
    light, gloss = _light(shot, points, normals, _openness(shot, blocks, points, normals), random)
    radiance = random_albedo(own, points, random) * light + gloss
    radiance *= random.uniform(0.35, 1.1) / max(np.quantile(radiance[::5].max(1), 0.95), 0.2)
    photo = np.empty((PICTURE**2, 3), np.uint8)
    photo[:] = random.integers(40, 220) + random.integers(-30, 30, 3)
    photo[pixels] = to_srgb(radiance * (1 + random.uniform(0, 0.08) * random.normal(size=(len(pixels), 1))))
    mask = np.zeros(PICTURE**2, bool)
    mask[pixels] = True
    blur = ImageFilter.GaussianBlur(random.uniform(0.4, 0.8))
    blurred = Image.fromarray(photo.reshape(PICTURE, PICTURE, 3)).filter(blur)
    return Cutout(np.array(blurred), _imperfect(mask.reshape(PICTURE, PICTURE), random))


def corner_normals(vertices: np.ndarray, faces: np.ndarray, crease: float) -> np.ndarray:
    """(F, 3, 3): smooth, except where that has a cosine below `crease` with the face's own."""
    a, b, c = vertices[faces.T]
    flat = _unit(np.cross(b - a, c - a))
    welded = np.unique(np.rint(vertices * 2**14) @ [1, 2**17, 2**34], return_inverse=True)[1][faces]
    sums = np.stack([np.bincount(welded.ravel(), part.repeat(3)) for part in flat.T], 1)
    smooth = _unit(sums)[welded]
    return np.where(_dot(smooth, flat[:, None]) > crease, smooth, flat[:, None])


def _weights(shot: Shot, faces: np.ndarray, points: np.ndarray) -> np.ndarray:
    """(N, 2) the shares of the second and third corners of (N,) `faces` in (N, 3) `points`."""
    triangles = shot.vertices[shot.faces]  # (F, 3, 3)
    edges = triangles[:, 1:] - triangles[:, :1]
    flat = np.cross(edges[:, 0], edges[:, 1])
    duals = np.cross(edges[:, ::-1], flat[:, None]) * [[1], [-1]] / (_dot(flat, flat)[:, None] + 1e-30)
    offsets = points - triangles[:, 0].take(faces, 0)
    return _dot(duals.take(faces, 0), offsets[:, None])[..., 0].clip(0, 1).astype(np.float32)


def _normals(
    shot: Shot, faces: np.ndarray, weights: np.ndarray, points: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """(N, 3) facing the camera however the mesh is wound, and sometimes bumpy."""
    corners = corner_normals(shot.vertices, shot.faces, random.uniform(0.7, 0.95))
    towards_eye = -shot.camera.rotation[1] - shot.camera.perspective * shot.vertices[shot.faces[:, 0]]
    corners *= np.sign(_dot(corners.sum(1), towards_eye))[:, None]
    a, b, c = (corners[:, corner].astype(np.float32).take(faces, 0) for corner in range(3))
    bumps = waves(points, random.uniform(15, 120), random, 3) * float(random.choice([0, 0, 0.02, 0.07]))
    return _unit(a + weights[:, :1] * (b - a) + weights[:, 1:] * (c - a) + bumps)


def _openness(shot: Shot, blocks: np.ndarray, points: np.ndarray, normals: np.ndarray) -> np.ndarray:
    """(N, 1) about how much of the sky each point sees, with the ground in the way too."""
    probes = points + np.float32(3 / SIDE) * normals
    crowd = ndimage.uniform_filter(blocks.astype(np.float32), 5, mode="constant")
    nearby = ndimage.map_coordinates(crowd, to_cells(shot.camera.project(probes)).T - 0.5, order=1)
    above_ground = (probes[:, 2] - shot.vertices[:, 2].min()) * 4 + 0.6
    return ((1.05 - 1.1 * nearby).clip(0.1, 1) * above_ground.clip(0.35, 1))[:, None]


def _light(
    shot: Shot, points: np.ndarray, normals: np.ndarray, openness: np.ndarray, random: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """(N, 3) diffuse light from a sky, a key and a fill, and (N, 3) their highlights."""
    eye = -shot.camera.rotation[1]
    light = random.uniform(0.25, 1) * openness * (0.7 + 0.3 * normals[:, 2:]) * _tint(random)
    gloss, shine, sharpness = np.zeros_like(light), random.choice([0, 0.15, 0.6]), random.uniform(8, 90)
    for strength, casts in (
        (random.uniform(0.3, 1.4), random.random() < 0.6),
        (random.uniform(0, 0.4), False),
    ):
        direction = _unit(random.normal(0, 0.6, 3) + 0.5 * eye + [0, 0, 0.6]).astype(np.float32)
        reach = _unshadowed(shot, points + np.float32(0.02) * normals, direction) if casts else openness
        arriving = reach * strength * _tint(random)
        light += arriving * (normals @ direction).clip(0)[:, None]
        gloss += arriving * shine * ((normals @ _unit(direction + eye)).clip(0.5) ** sharpness)[:, None]
    return light, gloss


def _unshadowed(shot: Shot, points: np.ndarray, direction: np.ndarray) -> np.ndarray:
    """(N, 1) from 0 in the shadow of a far light to 1 outside it."""
    across = _unit(np.cross(direction, [0.1, 0.2, 1]))
    axes = np.stack([across, np.cross(direction, across), -direction], 1)
    axes *= _SHADOW_MAP / np.ptp(shot.vertices @ axes, axis=0)[:2].max()
    low = (shot.vertices @ axes).min(0)
    pixels, depths, _ = first_hits(shot.vertices @ axes - low, shot.faces, _SHADOW_MAP)
    nearest = np.full(_SHADOW_MAP**2, np.inf)
    nearest[pixels] = depths
    u, v, depth = (points @ axes - low).T
    taps = [((u + du).clip(0, _SHADOW_MAP - 1), (v + dv).clip(0, _SHADOW_MAP - 1)) for du, dv in _TAPS]
    lit = [nearest[row.astype(int) * _SHADOW_MAP + column.astype(int)] > depth - 1.5 for row, column in taps]
    return np.mean(lit, 0)[:, None]


def _imperfect(mask: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Most masks get a rounded, wandering outline, as a segmenter's have."""
    if random.random() < 0.3:
        return mask
    soft = Image.fromarray(mask * np.uint8(255)).filter(ImageFilter.GaussianBlur(random.uniform(0.7, 2)))
    levels = random.normal(random.uniform(95, 145), 28, (12, 12)).clip(30, 225).astype(np.uint8)
    wandering = np.array(soft) > np.array(
        Image.fromarray(levels).resize(soft.size, Image.Resampling.BILINEAR)
    )
    # A mask that loses a thin tip would be framed differently from the truth.
    lost = max(abs(int(wandering.any(axis).sum()) - int(mask.any(axis).sum())) for axis in (0, 1))
    return wandering if lost <= 4 and wandering.sum() > 0.8 * mask.sum() else mask


def _tint(random: np.random.Generator) -> np.ndarray:
    return (1 + random.normal(0, 0.08) * np.array([1, 0, -1])).astype(np.float32)


def _dot(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.einsum("...k,...k->...", a, b)[..., None]


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.sqrt(_dot(vectors, vectors) + 1e-30)
