"""A folder of the 20 cameras' pictures: reading it as people save it, and making one from a mesh."""

import re
import warnings
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from PIL import Image

from unvoxel.core.errors import UnvoxelError
from unvoxel.core.files import about, check_input, replacing
from unvoxel.core.mesh import without_loose_vertices
from unvoxel.formats.mesh_file import read_mesh
from unvoxel.multiview.rigs import RIGS, fit_to_rig, render_maps

VIEWS = RIGS["dodecahedron"]
MIN_SIDE, MAX_SIDE = 16, 4096
_WORKING_SIDE = 512  # Larger pictures are sampled down to this.


@dataclass(frozen=True)
class Maps:
    values: np.ndarray  # (20, S, S) float32, 0 on the background and in a missing view
    has_depth: bool  # Otherwise they are silhouettes of 0 and 1.

    @property
    def missing(self) -> list[int]:
        return np.flatnonzero(~self.values.any((1, 2))).tolist()


def read_maps(folder: Path) -> Maps:
    """The PNG files of a folder. Twenty go by the order of their names, and fewer by their last number."""
    files = _files_by_view(folder)
    pictures = {view: _read(path) for view, path in files.items()}
    first, *_ = pictures
    values = np.zeros((VIEWS, *pictures[first].shape), np.float32)
    for view, picture in pictures.items():
        if picture.shape != values.shape[1:]:
            raise UnvoxelError(
                f"{files[view]}: Its size is not that of {files[first].name}. Save all at one size."
            )
        values[view] = picture
    if not values.any():
        raise UnvoxelError(f"{folder}: The pictures are blank. Render the object within 0.5 of the origin.")
    # A silhouette is one level, but for its soft edge. Depths never are, from all sides.
    level = np.quantile(values[values > 0], 0.99)
    if np.count_nonzero(values > 0.995 * level) > 0.5 * np.count_nonzero(values > level / 2):
        return Maps((values > level / 2).astype(np.float32), False)
    return Maps(values, True)


def write_maps(
    mesh: str | Path, folder: str | Path, size: int = 224, silhouettes: bool = False, up: str | None = None
) -> None:
    """Render a mesh file, centred and scaled to fit, as 16-bit view_00.png to view_19.png in `folder`."""
    if not MIN_SIDE <= size <= MAX_SIDE:
        raise UnvoxelError(f"The size cannot be {size}. Give {MIN_SIDE} to {MAX_SIDE} pixels.")
    paths = [Path(folder) / f"view_{view:02}.png" for view in range(VIEWS)]
    if any(path.exists() for path in paths):
        raise UnvoxelError(f"{folder} holds views already. Choose another folder.")
    shape = read_mesh(Path(mesh), up)
    vertices, faces = without_loose_vertices(shape.vertices.astype(np.float64), shape.faces)
    if not np.ptp(vertices, axis=0).any():
        raise UnvoxelError(f"{mesh}: It has no surface. Check that it is not scaled to zero.")
    maps = render_maps(fit_to_rig(vertices), faces, size)
    for path, values in zip(paths, maps > 0 if silhouettes else maps, strict=True):
        with replacing(path) as file:
            Image.fromarray(np.rint(values * 65535.0).astype(np.uint16)).save(file, "PNG")


def resampled(maps: np.ndarray, side: int) -> np.ndarray:
    """(..., side, side) by the nearest pixel, as a mean of object and background is no depth."""
    nearest = ((np.arange(side) + 0.5) * maps.shape[-1] / side).astype(int)
    return maps[..., nearest[:, None], nearest]


def _files_by_view(folder: Path) -> dict[int, Path]:
    with about(folder):
        paths = [path for path in folder.iterdir() if path.suffix.lower() == ".png" and path.name[0] != "."]
    if len(paths) == VIEWS:
        return dict(enumerate(sorted(paths, key=_natural)))
    numbers = [[part for part in _natural(path) if isinstance(part, int)] for path in paths]
    files = {
        found[-1]: path for found, path in zip(numbers, paths, strict=True) if found and found[-1] < VIEWS
    }
    if not paths or len(files) < len(paths):
        raise UnvoxelError(
            f"{folder} holds {len(paths)} PNG files. It needs one for each of the {VIEWS} cameras and no "
            f"other, or fewer whose names end in their camera's number, from 0 to {VIEWS - 1}."
        )
    return files


def _natural(path: Path) -> list[str | int]:
    """So that view2 comes before view10."""
    parts = re.split(r"([0-9]+)", path.stem.casefold())
    return [int(part) if index % 2 else part for index, part in enumerate(parts)]


def _read(path: Path) -> np.ndarray:
    """(S, S) float32 from 0 to 1, with the background at 0."""
    with about(path):
        check_input(path)
        with path.open("rb") as file, warnings.catch_warnings(action="ignore"):
            try:
                values = _levels(Image.open(file, formats=["PNG"]))
            except (OSError, SyntaxError, ValueError, Image.DecompressionBombError) as error:
                raise UnvoxelError("This is not a PNG image, or it is damaged. Save it again.") from error
    return resampled(values, min(len(values), _WORKING_SIDE))


def _levels(image: Image.Image) -> np.ndarray:
    if image.width != image.height or not MIN_SIDE <= image.width <= MAX_SIDE:
        raise UnvoxelError(
            f"It is {image.width} x {image.height} pixels. Render squares of {MIN_SIDE} to {MAX_SIDE}."
        )
    if image.mode.startswith("I"):
        values = np.asarray(image, np.float32) / 65535
    else:
        pixels = np.asarray(image.convert("RGBA"))
        values, opaque = pixels[..., :3].max(2) / np.float32(255), pixels[..., 3] >= 128
        if not opaque.all():
            is_depth = np.ptp(pixels[opaque][:, :3], axis=1).max(initial=0) <= 2 and values[opaque].all()
            return opaque * (values if is_depth else np.float32(1))
    # The object never reaches a corner. On white, nearer is darker.
    background = np.median(values[:: len(values) - 1, :: len(values) - 1])
    values, background = (1 - values, 1 - background) if background > 0.5 else (values, background)
    return np.where(values > background + 1.5 / 255, values, 0)  # Renderers dither by a level.
