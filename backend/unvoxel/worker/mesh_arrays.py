"""A surface in the layout of a Blender mesh, so that the add-on has only to copy it in."""

from dataclasses import asdict, replace
from typing import Any

import numpy as np

from unvoxel.core.images import png_of
from unvoxel.core.mesh import Surface
from unvoxel.core.palette import Material

_SAME_NORMAL = 1e-3


def mesh_arrays(surface: Surface) -> dict[str, Any]:
    """With its images."""
    return chain_arrays(surface) | image_arrays(surface)


def image_arrays(surface: Surface) -> dict[str, np.ndarray]:
    images = {} if surface.texture is None else {"png": surface.texture}
    images |= {f"png.{role}": image for role, image in surface.maps.items()}
    return {key: np.frombuffer(png_of(image), np.uint8) for key, image in images.items()}


def chain_arrays(surface: Surface) -> dict[str, Any]:
    """With its levels of detail, which are named lod1, lod2 and so on."""
    levels = {f"lod{number}": _arrays(level) for number, level in enumerate(surface.lods, 1)}
    return _arrays(surface) | with_members("lods", levels)


def with_members(listed_as: str, members: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """The members' arrays as "NAME.ARRAY", and a list of their other values."""
    reply: dict[str, Any] = {listed_as: []}
    for name, member in members.items():
        reply |= {f"{name}.{key}": each for key, each in member.items() if isinstance(each, np.ndarray)}
        reply[listed_as].append(
            {key: each for key, each in member.items() if not isinstance(each, np.ndarray)}
        )
    return reply


def _arrays(surface: Surface) -> dict[str, Any]:
    faces = np.ascontiguousarray(surface.faces, np.int32)  # (F, K)
    starts, ends = faces.ravel().astype(np.int64), np.roll(faces, -1, 1).ravel()  # (C,), each corner's edge
    keys = np.minimum(starts, ends) << 32 | np.maximum(starts, ends)
    keys, corner_edges = np.unique(keys, return_inverse=True)
    used, rows = np.unique(surface.labels, return_inverse=True)
    shown = [surface.palette.materials.get(int(label), Material()) for label in used]
    materials = list(dict.fromkeys(shown))
    arrays = {
        "vertices": surface.vertices.astype(np.float32),
        "faces": faces,
        "edges": np.column_stack([keys >> 32, keys & 0xFFFFFFFF]).astype(np.int32),
        "corner_edges": corner_edges.astype(np.int32),
        "colours": surface.palette.colours[surface.labels],
        "face_materials": np.array([materials.index(each) for each in shown], np.int32)[rows],
        "materials": [asdict(material) for material in materials],
    }
    if surface.normals is not None:
        arrays["normals"] = surface.normals
        arrays["sharp"] = _sharp_edges(surface.normals, corner_edges, starts < ends)
    if surface.limbs is not None:
        arrays["limbs"] = surface.limbs
    if surface.uvs is not None:
        arrays["uvs"] = surface.uvs
    return arrays


def quads(cubes: Surface) -> Surface:
    """A block mesh with whole sides, which are easier to edit than their two halves."""
    sides = cubes.faces.reshape(-1, 6)[:, [0, 1, 2, 5]]
    return replace(cubes, faces=sides, labels=cubes.labels[::2], normals=None)


def _sharp_edges(normals: np.ndarray, corner_edges: np.ndarray, rising: np.ndarray) -> np.ndarray:
    """(E,) bool: edges whose two faces disagree on a normal at either end.

    `rising` (C,) is whether a corner's edge runs to the higher vertex. On a closed mesh, one side's does.
    """
    both_ends = np.stack([normals, np.roll(normals, -1, 1)], 2).reshape(-1, 2, 3)  # (C, 2, 3)
    gaps = np.zeros((corner_edges.max() + 1, 2, 3), np.float32)
    gaps[corner_edges[rising]] = both_ends[rising]
    gaps[corner_edges[~rising]] -= both_ends[~rising, ::-1]
    return np.abs(gaps).max((1, 2)) > _SAME_NORMAL
