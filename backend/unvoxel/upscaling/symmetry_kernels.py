"""`Symmetry`'s work on a CPU. An order is (G, F) uint16, moments are (D, n) and leanings (G, D)."""

import numpy as np

from unvoxel.core.kernels import compiled


@compiled
def standardise(
    windows: np.ndarray, order: np.ndarray, moments: np.ndarray, leanings: np.ndarray
) -> np.ndarray:
    """Turn (N, F) windows in place. Returns (N,) the pose that each took."""
    poses, leaning = np.empty(len(windows), np.int64), np.empty(len(order), np.int64)
    original = np.empty(windows.shape[1], np.int8)
    for row in range(len(windows)):
        window = windows[row]
        best = _lean(window, moments, leanings, leaning)
        for pose in range(best + 1, len(order)):
            if leaning[pose] == leaning[best] and _compare(window, order[pose], order[best]) > 0:
                best = pose
        poses[row] = best
        _copy(window, original)
        _take(original, order[best], window)
    return poses


@compiled
def distinct(windows: np.ndarray) -> tuple[int, np.ndarray]:
    """Move the distinct rows to the front. Returns their count, and (N,) which of them each row was."""
    weights = (np.arange(1, windows.shape[1] + 1) ** 3 * 2654435761 >> 16).astype(np.int16)
    table, which = np.full(2 * len(windows) + 1, -1), np.empty(len(windows), np.int64)
    count = 0
    for row in range(len(windows)):
        slot = _dot(weights, windows[row]) % len(table)
        while table[slot] >= 0 and _differ(windows[table[slot]], windows[row]):
            slot = (slot + 1) % len(table)
        if table[slot] < 0:
            table[slot] = count
            _copy(windows[row], windows[count])
            count += 1
        which[row] = table[slot]
    return count, which


@compiled
def symmetrise(
    patches: np.ndarray,
    windows: np.ndarray,
    output_order: np.ndarray,
    order: np.ndarray,
    moments: np.ndarray,
    leanings: np.ndarray,
) -> None:
    """Average each patch over the poses that leave its standard window as it is."""
    original, leaning = np.empty(patches.shape[1], np.float32), np.empty(len(order), np.int64)
    for row in range(len(windows)):
        patch, count = patches[row], 1
        _lean(windows[row], moments, leanings, leaning)
        for pose in range(1, len(order)):
            if leaning[pose] == leaning[0] and _compare(windows[row], order[pose], order[0]) == 0:
                if count == 1:
                    _copy(patch, original)
                for i in range(len(patch)):
                    patch[i] += original[output_order[pose, i]]
                count += 1
        for i in range(len(patch) if count > 1 else 0):
            patch[i] /= np.float32(count)


@compiled
def restore(patches: np.ndarray, which: np.ndarray, poses: np.ndarray, order: np.ndarray) -> np.ndarray:
    """(N, P) the patches `which`, each turned back from its pose."""
    restored = np.empty((len(which), patches.shape[1]), np.float32)
    for row in range(len(which)):
        _take(patches[which[row]], order[poses[row]], restored[row])
    return restored


@compiled
def _lean(window: np.ndarray, moments: np.ndarray, leanings: np.ndarray, leaning: np.ndarray) -> int:
    """Write (G,) how far the window leans in each pose, and return the first that leans furthest."""
    leaning[:] = 0
    for axis in range(len(moments)):
        moment = _dot(moments[axis], window)
        for pose in range(len(leaning)):
            leaning[pose] += leanings[pose, axis] * moment
    return int(leaning.argmax())


@compiled
def _compare(window: np.ndarray, one: np.ndarray, other: np.ndarray) -> int:
    """Which of two poses of a window sorts later: positive for `one`, 0 if they are equal."""
    for i in range(len(window)):
        if window[one[i]] != window[other[i]]:
            return window[one[i]] - window[other[i]]
    return 0


# Plain loops over narrow integers, which become vector instructions. Numba's slices and np.dot do not.
@compiled
def _dot(weights: np.ndarray, window: np.ndarray) -> np.int32:
    total = np.int32(0)
    for i in range(len(weights)):
        total = np.int32(total + np.int32(weights[i] * window[i]))
    return total


@compiled
def _differ(one: np.ndarray, other: np.ndarray) -> bool:
    found = False
    for i in range(len(one)):
        found |= one[i] != other[i]
    return found


@compiled
def _copy(source: np.ndarray, target: np.ndarray) -> None:
    for i in range(len(source)):
        target[i] = source[i]


@compiled
def _take(source: np.ndarray, places: np.ndarray, target: np.ndarray) -> None:
    for i in range(len(places)):
        target[i] = source[places[i]]
