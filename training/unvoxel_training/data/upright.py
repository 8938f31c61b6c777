"""Which way is up in a folder of meshes. One model can mislead, but many of one format rarely do."""

import numpy as np

_BINS = 8
_FEWEST_VOTES = 5  # And a fifth of the models.
_CLEAR_LEAD = 0.4
_MAJORITY = 0.8


def stance(points: np.ndarray, vertices: np.ndarray, axis: int) -> float:
    """How much a model looks as if `axis` pointed up, from (N, 3) samples of its surface and its vertices."""
    low, size = vertices.min(0), np.ptp(vertices, axis=0)
    size = size + 1e-6 * size.max()
    if size[axis] < 0.3 * np.delete(size, axis).min():
        return np.nan  # A door would rest as well on its back as a rug does, so a slab has no vote.
    on_the_ground = abs(low[axis]) < 0.005 * size[axis]
    places = ((points - low) / size * _BINS).astype(int)
    areas = np.bincount(np.ravel_multi_index(places.T, (_BINS,) * 3, mode="clip"), minlength=_BINS**3)
    areas = areas.reshape((_BINS,) * 3) / len(points)
    lopsided = abs(areas - np.flip(areas, axis)).sum() / 2  # Things mirror left to right, not top to bottom.
    feet = np.delete((vertices - low) / size, axis, 1)[vertices[:, axis] < low[axis] + 0.01 * size[axis]]
    footing = np.minimum(0.5 - feet.min(0), feet.max(0) - 0.5).clip(0, 0.15).min() / 0.15
    return float(on_the_ground + lopsided + 0.6 * footing)


def voted_up(stances: np.ndarray) -> str | None:
    """ "y" or "z" if (N, 2) stances, for those two axes, clearly say so."""
    leads = stances[:, 1] - stances[:, 0]
    for_z = leads[abs(leads) > _CLEAR_LEAD] > 0
    if len(for_z) < max(_FEWEST_VOTES, len(leads) / 5) or 1 - _MAJORITY < for_z.mean() < _MAJORITY:
        return None
    return "z" if for_z.mean() > 0.5 else "y"
