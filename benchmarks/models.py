"""The inputs: the repository's examples, and scenes and meshes that are generated."""

from pathlib import Path

import numpy as np
from scipy import ndimage
from tools.build_extension import ROOT

from benchmarks.bench import Bench
from unvoxel.core.mesh import Surface
from unvoxel.core.palette import GREY_PALETTE
from unvoxel.field.lattice import Lattice
from unvoxel.formats.write import write_surface
from unvoxel_training.data.generated import generated_shape
from unvoxel_training.data.sources import mesh_files, spread

EXAMPLES = ROOT / "examples"
MUG = EXAMPLES / "mug.vox"  # 32 blocks long.
_EARTH_GRASS_SNOW = np.array([(120, 100, 80, 255), (90, 160, 70, 255), (230, 230, 235, 255)], np.uint8)


def scene(bench: Bench, side: int) -> Path:
    """A .npy file of a rough mountainside in three colours, with overhangs, that spans a cube."""
    path = bench.folder / f"scene-{side}.npy"
    if not path.exists():
        noise = ndimage.gaussian_filter(np.random.default_rng(0).standard_normal((side,) * 3, np.float32), 3)
        noise /= noise.std()
        x, y, z = np.meshgrid(*[np.linspace(0, 1, side, dtype=np.float32)] * 3, indexing="ij", sparse=True)
        ground = 0.55 + 0.45 * np.sin(5 * x) * np.cos(3 * y) + noise * min(3 / side, 0.1)
        colours = _EARTH_GRASS_SNOW[np.digitize(z + noise * 2 / side, [0.35, 0.7])]
        np.save(path, colours * (z < ground)[..., None])
    return path


def surface_of(path: Path) -> int:
    """The cells that hold the surface of a scene."""
    return len(Lattice.around(ndimage.binary_fill_holes(np.load(path)[..., 3]), "keep").mixed_cells)


def meshes(bench: Bench, count: int) -> list[Path]:
    """Files from the chosen folder, or of generated shapes."""
    if bench.meshes:
        return spread(mesh_files(bench.meshes), count)
    paths = [bench.folder / f"shape-{seed}.ply" for seed in range(count)]
    for seed, path in enumerate(paths):
        vertices, faces = generated_shape(np.random.default_rng(seed))
        labels = np.ones(len(faces), np.uint16)
        write_surface(path, Surface(vertices.astype(np.float32), faces, labels, GREY_PALETTE), np.eye(4))
    return paths
