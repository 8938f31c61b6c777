"""Reads the nodes and meshes of a glTF scene, at rest, with their base colours."""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from unvoxel.blocks.source import SourceMesh, whole_mesh
from unvoxel.core.errors import UnvoxelError
from unvoxel.core.limits import MAX_PARTS, MAX_TRIANGLES, check_count
from unvoxel.core.parts import Part
from unvoxel.core.transforms import affine
from unvoxel.formats.cursor import damaged
from unvoxel.formats.gltf_document import Document
from unvoxel.formats.gltf_materials import Materials, main_texture

_TRIANGLES, _STRIP, _FAN = 4, 5, 6
_AT_REST = "The result has neither the bones nor the animations. To keep them, upscale it in Blender."


def read_gltf(path: Path) -> list[Part[SourceMesh]]:
    """In the file's own axes."""
    try:
        with np.errstate(all="ignore"):  # Vertices at NaN are reported in words.
            return _read_scene(Document(path))
    except (LookupError, TypeError, ValueError, AttributeError, OverflowError, RecursionError) as error:
        raise damaged(f"it is cut short, or not valid glTF ({type(error).__name__}: {error})") from error


def _read_scene(document: Document) -> list[Part[SourceMesh]]:
    parts = _nodes(document)
    uses = [part.model for part in parts if part.model is not None]
    primitives = {
        index: [entry for entry in document.json["meshes"][index]["primitives"] if _has_faces(entry)]
        for index in uses
    }
    # Instances multiply a small file, so the whole is counted before any of it is built.
    check_count(sum(len(primitives[index]) for index in uses), MAX_PARTS, "objects")
    sizes = {index: sum(_size(document, entry) for entry in entries) for index, entries in primitives.items()}
    check_count(sum(sizes[index] for index in uses), MAX_TRIANGLES, "triangles", "Decimate it first.")

    slots: dict[tuple[int | None, bool], int] = {}

    def filled_in(mesh: SourceMesh, kind: int | None) -> Part[SourceMesh]:
        count = len(mesh.faces)
        arrays: dict[str, Any] = {
            "colours": np.ones((count, 3, 3), np.float32) if mesh.colours is None else mesh.colours,
            "uvs": np.zeros((count, 3, 2), np.float32) if mesh.uvs is None else mesh.uvs,
            "face_materials": np.full(count, slots.setdefault((kind, mesh.colours is not None), len(slots))),
        }
        return Part("", replace(mesh, **arrays))

    meshes = {
        index: whole_mesh([filled_in(*_primitive(document, entry)) for entry in entries])
        for index, entries in primitives.items()
        if entries
    }
    if not meshes:
        raise UnvoxelError("The mesh has no faces. Choose a model with a surface.")
    library, notes = Materials(document), [_AT_REST] * any(map(document.json.get, ("skins", "animations")))
    materials = tuple(library.read(kind, painted) for kind, painted in slots)
    whole: dict[int | None, SourceMesh] = {
        index: replace(mesh, materials=materials, notes=(*library.notes, *notes))
        for index, mesh in meshes.items()
    }
    return [part.holding(whole.get(part.model)) for part in parts]


def _nodes(document: Document) -> list[Part[int]]:
    """The scene's nodes, which hold the numbers of their meshes."""
    nodes, scenes = document.json.get("nodes", []), document.json.get("scenes")
    if scenes:
        roots = scenes[document.json.get("scene", 0)].get("nodes", [])
    else:
        roots = sorted(
            set(range(len(nodes))) - {child for node in nodes for child in node.get("children", ())}
        )
    stack: list[tuple[int, int | None]] = [(root, None) for root in reversed(roots)]
    parts: list[Part[int]] = []
    seen = set()
    while stack:
        index, parent = stack.pop()
        if index in seen:
            raise damaged("its scene uses a node twice")
        seen.add(index)
        node, place = nodes[index], len(parts)
        name, mesh = str(node.get("name", "")), node.get("mesh")
        stack += [(child, place) for child in reversed(node.get("children", ()))]
        instancing = node.get("extensions", {}).get("EXT_mesh_gpu_instancing", {}).get("attributes", {})
        columns = {key.lower(): document.accessor(at) for key, at in instancing.items() if key[0] != "_"}
        count = max(map(len, columns.values()), default=0)
        check_count(place + count, MAX_PARTS, "objects")
        parts.append(Part(name, None if count else mesh, _local_matrix(node), parent))
        for row in range(count):
            parts.append(
                Part(name, mesh, _local_matrix({key: each[row] for key, each in columns.items()}), place)
            )
    return parts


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
    mesh = SourceMesh(vertices, faces, bones=_bones(document, attributes, len(vertices)))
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


def _bones(document: Document, attributes: dict[str, int], count: int) -> np.ndarray:
    """(V,) the joint with the most weight."""
    if not {"JOINTS_0", "WEIGHTS_0"} <= attributes.keys():
        return np.full(count, -1)
    joints, weights = (document.accessor(attributes[name]) for name in ("JOINTS_0", "WEIGHTS_0"))
    return joints[np.arange(count), weights[:count].argmax(1)].astype(np.int64)
