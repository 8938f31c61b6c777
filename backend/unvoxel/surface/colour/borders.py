"""The borders of each colour on the blocks' own faces, as closed chains of block edges."""

from typing import NamedTuple

import numpy as np

from unvoxel.core.grids import exposed, flat_strides

DIRECTIONS = np.concatenate([np.eye(3, dtype=int), -np.eye(3, dtype=int)])  # (6, 3); d + 3 is opposite d.
# (6, 4): towards the four sides of a face that looks in each direction, anticlockwise from outside.
SIDES = np.array([[1, 2, 4, 5], [2, 0, 5, 3], [0, 1, 3, 4], [5, 4, 2, 1], [3, 5, 0, 2], [4, 3, 1, 0]])
MARGIN = 3  # Empty cells around the grid, so that looking at neighbours needs no bounds.
RARE = 0.6  # A colour with at most this share of another's blocks nearby is a line drawn on it.
_SIDE_TOWARDS = (SIDES[:, None, :] == np.arange(6)[None, :, None]).argmax(2)  # (6 faces, 6 directions)
_WINDOW = np.argwhere(np.ones((4, 4, 4))) - 2  # (64, 3), the cells around a lattice point


class Skin(NamedTuple):
    """The exposed faces of the blocks. Half-edge 4q + k is side k of face q."""

    labels: np.ndarray  # (X, Y, Z) uint16 with MARGIN all round; 0 unless the block is exposed
    cells: np.ndarray  # (Q, 3), the block of each face, in that grid
    facing: np.ndarray  # (Q,), rows of DIRECTIONS
    twin: np.ndarray  # (4Q,)


class Borders(NamedTuple):
    """Each edge between two colours comes twice, once in the border of each."""

    inner: np.ndarray  # (E, 3), the block whose colour the edge bounds, in the skin's grid
    outer: np.ndarray  # (E, 3), the block across it
    up: np.ndarray  # (E, 3), where the inner block's face looks
    side: np.ndarray  # (E, 3), from the middle of that face to the edge
    labels: np.ndarray  # (E,), of the inner blocks
    twin: np.ndarray  # (E,)
    following: np.ndarray  # (E,), the next edge of the border
    preceding: np.ndarray  # (E,)
    node: np.ndarray  # (E,), counted from 0; the same for edges that end together
    half_edges: np.ndarray  # (E,), of the skin


def exposed_labels(labels: np.ndarray) -> np.ndarray:
    """`labels` (X, Y, Z) with MARGIN all round, and 0 for the blocks that have no exposed face."""
    padded = np.pad(labels, MARGIN)
    padded *= exposed(padded > 0)
    return padded


def skin_of(labels: np.ndarray, shown: np.ndarray) -> Skin:
    """`shown` is `exposed_labels(labels)`."""
    filled = np.pad(labels > 0, MARGIN).ravel()
    steps = DIRECTIONS @ flat_strides(shown.shape)  # (6,), in the flat grid
    blocks = np.flatnonzero(shown)
    which, facing = np.nonzero(~filled[blocks[:, None] + steps])
    block, up, side = blocks[which, None], facing[:, None], SIDES[facing]  # (Q, 1), (Q, 1), (Q, 4)
    beside, above = block + steps[side], block + steps[side] + steps[up]
    folds = [filled[above], filled[beside]]  # Inwards, not at all, or else outwards.
    far_block = np.select(folds, [above, beside], block)
    far_up = np.select(folds, [(side + 3) % 6, up], side)
    far_side = np.select(folds, [(up + 3) % 6, (side + 3) % 6], up)
    far_face = np.searchsorted((6 * block + up).ravel(), 6 * far_block + far_up)
    cells = np.stack(np.unravel_index(blocks[which], shown.shape), 1)
    return Skin(shown, cells, facing, (4 * far_face + _SIDE_TOWARDS[far_up, far_side]).ravel())


