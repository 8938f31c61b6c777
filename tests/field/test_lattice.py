"""The searches that skip empty space, against SciPy's dense ones."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from unvoxel.blocks.pieces import pieces, without_cavities
from unvoxel.field.bricks import FIRST_BRICK, Layout
from unvoxel.field.joints import find_joints
from unvoxel.field.lattice import MARGIN, Lattice

quick = settings(max_examples=60, deadline=None, derandomize=True)


@st.composite
def grids(draw):
    noise = np.random.default_rng(draw(st.integers(0, 2**32))).random(
        draw(st.tuples(*[st.integers(1, 9)] * 3))
    )
    return noise < draw(st.sampled_from([0, 0.2, 0.4, 0.7, 0.9, 1]))


@quick
@given(grids())
def test_cavities_are_scipys(grid):
    assert np.array_equal(without_cavities(grid), ndimage.binary_fill_holes(grid))


@quick
@given(grids())
def test_pieces_are_scipys(grid):
    padded = np.pad(grid, 1)
    starts, numbers = pieces(padded)
    ours = numbers.repeat(np.diff(starts, append=padded.size))[padded.ravel()]
    theirs, count = ndimage.label(padded)
    assert len(set(ours)) == len(set(zip(ours, theirs[padded], strict=True))) == count


@quick
@given(grids())
def test_bricks_lie_where_filled_and_empty_blocks_touch(grid):
    lattice = Lattice.around(grid, "keep")
    layout, filled = Layout(lattice), lattice.filled

    def mixed(side):
        return np.argwhere(ndimage.maximum_filter(filled, side) & ~ndimage.minimum_filter(filled, side))

    assert np.array_equal(lattice.mixed_cells, mixed(2))
    assert sorted(layout.blocks.tolist()) == mixed(3).tolist()
    own = layout.bricks_near(layout.blocks, np.zeros((1, 3), int))
    assert np.array_equal(own.ravel(), np.arange(FIRST_BRICK, layout.count))


def test_bulky_parts_need_joints_only_if_nothing_else_joins_them():
    grid = np.zeros((4, 4, 6), bool)
    grid[:2, :2] = grid[2:, 2:] = True
    ends = find_joints(Lattice.around(grid, "keep")).ends - MARGIN
    assert {((1, 1, z), (2, 2, z)) for z in range(6)} <= {tuple(map(tuple, pair)) for pair in ends}
    grid[:, :, 5] = True
    assert not len(find_joints(Lattice.around(grid, "keep")).ends)
