"""Writes binary glTF: a node for each part, a mesh for each model, and a primitive for each material."""

import json
import struct
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, BinaryIO

import numpy as np

from unvoxel.core.colour import to_linear
from unvoxel.core.mesh import Surface, with_normals
from unvoxel.core.parts import Part, models_of, with_models
from unvoxel.core.seal import BLANK_SEAL
from unvoxel.formats.export_mesh import split
from unvoxel.formats.glb_materials import Look, looks_of, materials_of
from unvoxel.formats.glb_nodes import Json, animation_of, scene_of

_FLOAT, _UNSIGNED_INT = 5126, 5125
_VERTEX_BUFFER, _INDEX_BUFFER = 34962, 34963


@dataclass
class _Buffer:
    """The binary chunk and the tables that describe it."""

    data: bytearray = field(default_factory=bytearray)
    views: list[dict[str, Any]] = field(default_factory=list)
    accessors: list[dict[str, Any]] = field(default_factory=list)

    def view(self, data: bytes, **more: int) -> int:
        self.views.append({"buffer": 0, "byteOffset": len(self.data), "byteLength": len(data), **more})
        self.data += data + bytes(-len(data) % 4)
        return len(self.views) - 1

    def accessor(self, values: np.ndarray, **more: list[float]) -> int:
        """`values` are indices (N,), or floats (N, 2 to 4) for each vertex."""
        if values.ndim == 1:
            view = self.view(values.astype("<u4").tobytes(), target=_INDEX_BUFFER)
            kind = {"componentType": _UNSIGNED_INT, "type": "SCALAR"}
        else:
            view = self.view(values.astype("<f4").tobytes(), target=_VERTEX_BUFFER)
            kind = {"componentType": _FLOAT, "type": f"VEC{values.shape[1]}".replace("VEC1", "SCALAR")}
        self.accessors.append({"bufferView": view, "count": len(values), **kind, **more})
        return len(self.accessors) - 1

    def keys(self, values: np.ndarray, **more: list[float]) -> int:
        """`values` are an animation's floats (N, 1, 3 or 4), whose view must have no target."""
        index = self.accessor(values, **more)
        del self.views[-1]["target"]
        return index


def write_glb(file: BinaryIO, parts: Sequence[Part[Surface]], frame_rate: float) -> None:
    """The surfaces have no texture, or all the same one."""
    buffer = _Buffer()
    names = {id(part.model): part.name for part in reversed(parts)}
    meshes: list[Json] = []
    slots: dict[Look, int] = {}

    def add_mesh(model: Surface) -> Json:
        surface, placement = _near_its_node(model)
        surface, (looks, look_of_face) = with_normals(surface), looks_of(surface)
        primitives = [
            _primitive(buffer, surface, look_of_face == look)
            | {"material": slots.setdefault(looks[look], len(slots))}
            for look in np.flatnonzero(np.bincount(look_of_face))
        ]
        meshes.append({"name": names[id(model)], "primitives": primitives})
        return {"mesh": len(meshes) - 1, **placement}

    document = {
        "asset": {"version": "2.0", "generator": BLANK_SEAL},
        **scene_of(with_models(parts, add_mesh)),
    }
    document |= {"meshes": meshes} | materials_of(list(slots), models_of(parts)[0], buffer.view)
    document |= animation_of(parts, frame_rate, buffer.keys)
    _write_chunks(file, document, buffer)


def _write_chunks(file: BinaryIO, document: Json, buffer: _Buffer) -> None:
    document |= {
        "accessors": buffer.accessors,
        "bufferViews": buffer.views,
        "buffers": [{"byteLength": len(buffer.data)}],
    }
    text = json.dumps(document, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 4)
    file.write(struct.pack("<4sII", b"glTF", 2, 28 + len(text) + len(buffer.data)))
    file.write(struct.pack("<I4s", len(text), b"JSON") + text + struct.pack("<I4s", len(buffer.data), b"BIN"))
    file.write(buffer.data)


def _near_its_node(surface: Surface) -> tuple[Surface, dict[str, Any]]:
    """Vertices have only single precision, so the node holds the place of a surface that lies far out."""
    if surface.vertices.dtype == np.float32:
        return surface, {}
    origin = surface.vertices.min(0)
    vertices = (surface.vertices - origin).astype(np.float32)
    return replace(surface, vertices=vertices), {"translation": origin.tolist()}


def _primitive(buffer: _Buffer, surface: Surface, chosen: np.ndarray) -> dict[str, Any]:
    mesh = split(surface, chosen)
    low, high = mesh.vertices.min(0).tolist(), mesh.vertices.max(0).tolist()
    attributes = {"POSITION": buffer.accessor(mesh.vertices, min=low, max=high)}
    if mesh.normals is not None:
        attributes["NORMAL"] = buffer.accessor(mesh.normals)
    if mesh.uvs is not None:
        attributes["TEXCOORD_0"] = buffer.accessor(mesh.uvs * (1, -1) + (0, 1))
    if mesh.tangents is not None:
        attributes["TANGENT"] = buffer.accessor(mesh.tangents)
    if surface.texture is None:  # With both, viewers would multiply the colour by itself.
        attributes["COLOR_0"] = buffer.accessor(to_linear(surface.palette.colours)[mesh.labels])
    return {"attributes": attributes, "indices": buffer.accessor(mesh.faces.ravel())}
