"""A model's work on one mesh, beside the truth."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

Scores = dict[str, float]


@dataclass(frozen=True)
class Trial:
    scores: Scores  # "iou" and the kind's baseline at least, in percent.
    given: np.ndarray  # (X, Y, Z) bool with Z up, or an (H, W, 3) uint8 picture
    result: np.ndarray  # (X, Y, Z) bool
    truth: np.ndarray  # (X, Y, Z) bool
    further: Callable[[], Scores] = dict  # Scores that take too long to follow while a model learns.


def mean_scores(rows: Iterable[Scores]) -> Scores:
    """Each score's mean over the meshes that have it, and how many those are."""
    rows = list(rows)
    names = dict.fromkeys(name for row in rows for name in row)
    means = {name: round(float(np.mean([row[name] for row in rows if name in row])), 2) for name in names}
    shaded = sum("shading_error" in row for row in rows)
    return {"meshes": len(rows), **({"shaded_meshes": shaded} if shaded else {}), **means}
