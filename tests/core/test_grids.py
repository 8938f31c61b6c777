"""The small grid operations, against SciPy's."""

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy import ndimage

from unvoxel.core.grids import exposed, widened


@settings(max_examples=60, derandomize=True, deadline=None)
@given(arrays(bool, array_shapes(min_dims=2, max_dims=3, max_side=7), fill=st.nothing()), st.integers(0, 9))
def test_growing_and_peeling_agree_with_scipy(grid, reach):
    assert np.array_equal(widened(grid, reach), ndimage.maximum_filter(grid, 2 * reach + 1))
    assert np.array_equal(widened(grid, corners=False), ndimage.binary_dilation(grid))
    assert np.array_equal(exposed(grid), grid & ~ndimage.binary_erosion(grid))
