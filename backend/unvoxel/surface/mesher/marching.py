"""Marching cubes on the cells that hold the surface, and nowhere else.

Each cell makes the vertices on the edges that start in it, short of its upper faces. Counting them first
tells every cell its neighbours' vertex numbers, so the cells work side by side and nothing has to be welded.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from unvoxel.core.grids import CORNERS
from unvoxel.core.kernels import inline, kernel, lowest_bit, real, whole
from unvoxel.core.mesh import without_loose_vertices
from unvoxel.core.threads import in_parallel, over_range
from unvoxel.field.bounded import Field
from unvoxel.field.dense import DenseField
from unvoxel.field.mirrors import Mirrors
from unvoxel.surface.mesher.cube_cases import EDGES, cube_cases
from unvoxel.surface.mirroring import GAP

_END_GAP = 0.03  # The share of an edge that a vertex keeps from its ends, so that no two vertices meet.
RIM = 0.002  # How near, in blocks, the rim of a flat cut comes to its plane.
_THREAD_CELLS = 500  # The fewest that are worth a thread.


class Signs(NamedTuple):
    """What the faces need to know of N cells, with n samples and s = n - 1 steps along each side."""

    rows: np.ndarray  # (N, n, n) int32. Bit k is set where sample (i, j, k) is inside.
    firsts: np.ndarray  # (N, s, s, 3) uint16, in its cell, the first vertex on a row's edges along each axis
    counts: np.ndarray  # (N, 2) int64, of vertices and faces


def march(field: Field | DenseField, scale: int, mirrors: Mirrors = ()) -> tuple[np.ndarray, np.ndarray]:
    """A closed, manifold mesh in the lattice's coordinates: (V, 3) float32 vertices, (F, 3) int32 faces.

    With `mirrors`, in those coordinates too, the field has only the cells that reach beyond them. The mesh is
    then the part that lies there.
    """
    # With an odd number of steps, block centres are samples and block faces lie between two.
    # Walls mostly follow block faces, and a wall through samples would break into slivers.
    steps, count = scale + 1, len(field.cells)
    positions = tuple(np.linspace(0, 1, steps + 1))
    signs = Signs(
        np.empty((count, steps + 1, steps + 1), np.int32),
        np.empty((count, steps, steps, 3), np.uint16),
        np.empty((count, 2), np.int64),
    )

    def vertices_of(batch: slice) -> np.ndarray:
        values, own = field.sample(batch, positions), Signs(*(array[batch] for array in signs))
        for axis, plane, _ in mirrors:  # Behind a mirror that halves a cell, the surface runs straight on.
            layers, halved = np.moveaxis(values, axis + 1, 1), field.cells[batch, axis] == plane
            layers[halved, : (steps + 1) // 2] = layers[halved, (steps + 1) // 2, None]
        _count(values, cube_cases()[0], own)
        vertices = np.empty((own.counts[:, 0].sum(), 3), np.float32)
        _place(values, np.ascontiguousarray(field.cells[batch]), own.rows, vertices)
        _square_cuts(vertices, field.box, steps)
        return vertices

    vertices = np.concatenate(list(in_parallel(vertices_of, field.batches(steps + 1))))
    return _cut_at(mirrors, vertices, _faces(signs, field.cells))


def _cut_at(mirrors: Mirrors, vertices: np.ndarray, faces: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Faces that cross a mirror stand upright on it, so they are cut by moving their corners onto it."""
    for axis, plane, _ in mirrors:
        beyond = vertices[:, axis] > plane
        if plane.is_integer():
            a, b, c = beyond.take(faces).T
            faces = faces.compress(a | b | c, 0)
        vertices[:, axis] = np.where(beyond, vertices[:, axis].clip(plane + GAP), plane)
    return without_loose_vertices(vertices, faces) if mirrors else (vertices, faces)


def _faces(signs: Signs, cells: np.ndarray) -> np.ndarray:
    """`cells` (N, 3) are in the order of np.argwhere."""
    n, (counts, triangles) = signs.rows.shape[1], cube_cases()
    keys, offsets = (points @ [1 << 40, 1 << 20, 1] for points in (cells, CORNERS))
    # (8, N). A neighbour that is not there shares no vertex, so it is never looked at.
    neighbours = np.searchsorted(keys[:-1], keys + offsets[:, None])
    edge_slots = CORNERS[EDGES[:, 0]] @ [3 * n * n, 3 * n, 3] + EDGES[:, 1]
    slots = edge_slots[triangles].reshape(256, -1).astype(np.uint32)
    starts = np.cumsum(signs.counts, 0) - signs.counts
    faces = np.empty((signs.counts[:, 1].sum(), 3), np.int32)
    connect = partial(_connect, signs, starts, neighbours, counts, slots, faces.ravel())
    over_range(lambda *span: connect(np.empty(3 * n**3, np.int32), *span), len(cells), _THREAD_CELLS)
    return faces


def _square_cuts(vertices: np.ndarray, box: np.ndarray, steps: int) -> None:
    """Put the caps of flat cuts exactly in their planes, and close the bevel at their rims."""
    for side, axis in np.argwhere(np.isfinite(box)):
        plane, inwards = box[side, axis], 1 - 2 * side
        heights = (vertices[:, axis] - np.float32(plane)) * inwards
        near = np.flatnonzero(heights < 1.5 / steps)
        moved = np.interp(heights[near], np.array([0, 0.5, 1.5]) / steps, [0, RIM, 1.5 / steps])
        vertices[near, axis] = plane + inwards * moved