def trace_borders(skin: Skin) -> Borders:
    label = labels_at(skin.labels, skin.cells).repeat(4)  # (4Q,)
    edges = np.flatnonzero(label != label[skin.twin])
    number = np.zeros(len(label), int)
    number[edges] = np.arange(len(edges))
    leaving = _turn_until(skin, _next_side(edges), label, label[edges], same=False)
    # Turning on, over the other colours, finds this colour again: the same edge, or one across a corner.
    across = number[skin.twin[_turn_until(skin, leaving, label, label[edges], same=True)]]
    face, twin, following = edges // 4, number[skin.twin[edges]], number[leaving]
    up, side = DIRECTIONS[skin.facing[face]], DIRECTIONS[SIDES[skin.facing[face], edges % 4]]
    inner = skin.cells[face]
    joined = _diagonal_lines(skin.labels, inner, inner[twin], up, side, across)
    following[joined] = following[across[joined]]
    preceding = np.argsort(following)
    nodes = _cycles(preceding[twin])
    return Borders(inner, inner[twin], up, side, label[edges], twin, following, preceding, nodes, edges)


def faces_at_ends(skin: Skin, edges: np.ndarray) -> np.ndarray:
    """(E, 12) the faces around both ends of (E,) half-edges, some of them twice. At most six meet."""
    around = [np.stack([edges, _next_side(edges)], 1)]
    while len(around) < 6:
        around.append(_next_side(skin.twin[around[-1]]))
    return np.concatenate(around, 1) // 4


def _cycles(step: np.ndarray) -> np.ndarray:
    """Number the cycles, at most 16 long, of a permutation."""
    least = np.arange(len(step))
    for _ in range(4):
        least, step = np.minimum(least, least[step]), step[step]
    return np.unique(least, return_inverse=True)[1]


def labels_at(labels: np.ndarray, cells: np.ndarray) -> np.ndarray:
    return labels[cells[..., 0], cells[..., 1], cells[..., 2]]


def _next_side(edges: np.ndarray) -> np.ndarray:
    return edges & ~3 | (edges + 1) & 3


def _turn_until(skin: Skin, edges: np.ndarray, label: np.ndarray, own: np.ndarray, same: bool) -> np.ndarray:
    """Swing each half-edge about its start until the face across it has, or has not, the label `own`."""
    edges, going = edges.copy(), np.arange(len(edges))
    while len(going := going[(label[skin.twin[edges[going]]] == own[going]) != same]):
        edges[going] = _next_side(skin.twin[edges[going]])
    return edges


def _diagonal_lines(
    labels: np.ndarray,
    inner: np.ndarray,
    outer: np.ndarray,
    up: np.ndarray,
    side: np.ndarray,
    across: np.ndarray,
) -> np.ndarray:
    """The edges that end where two blocks of their colour meet at a corner, as parts of one thin line."""
    own = np.arange(len(across))
    edges = np.flatnonzero((across != own) & (across[across] == own))
    here, there, up, side = inner[edges], inner[across[edges]], up[edges], side[edges]
    beside = np.stack([outer[edges], outer[across[edges]]])  # (2, N, 3)
    colour, (left, right) = labels_at(labels, here), labels_at(labels, beside)
    corner = here + (up + side + np.cross(up, side) + 1) // 2
    near = labels_at(labels, corner[:, None] + _WINDOW)  # (N, 64)
    is_rare = (near == colour[:, None]).sum(1) <= RARE * (near == left[:, None]).sum(1)
    goes_on = (labels_at(labels, np.stack([2 * here - there, 2 * there - here])) == colour).any(0)
    is_line = np.where(left == right, is_rare, goes_on) & ~_is_lone(labels, beside, up).any(0)
    agreed = np.zeros(len(across), bool)
    agreed[edges] = is_line
    return np.flatnonzero(agreed & agreed[across])


def _is_lone(labels: np.ndarray, cells: np.ndarray, up: np.ndarray) -> np.ndarray:
    """Whether all four blocks beside each of `cells` (..., N, 3), across `up` (N, 3), have other colours."""
    near = labels_at(labels, cells[..., None, :] + DIRECTIONS)  # (..., N, 6)
    differs = (near > 0) & (near != labels_at(labels, cells)[..., None])
    return (differs | (up @ DIRECTIONS.T != 0)).all(-1)
