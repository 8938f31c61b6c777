import numpy as np
import pytest

from unvoxel.field.outlines import AxisOutline, Hold, hold_to_outlines, plateau


@pytest.mark.parametrize("fillet", [0, 0.4])
@pytest.mark.parametrize("radius", [3, 9, 14])
def test_a_ball_is_grown_or_cut_to_both_outlines(radius, fillet):
    places = np.indices((32, 32, 32)) - 15.5
    values = (radius - np.linalg.norm(places, axis=0)).astype(np.float32)
    square = (8 - abs(places[1:, 0]).max(0)).astype(np.float32)
    hold_to_outlines(
        values, [AxisOutline(axis, square) for axis in (0, 1)], Hold(0.5, plateau(2, 1), 0, fillet)
    )
    for axis in (0, 1):
        assert np.array_equal((values > 0).any(axis), square > 0)
