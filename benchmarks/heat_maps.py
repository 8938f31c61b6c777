"""Pictures of where predicted depths are wrong."""

import numpy as np

_RAMP = np.array([[20, 30, 90], [30, 150, 190], [250, 220, 60], [220, 40, 30]])  # From no error to the worst.


def heat_maps(predicted: np.ndarray, truth: np.ndarray, worst: float = 0.2) -> np.ndarray:
    """(S, V * S, 3) uint8: the errors of (V, S, S) depth maps, side by side, from blue to red at `worst`.

    Both hold 0 on the background, which is white where they agree on it.
    """
    errors, stops = np.hstack(list(abs(predicted - truth))), np.linspace(0, worst, len(_RAMP))
    colours = np.stack([np.interp(errors, stops, channel) for channel in _RAMP.T], 2)
    shown = np.hstack(list((predicted > 0) | (truth > 0)))
    return np.where(shown[..., None], colours, 255).astype(np.uint8)
