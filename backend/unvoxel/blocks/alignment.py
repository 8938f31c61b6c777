"""The three directions that a blocky mesh is built along."""

import itertools
from dataclasses import dataclass

import numpy as np

_ALIGNED = np.cos(np.radians(4))
_CANDIDATES = 48


@dataclass(frozen=True)
class Alignment:
    axes: np.ndarray  # (3, 3) unit columns, right-handed, the last as near Z as it can be
    face_axes: np.ndarray  # (F,) the axis that each face looks along, or -1 for a slanted one
    areas: np.ndarray  # (F,)

    @property
    def aligned_share(self) -> float:
        """How much of the surface looks along an axis."""
        return float(self.areas[self.face_axes >= 0].sum() / self.areas.sum())


def find_alignment(triangles: np.ndarray, weights: np.ndarray | float = 1) -> Alignment:
    """The alignment that most of `triangles` (F, 3, 3) follow. It may be sheared, as by a scaled parent.

    `weights` (F,) scale the faces' areas.
    """
    spans = np.cross(triangles[:, 1] - triangles[:, 0], triangles[:, 2] - triangles[:, 0])
    areas = np.linalg.norm(spans, axis=1) / 2
    normals = spans / np.where(areas > 0, 2 * areas, 1)[:, None]
    areas *= weights

    def aligned(axes: np.ndarray) -> Alignment:
        facing = np.abs(normals @ _unit(np.linalg.inv(axes)).T)
        return Alignment(axes, np.where(facing.max(1) > _ALIGNED, facing.argmax(1), -1), areas)

    directions = _main_directions(normals, areas)
    if len(directions) == 1:
        directions.append(_side_direction(triangles[areas.argmax()], directions[0]))
    if len(directions) == 2:
        directions.append(_unit(np.cross(directions[0], directions[1])))
    straight = aligned(np.eye(3))
    if abs(np.linalg.det(directions)) < 0.1:
        return straight
    found = aligned(_upright(_unit(np.linalg.inv(directions).T).T))
    # The model's own axes win a near tie: they are exact, and a turned limb may have led the search.
    turned = np.abs(found.axes - np.eye(3)).max() > 1e-5
    if turned and (found.aligned_share > 0.98 or found.aligned_share > straight.aligned_share + 0.1):
        return found
    return straight


def _main_directions(normals: np.ndarray, areas: np.ndarray) -> list[np.ndarray]:
    """Up to three unit vectors that the most area faces along or against."""
    directions: list[np.ndarray] = []
    left = areas.copy()
    while len(directions) < 3 and left.sum() > 1e-7 * areas.sum():
        total = np.cumsum(left)
        tried = normals[np.searchsorted(total, total[-1] * (np.arange(_CANDIDATES) + 0.5) / _CANDIDATES)]
        direction = tried[(np.abs(tried @ tried.T) > _ALIGNED).sum(1).argmax()]
        for _ in range(2):  # Weighting by area cancels the noise of shared vertices.
            agreement = normals @ direction
            direction = _unit((left * np.sign(agreement) * (np.abs(agreement) > _ALIGNED)) @ normals)
        directions.append(direction)
        left[np.abs(normals @ direction) > np.cos(np.radians(15))] = 0
    return directions


def _side_direction(triangle: np.ndarray, normal: np.ndarray) -> np.ndarray:
    """For a flat mesh, the direction of a short side of one of its triangles."""
    sides = triangle - np.roll(triangle, 1, 0)
    return _unit(np.cross(sides[np.linalg.norm(sides, axis=1).argmin()], normal))


def _upright(axes: np.ndarray) -> np.ndarray:
    """The same columns, ordered and signed to lie near X, Y and, above all, Z."""
    orders = [axes[:, order] for order in itertools.permutations(range(3))]
    axes = max(orders, key=lambda columns: np.abs(np.diag(columns)) @ [1.01, 1, 1000])
    axes = axes * np.where(np.diag(axes) < 0, -1, 1)
    return axes * [1, np.sign(np.linalg.det(axes)), 1]


def _unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)
