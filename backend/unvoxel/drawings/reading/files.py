"""From image files to a sheet. It needs no torch, so that a bad drawing is refused at once."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from unvoxel.core.errors import UnvoxelError
from unvoxel.core.files import about
from unvoxel.drawings.options import VIEWS
from unvoxel.drawings.reading.figure import find_figure
from unvoxel.drawings.reading.matching import matched
from unvoxel.drawings.reading.sheet import Sheet, laid
from unvoxel.pictures.picture import read_picture


def read_sheet(paths: Mapping[str, Path], holes: str | None) -> Sheet:
    """`paths` is by the names of VIEWS."""
    if not paths:
        raise UnvoxelError("There is no drawing. Give a front, a side or a top view.")
    drawings = []
    for view, path in paths.items():
        with about(path):
            figure = find_figure(read_picture(path), holes)
            if [*paths.values()].count(path) > 1 and figure.groups.max() > 1:
                raise UnvoxelError("The image holds several figures. Crop each view to a file of its own.")
        (right, up), (height, width) = np.array(VIEWS[view][:2], float), figure.page
        page = np.stack([np.zeros(3), -height * up, width * right])
        drawings.append(laid(figure, f"{path.name} ({view})", page, np.cross(right, up)))
    return matched(drawings)
