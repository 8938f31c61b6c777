"""A field that is known at every sample, in the form that marching cubes takes."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view


class DenseField:
    """Each side of `values` has one sample more than a multiple of `steps`. Its border is emptied."""

    box = np.array([[-np.inf] * 3, [np.inf] * 3])

    def __init__(self, values: np.ndarray, steps: int) -> None:
        self.scale = steps - 1  # The only one that it can be meshed at.
        for axis in range(3):
            np.moveaxis(values, axis, 0)[[0, -1]] = -1
        self._windows = sliding_window_view(values, (steps + 1,) * 3)[::steps, ::steps, ::steps]
        counts = values > 0
        for _ in range(3):
            counts = np.moveaxis(sliding_window_view(counts, steps + 1, 0)[::steps].sum(3, np.int16), 0, 2)
        self.cells = np.argwhere((counts > 0) & (counts < (steps + 1) ** 3))

    def batches(self, samples: int) -> list[slice]:
        return [slice(None)]

    def sample(self, batch: slice, positions: tuple[float, ...]) -> np.ndarray:
        return np.ascontiguousarray(self._windows[tuple(self.cells[batch].T)])
