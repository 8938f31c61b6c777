"""Which things belong together."""

import numpy as np


def linked(count: int, first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """(count,) a number for each set of things that the pairs `first` and `second` (L,) join."""
    from scipy.sparse import coo_array, csgraph  # Slow to import, and most jobs do without it.

    links = coo_array((np.ones(len(first), bool), (first, second)), (count, count))
    return csgraph.connected_components(links, directed=False)[1]
