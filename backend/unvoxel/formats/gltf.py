"""Reads the meshes of a glTF scene, at rest, with their base colours."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from unvoxel.blocks.source import SourceMesh
from unvoxel.core.errors import UnvoxelError
from unvoxel.core.limits import MAX_PARTS, MAX_TRIANGLES, check_count
from unvoxel.core.transforms import affine, transformed
from unvoxel.formats.cursor import damaged
from unvoxel.formats.gltf_document import Document
from unvoxel.formats.gltf_materials import Materials, main_texture

_TRIANGLES, _STRIP, _FAN = 4, 5, 6


def read_gltf(path: Path) -> SourceMesh:
    """In the file's own axes."""
    try:
        with np.errstate(all="ignore"):  # Vertices at NaN are reported in words.
            return _read_scene(Document(path))
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError) as error:
        raise damaged(f"it is cut short, or not valid glTF ({type(error).__name__}: {error})") from error


def _read_scene(document: Document) -> SourceMesh:
    placements = list(_placements(document))
    primitives = {
        index: [entry for entry in document.json["meshes"][index]["primitives"] if _has_faces(entry)]
        for index in {index for index, _ in placements}
    }
    # Instances multiply a small file, so the whole is counted before any of it is built.
    check_count(sum(len(primitives[index]) for index, _ in placements), MAX_PARTS, "objects")
    sizes = {index: sum(_size(document, entry) for entry in entries) for index, entries in primitives.items()}
    check_count(
        sum(sizes[index] for index, _ in placements), MAX_TRIANGLES, "triangles", "Decimate it first."
    )

    meshes = {
        index: [_primitive(document, entry) for entry in entries] for index, entries in primitives.items()
    }
    parts = [(part, kind, matrix) for index, matrix in placements for part, kind in meshes[index]]
    if not parts:
        raise UnvoxelError("The mesh has no faces. Choose a model with a surface.")
    starts = np.cumsum([0] + [len(part.vertices) for part, _, _ in parts])
    vertices, faces, colours, uvs, face_materials = [], [], [], [], []
    slots: dict[tuple[int | None, bool], int] = {}
    for (part, kind, matrix), start in zip(parts, starts, strict=False):
        order = slice(None, None, -1 if np.linalg.det(matrix) < 0 else 1)
        count = len(part.faces)
        vertices.append(transformed(part.vertices, matrix))
        faces.append(part.faces[:, order] + start)
        colours.append(np.ones((count, 3, 3), np.float32) if part.colours is None else part.colours[:, order])
        uvs.append(np.zeros((count, 3, 2), np.float32) if part.uvs is None else part.uvs[:, order])
        face_materials.append(np.full(count, slots.setdefault((kind, part.colours is not None), len(slots))))

    library = Materials(document)
    materials = tuple(library.read(kind, painted) for kind, painted in slots)
    return SourceMesh(
        np.concatenate(vertices),
        np.concatenate(faces),
        np.concatenate(colours),
        np.concatenate(uvs),
        np.concatenate(face_materials),
        materials,
        notes=tuple(library.notes),
    )


def _placements(document: Document) -> Iterator[tuple[int, np.ndarray]]:
    """Each use of a mesh: its index, and its (4, 4) place in the scene."""
    nodes, scenes = document.json.get("nodes", []), document.json.get("scenes")
    if scenes:
        roots = scenes[document.json.get("scene", 0)].get("nodes", [])
    else:
        roots = sorted(
            set(range(len(nodes))) - {child for node in nodes for child in node.get("children", ())}
        )
    stack = [(root, np.eye(4)) for root in reversed(roots)]
    seen, uses = set(), 0
    while stack:
        index, parent = stack.pop()
        if index in seen:
            raise damaged("its scene uses a node twice")
        seen.add(index)
        node = nodes[index]
        matrix = parent @ _local_matrix(node)
        stack += [(child, matrix) for child in reversed(node.get("children", ()))]
        if "mesh" not in node:
            continue
        instancing = node.get("extensions", {}).get("EXT_mesh_gpu_instancing", {}).get("attributes", {})
        columns = {key.lower(): document.accessor(at) for key, at in instancing.items() if key[0] != "_"}
        count = max(map(len, columns.values()), default=1)
        uses += count
        check_count(uses, MAX_PARTS, "objects")
        for row in range(count):
            yield node["mesh"], matrix @ _local_matrix({key: values[row] for key, values in columns.items()})


def _local_matrix(node: dict[str, Any]) -> np.ndarray:
    if "matrix" in node:
        return np.array(node["matrix"], float).reshape(4, 4).T
    quaternion = np.array(node.get("rotation", (0, 0, 0, 1)), float)
    x, y, z, w = quaternion / np.linalg.norm(quaternion)
    cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
    rotation = np.eye(3) + 2 * w * cross + 2 * cross @ cross
    return affine(rotation * np.array(node.get("scale", 1), float), node.get("translation", (0, 0, 0)))


def _has_faces(primitive: dict[str, Any]) -> bool:
    return primitive.get("mode", _TRIANGLES) >= _TRIANGLES and "POSITION" in primitive["attributes"]


def _size(document: Document, primitive: dict[str, Any]) -> int:
    """About how many triangles it costs."""
    positions = primitive["attributes"]["POSITION"]
    corners, vertices = (
        document.json["accessors"][at]["count"] for at in (primitive.get("indices", positions), positions)
    )
    return max(corners // 3 if primitive.get("mode", _TRIANGLES) == _TRIANGLES else corners, vertices // 3)


def _primitive(document: Document, primitive: dict[str, Any]) -> tuple[SourceMesh, int | None]:
    """Its triangles, and the index of its material."""
    attributes, kind, mode = (
        primitive["attributes"],
        primitive.get("material"),
        primitive.get("mode", _TRIANGLES),
    )
    vertices = document.accessor(attributes["POSITION"])
    order = (
        document.accessor(primitive["indices"])[:, 0] if "indices" in primitive else np.arange(len(vertices))
    )
    order = order.astype(np.int64)
    if mode == _TRIANGLES:
        faces = order.reshape(-1, 3)
    else:
        faces = np.column_stack([order[:-2], order[1:-1], order[2:]])
        if mode == _FAN:
            faces[:, 0] = order[0]
        elif mode == _STRIP:
            faces[1::2] = faces[1::2, ::-1]
    mesh = SourceMesh(vertices, faces)
    if "COLOR_0" in attributes:
        colours = document.accessor(attributes["COLOR_0"])[:, [0, 1, 2]]
        mesh = replace(mesh, colours=colours.astype(np.float32)[faces])
    link = main_texture(document, kind)
    shift = link.get("extensions", {}).get("KHR_texture_transform", {})
    layer = f"TEXCOORD_{shift.get('texCoord', link.get('texCoord', 0))}"
    if layer in attributes:
        cos, sin = np.cos(shift.get("rotation", 0)), np.sin(shift.get("rotation", 0))
        uvs = (document.accessor(attributes[layer]) * shift.get("scale", 1)) @ [[cos, -sin], [sin, cos]]
        mesh = replace(
            mesh, uvs=((uvs + shift.get("offset", 0)) * (1, -1) + (0, 1)).astype(np.float32)[faces]
        )
    return mesh, kind