@inline
def _cut_edges(rows: np.ndarray, i: int, j: int, axis: int) -> int:
    """Bit k is set if the surface cuts the edge from sample (i, j, k) along `axis`."""
    own = whole(rows[i, j])
    return own ^ (own >> 1 if axis == 2 else whole(rows[i + (axis == 0), j + (axis == 1)]))


@inline
def _cube_rows(rows: np.ndarray, i: int, j: int) -> tuple[int, int, int, int, int]:
    """The four rows along a line of cubes, and the bits of the cubes that the surface cuts."""
    a, b, c, d = whole(rows[i, j]), whole(rows[i, j + 1]), whole(rows[i + 1, j]), whole(rows[i + 1, j + 1])
    some, every = a | b | c | d, a & b & c & d
    return a, b, c, d, (some | some >> 1) & ~(every & every >> 1) & (1 << len(rows) - 1) - 1


@inline
def _case(a: int, b: int, c: int, d: int, k: int) -> np.uint64:
    return np.uint64((a >> k & 3) | (b >> k & 3) << 2 | (c >> k & 3) << 4 | (d >> k & 3) << 6)


@kernel
def _count(values: np.ndarray, triangle_counts: np.ndarray, signs: Signs) -> None:
    """Fill `signs` from (N, n, n, n) samples."""
    n = values.shape[1]
    for cell in range(len(values)):
        rows, vertices, faces = signs.rows[cell], 0, 0
        for i in range(n):
            for j in range(n):
                bits = 0
                for k in range(n):
                    bits |= (values[cell, i, j, k] > 0) << k
                rows[i, j] = bits
        for i in range(n - 1):
            for j in range(n - 1):
                for axis in range(3):
                    signs.firsts[cell, i, j, axis] = vertices
                    edges = _cut_edges(rows, i, j, axis) & (1 << n - 1) - 1
                    while edges:
                        edges, vertices = edges & edges - 1, vertices + 1
                a, b, c, d, cubes = _cube_rows(rows, i, j)
                while cubes:
                    faces += triangle_counts[_case(a, b, c, d, lowest_bit(cubes))]
                    cubes &= cubes - 1
        signs.counts[cell, 0], signs.counts[cell, 1] = vertices, faces


@kernel
def _place(values: np.ndarray, cells: np.ndarray, rows: np.ndarray, vertices: np.ndarray) -> None:
    """Fill `vertices` (V, 3), in the order in which they were counted."""
    steps, vertex = values.shape[1] - 1, 0
    step = 1 / steps
    for cell in range(len(values)):
        x, y, z = cells[cell, 0] - 0.5, cells[cell, 1] - 0.5, cells[cell, 2] - 0.5
        for i in range(steps):
            for j in range(steps):
                for axis in range(3):
                    edges = _cut_edges(rows[cell], i, j, axis) & (1 << steps) - 1
                    u, v, w = whole(axis == 0), whole(axis == 1), whole(axis == 2)
                    while edges:
                        k = lowest_bit(edges)
                        start, end = real(values[cell, i, j, k]), values[cell, i + u, j + v, k + w]
                        along = min(max(start / (start - end), _END_GAP), 1 - _END_GAP)
                        vertices[vertex, 0] = x + (i + u * along) * step
                        vertices[vertex, 1] = y + (j + v * along) * step
                        vertices[vertex, 2] = z + (k + w * along) * step
                        edges, vertex = edges & edges - 1, vertex + 1


@kernel
def _connect(
    signs: Signs,
    starts: np.ndarray,
    neighbours: np.ndarray,
    triangle_counts: np.ndarray,
    slots: np.ndarray,
    corners: np.ndarray,
    numbers: np.ndarray,
    first: int,
    last: int,
) -> None:
    """Fill the `corners` (3F,) of some cells' faces. `slots` (256, 18) lead from a cube to its `numbers`."""
    n = signs.rows.shape[1]
    for cell in range(first, last):
        _number_edges(signs, starts, neighbours, cell, numbers)
        at = np.uint64(3 * starts[cell, 1])
        for i in range(n - 1):
            for j in range(n - 1):
                a, b, c, d, cubes = _cube_rows(signs.rows[cell], i, j)
                while cubes:
                    k = lowest_bit(cubes)
                    case, cube = _case(a, b, c, d, k), np.uint64(3 * ((i * n + j) * n + k))
                    for corner in range(3 * triangle_counts[case]):
                        corners[at] = numbers[cube + slots[case, corner]]
                        at += np.uint64(1)
                    cubes &= cubes - 1


@inline
def _number_edges(
    signs: Signs, starts: np.ndarray, neighbours: np.ndarray, cell: int, numbers: np.ndarray
) -> None:
    """Note in `numbers`, which is (n, n, n, 3) laid flat, the vertex on each cut edge of a cell."""
    n = signs.rows.shape[1]
    steps = n - 1
    for i in range(n):
        for j in range(n):
            side, u, v = 4 * (i == steps) + 2 * (j == steps), i * (i < steps), j * (j < steps)
            for axis in range(3):
                if axis < 2 and side & 4 >> axis:  # The edge leaves the cell.
                    continue
                edges, slot = _cut_edges(signs.rows[cell], i, j, axis), 3 * n * (i * n + j) + axis
                if axis < 2 and edges >> steps:
                    above = neighbours[side + 1, cell]
                    numbers[slot + 3 * steps] = starts[above, 0] + signs.firsts[above, u, v, axis]
                edges &= (1 << steps) - 1
                if edges:
                    owner = neighbours[side, cell]
                    vertex = starts[owner, 0] + signs.firsts[owner, u, v, axis]
                    while edges:
                        numbers[slot + 3 * lowest_bit(edges)] = vertex
                        edges, vertex = edges & edges - 1, vertex + 1
