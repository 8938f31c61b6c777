"""Reads the meshes of a glTF scene, at rest, with their base colours."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from unvoxel.blocks.source import SourceMaterial, SourceMesh
from unvoxel.core.errors import UnvoxelError
from unvoxel.core.limits import MAX_PARTS, MAX_TRIANGLES, check_count
from unvoxel.core.palette import Material
from unvoxel.core.transforms import affine, transformed
from unvoxel.formats.cursor import damaged
from unvoxel.formats.gltf_document import Document
from unvoxel.formats.linked_files import PLAIN_GREY, read_texture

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

    notes: list[str] = []
    textures: dict[int, np.ndarray | None] = {}
    materials = tuple(_material(document, kind, painted, textures, notes) for kind, painted in slots)
    return SourceMesh(
        np.concatenate(vertices),
        np.concatenate(faces),
        np.concatenate(colours),
        np.concatenate(uvs),
        np.concatenate(face_materials),
        materials,
        notes=tuple(notes),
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
    link = _base_colour(document, kind).get("baseColorTexture", {})
    shift = link.get("extensions", {}).get("KHR_texture_transform", {})
    layer = f"TEXCOORD_{shift.get('texCoord', link.get('texCoord', 0))}"
    if layer in attributes:
        cos, sin = np.cos(shift.get("rotation", 0)), np.sin(shift.get("rotation", 0))
        uvs = (document.accessor(attributes[layer]) * shift.get("scale", 1)) @ [[cos, -sin], [sin, cos]]
        mesh = replace(
            mesh, uvs=((uvs + shift.get("offset", 0)) * (1, -1) + (0, 1)).astype(np.float32)[faces]
        )
    return mesh, kind


def _base_colour(document: Document, kind: int | None) -> dict[str, Any]:
    return {} if kind is None else document.json["materials"][kind].get("pbrMetallicRoughness", {})


def _material(
    document: Document,
    kind: int | None,
    painted: bool,
    textures: dict[int, np.ndarray | None],
    notes: list[str],
) -> SourceMaterial:
    """`painted` says that the faces have vertex colours. `textures` keeps those already decoded."""
    blank = SourceMaterial() if painted else PLAIN_GREY
    if kind is None:
        return blank
    entry, base = document.json["materials"][kind], _base_colour(document, kind)
    red, green, blue = map(float, base.get("baseColorFactor", (1, 1, 1))[:3])
    glow = np.array(entry.get("emissiveFactor", (0, 0, 0)), float)
    if max(red, green, blue) == 0 < glow.max():  # A pure light shows no colour but its glow.
        red, green, blue = (glow / glow.max()).tolist()
    texture = None
    if "baseColorTexture" in base:
        index = base["baseColorTexture"]["index"]
        if index not in textures:
            textures[index] = _texture(document, index, notes)
        texture = textures[index]
        if texture is None:
            red, green, blue = blank.colour
        elif entry.get("alphaMode", "OPAQUE") == "OPAQUE":
            texture = texture[..., :3]
    return SourceMaterial((red, green, blue), texture, _properties(entry, base))


def _properties(entry: dict[str, Any], base: dict[str, Any]) -> Material:
    def extension(name: str, key: str, default: float) -> float:
        return entry.get("extensions", {}).get(f"KHR_materials_{name}", {}).get(key, default)

    # A factor that scales a texture says little by itself, and exporters omit the ones they never set.
    factors = {} if "metallicRoughnessTexture" in base else base
    glow = 0 if "emissiveTexture" in entry else max(entry.get("emissiveFactor", [0]))
    values = [
        factors.get("metallicFactor", float("roughnessFactor" in factors)),
        factors.get("roughnessFactor", Material.roughness),
        glow * extension("emissive_strength", "emissiveStrength", 1),
        extension("transmission", "transmissionFactor", 0),
        extension("ior", "ior", Material.ior),
    ]
    return Material(*np.asarray_chkfinite(values, float).tolist())


def _texture(document: Document, index: int, notes: list[str]) -> np.ndarray | None:
    texture = document.json["textures"][index]
    source = texture.get("source", texture.get("extensions", {}).get("EXT_texture_webp", {}).get("source"))
    image = {} if source is None else document.json["images"][source]
    uri = image.get("uri", "")
    name = uri if uri and not uri.startswith("data:") else image.get("name", f"number {index + 1}")
    if "bufferView" in image:
        return read_texture(bytes(document.view(image["bufferView"])), name, notes)
    return read_texture(document.linked(uri) if uri else None, name, notes)
