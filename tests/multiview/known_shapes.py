"""Meshes whose views are known."""

import numpy as np
import trimesh


def box(centre, sides):
    return trimesh.creation.box(sides).apply_translation(centre)


def chair():
    legs = [box([x, y, 0.45], [0.1, 0.1, 0.9]) for x in (-0.45, 0.45) for y in (-0.45, 0.45)]
    return trimesh.util.concatenate([*legs, box([0, 0, 0.95], [1, 1, 0.1]), box([0, 0.45, 1.5], [1, 0.1, 1])])


def bottle():
    wall = [[0, 0], [0.3, 0], [0.33, 0.05], [0.33, 1.1], [0.3, 1.25], [0.12, 1.5], [0.11, 1.9], [0, 1.9]]
    return trimesh.creation.revolve(wall, sections=48)


def arrays(mesh):
    return np.array(mesh.vertices), np.array(mesh.faces)
