"""Scores From Views on a folder of meshes, from image files to the finished mesh.

Run it from the repository's root, as `python -m benchmarks.views`.
"""

import argparse
import json
import statistics
import tempfile
from pathlib import Path

import numpy as np
from tools.drawings import STYLES, on_page

import unvoxel
from unvoxel.core.depth_buffer import depth_range
from unvoxel.core.grids import box_of
from unvoxel.core.progress import unwatched
from unvoxel.drawings.layout.sheet import ACROSS
from unvoxel.drawings.options import ViewOptions
from unvoxel.drawings.pipeline import page_reader
from unvoxel.drawings.reading.masks import resized
from unvoxel.pictures.picture import read_picture
from unvoxel_training.data.paper_shape import FINE, PaperShape
from unvoxel_training.data.poses import fit_to_cube
from unvoxel_training.data.rays import ray_hits
from unvoxel_training.data.sources import mesh_files, read_shape, spread
from unvoxel_training.drawings.trial import extruded
from unvoxel_training.evaluation.metrics import iou

AXES = {"side": 0, "front": 1, "top": 2}
PIXELS = 512  # Along the longer side of a figure that is only read.


def silhouette(
    vertices: np.ndarray, faces: np.ndarray, axis: int, size: int, with_edges: bool = False
) -> np.ndarray:
    """(size, size) bool, indexed by the two other axes, of a mesh whose unit is the pixel."""
    return np.isfinite(depth_range(vertices[:, [*ACROSS[axis], axis]], faces, size, with_edges)[0])


def voxels(vertices: np.ndarray, faces: np.ndarray) -> np.ndarray:
    """(FINE, FINE, FINE) bool: the cells whose centres a closed mesh holds."""
    rays, depths, _ = ray_hits(vertices, faces, FINE, FINE)
    flips = np.zeros((FINE**2, FINE + 1), bool)
    np.logical_xor.at(flips, (rays, np.rint(depths).astype(int).clip(0, FINE)), True)
    return np.logical_xor.accumulate(flips, 1)[:, :FINE].reshape((FINE,) * 3)


def as_drawn(path: Path) -> unvoxel.Pick:
    """The truth may face any way, and may be in several pieces, which a box around the page joins."""
    page = page_reader(ViewOptions(), unwatched)(read_picture(path))
    mark = unvoxel.Mark(box=(0, 0, *page.picture.size) if page.is_crowded else None)
    return unvoxel.Pick(mark, flip=False, turn=0)


def shape_scores(path: Path, views: list[str], model: str, folder: Path) -> dict[str, float]:
    """The true solid's silhouettes are saved as images, and the result is laid back over it."""
    random, shape = np.random.default_rng(list(path.name.encode())), PaperShape.from_mesh(*read_shape(path))
    drawn = {AXES[view]: shape.depths[AXES[view], 0] < FINE for view in views}
    box = np.array([[0, 0, 0], [FINE] * 3])
    for view, (axis, mask) in zip(views, drawn.items(), strict=True):
        STYLES["filled"](on_page(np.rot90(mask), random), random).save(folder / f"{view}.png")
        box[:, ACROSS[axis]] = np.transpose([(side.start, side.stop) for side in box_of(mask)])
    paths = {view: folder / f"{view}.png" for view in views}
    picks = {view: as_drawn(path) for view, path in paths.items()}
    mesh = unvoxel.from_views(**paths, picks=picks, views_model=model).mesh
    shown = sorted({each for axis in drawn for each in ACROSS[axis]})
    low, high = mesh.vertices.min(0), mesh.vertices.max(0)
    scale = np.ptp(box, axis=0)[shown].max() / (high - low)[shown].max()
    result = (mesh.vertices - (low + high) / 2) * scale + box.mean(0)
    overlaps = [iou(silhouette(result, mesh.faces, axis, FINE), mask) for axis, mask in drawn.items()]
    truth, hull = shape.solid(), extruded(drawn)
    return {
        "iou": iou(voxels(result, mesh.faces), truth),
        "iou_extruded": iou(hull, truth),
        "outline_iou": statistics.mean(overlaps),
        "outlines_over_95": 100 * float(np.mean(np.array(overlaps) >= 95)),
        "triangles": len(mesh.faces),
    }


def reading_scores(path: Path, folder: Path) -> dict[str, float]:
    """For each style, the IoU of the figure that is found with the one that was drawn. A refusal counts 0."""
    random, (vertices, faces) = np.random.default_rng(list(path.name.encode())), read_shape(path)
    mask = np.rot90(silhouette(fit_to_cube(vertices, PIXELS), faces, random.integers(2), PIXELS, True))
    page, scores = on_page(mask[box_of(mask)], random), dict.fromkeys(STYLES, 0.0)
    for name, style in STYLES.items():
        style(page, random).save(folder / "page.png", compress_level=1)
        try:
            figure = page_reader(ViewOptions(), unwatched)(read_picture(folder / "page.png")).marked(
                unvoxel.Mark()
            )
        except unvoxel.UnvoxelError:
            continue
        (top, left), (bottom, right) = np.rint(figure.window).astype(int).clip(0, page.shape)
        found = np.zeros_like(page)
        found[top:bottom, left:right] = resized(figure.mask, (bottom - top, right - left))
        scores[name] = iou(found, page)
    return scores


def score(arguments: argparse.Namespace) -> None:
    rows, refused = [], 0
    with tempfile.TemporaryDirectory() as temporary:
        for path in spread(mesh_files(arguments.folder), arguments.limit):
            try:
                if arguments.task == "shapes":
                    rows.append(shape_scores(path, arguments.views, arguments.model, Path(temporary)))
                else:
                    rows.append(reading_scores(path, Path(temporary)))
                print(path.name, {name: round(value, 1) for name, value in rows[-1].items()}, flush=True)
            except unvoxel.UnvoxelError as error:
                refused += 1
                print(path.name, error)
    for summary in (statistics.mean, statistics.median):
        print(
            summary.__name__,
            json.dumps({name: round(summary(row[name] for row in rows), 1) for name in rows[0]}),
        )
    print(f"{len(rows)} meshes scored, {refused} refused")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("task", choices=["shapes", "reading"])
    parser.add_argument("folder", type=Path, help="Of meshes")
    parser.add_argument("--views", nargs="+", choices=AXES, default=["front", "side"])
    parser.add_argument("--model", default="views")
    parser.add_argument("--limit", type=int, default=100)
    score(parser.parse_args())
