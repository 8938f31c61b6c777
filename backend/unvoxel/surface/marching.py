"""Marching cubes on the cells that hold the surface, and nowhere else."""

import numba
import numpy as np

from unvoxel.shape.field import Field
from unvoxel.shape.lattice import CORNERS
from unvoxel.surface.cube_cases import EDGES, cube_cases
from unvoxel.surface.threads import in_parallel

_END_GAP = 0.03  # The share of an edge that a vertex keeps from its ends, so that no two vertices meet.
_RIM = 0.002  # How near, in blocks, the rim of a flat cut comes to its plane.
_EDGE_STARTS = np.ascontiguousarray(np.hstack([CORNERS[EDGES[:, 0]], EDGES[:, 1:]]))  # (12, 4): x, y, z, axis


def march(field: Field, scale: int) -> tuple[np.ndarray, np.ndarray]:
    """A closed, manifold mesh in the lattice's coordinates: (V, 3) float32 vertices, (F, 3) int32 faces."""
    # With an odd number of steps, block centres are samples and block faces lie between two.
    # Walls mostly follow block faces, and a wall through samples would break into slivers.
    steps = scale + 1
    positions = tuple(np.linspace(0, 1, steps + 1))
    tables = *cube_cases(), _EDGE_STARTS

    def march_batch(batch: slice) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return _march(field.sample(batch, positions), field.cells[batch], *tables)

    vertices, faces = _weld(list(in_parallel(march_batch, field.batches(steps + 1))))
    _square_cuts(vertices, field.box, steps)
    return vertices, faces


def _weld(parts: list[tuple[np.ndarray, np.ndarray, np.ndarray]]) -> tuple[np.ndarray, np.ndarray]:
    """Join the batches, making one vertex of those that cells share."""
    vertices = np.empty((sum(len(part[0]) for part in parts), 3), np.float32)
    faces = np.empty((sum(len(part[2]) for part in parts), 3), np.int32)
    shared = sum(np.count_nonzero(part[1]) for part in parts)
    table = np.zeros((shared + 1, 2), np.int64)  # At most half full, as each key comes at least twice.
    vertex_count = face_count = 0
    for part_vertices, keys, part_faces in parts:
        vertex_count = _append(
            part_vertices, keys, part_faces, table, vertices, vertex_count, faces[face_count:]
        )
        face_count += len(part_faces)
    return vertices[:vertex_count], faces


def _square_cuts(vertices: np.ndarray, box: np.ndarray, steps: int) -> None:
    """Put the caps of flat cuts exactly in their planes, and close the bevel at their rims."""
    for side, axis in np.argwhere(np.isfinite(box)):
        plane, inwards = box[side, axis], 1 - 2 * side
        heights = (vertices[:, axis] - np.float32(plane)) * inwards
        near = np.flatnonzero(heights < 1.5 / steps)
        moved = np.interp(heights[near], np.array([0, 0.5, 1.5]) / steps, [0, _RIM, 1.5 / steps])
        vertices[near, axis] = plane + inwards * moved


@numba.njit(cache=True, nogil=True)
def _march(
    values: np.ndarray, cells: np.ndarray, counts: np.ndarray, triangles: np.ndarray, edges: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Vertices, keys and faces for (N, n, n, n) samples. A key names an edge that cells share, or is 0."""
    n = values.shape[1]
    steps = n - 1
    # Room for the worst case; memory that is never written costs nothing.
    vertices, keys = np.empty((3 * values.size, 3), np.float32), np.empty(3 * values.size, np.int64)
    faces = np.empty((6 * values.size, 3), np.int32)
    made = np.full((n, n, n, 3), -1, np.int32)  # The vertex on each edge; stale if below the cell's first.
    rows = np.empty((n, n), np.int64)  # Bit k is set where sample (i, j, k) is inside.
    vertex_count = face_count = 0
    for cell in range(len(cells)):
        first_vertex = vertex_count
        for i, j in np.ndindex(n, n):
            bits = 0
            for k in range(n):
                bits |= (values[cell, i, j, k] > 0) << k
            rows[i, j] = bits
        for i, j in np.ndindex(steps, steps):
            a, b, c, d = rows[i, j], rows[i, j + 1], rows[i + 1, j], rows[i + 1, j + 1]
            if a | b | c | d == 0 or a & b & c & d == (1 << n) - 1:
                continue
            for k in range(steps):
                case = (a >> k & 3) | (b >> k & 3) << 2 | (c >> k & 3) << 4 | (d >> k & 3) << 6
                for triangle in range(counts[case]):
                    for corner in range(3):
                        edge = triangles[case, triangle, corner]
                        x, y, z, axis = (
                            i + edges[edge, 0],
                            j + edges[edge, 1],
                            k + edges[edge, 2],
                            edges[edge, 3],
                        )
                        if made[x, y, z, axis] < first_vertex:
                            made[x, y, z, axis] = vertex_count
                            keys[vertex_count] = _place(
                                values, cells, cell, x, y, z, axis, vertices, vertex_count
                            )
                            vertex_count += 1
                        faces[face_count, corner] = made[x, y, z, axis]
                    face_count += 1
    return vertices[:vertex_count].copy(), keys[:vertex_count].copy(), faces[:face_count].copy()


@numba.njit(cache=True, inline="always")
def _place(
    values: np.ndarray,
    cells: np.ndarray,
    cell: int,
    x: int,
    y: int,
    z: int,
    axis: int,
    out: np.ndarray,
    row: int,
) -> int:
    """Write the vertex on the edge from sample (x, y, z) along `axis`, and return its key."""
    steps = values.shape[1] - 1
    start, end = values[cell, x, y, z], values[cell, x + (axis == 0), y + (axis == 1), z + (axis == 2)]
    along = min(max(start / (start - end), _END_GAP), 1 - _END_GAP)
    key, shared = axis + 1, False
    for direction, sample in enumerate((x, y, z)):
        place = cells[cell, direction] * steps + sample
        out[row, direction] = (place + (along if direction == axis else 0)) / steps - 0.5
        key = key << 20 | place
        shared |= direction != axis and sample in (0, steps)
    return key if shared else 0


@numba.njit(cache=True, nogil=True)
def _append(
    vertices: np.ndarray,
    keys: np.ndarray,
    faces: np.ndarray,
    table: np.ndarray,
    all_vertices: np.ndarray,
    count: int,
    out_faces: np.ndarray,
) -> int:
    """Add a batch to the mesh through a hash table of (key, vertex). Returns the new vertex count."""
    renamed = np.empty(len(vertices), np.int32)
    for vertex, key in enumerate(keys):
        renamed[vertex] = count
        if key:
            slot = np.int64(
                ((np.uint64(key) * np.uint64(0x9E3779B97F4A7C15)) >> np.uint64(32)) % np.uint64(len(table))
            )
            while table[slot, 0] != 0 and table[slot, 0] != key:
                slot = (slot + 1) % len(table)
            if table[slot, 0] == key:
                renamed[vertex] = table[slot, 1]
                continue
            table[slot, 0], table[slot, 1] = key, count
        for axis in range(3):
            all_vertices[count, axis] = vertices[vertex, axis]
        count += 1
    for face, corner in np.ndindex(faces.shape):
        out_faces[face, corner] = renamed[faces[face, corner]]
    return count
