"""Writes binary glTF: a node for each part, a mesh for each model, and a primitive for each material."""

import io
import json
import struct
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any, BinaryIO

import numpy as np

from unvoxel.core.colour import to_linear
from unvoxel.core.mesh import Surface, with_normals
from unvoxel.core.palette import Material, Palette
from unvoxel.core.parts import Part, models_of, with_models
from unvoxel.core.seal import BLANK_SEAL
from unvoxel.formats.export_mesh import split
from unvoxel.formats.glb_nodes import Json, animation_of, scene_of

_FLOAT, _UNSIGNED_INT = 5126, 5125
_VERTEX_BUFFER, _INDEX_BUFFER = 34962, 34963
_LINEAR, _CLAMP = 9729, 33071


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
        """`values` are indices (N,), or floats (N, 2 or 3) for each vertex."""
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
    buffer, texture = _Buffer(), models_of(parts)[0].texture
    names = {id(part.model): part.name for part in reversed(parts)}
    meshes: list[Json] = []
    slots: dict[tuple[Material, tuple[float, ...]], int] = {}

    def add_mesh(model: Surface) -> Json:
        surface, placement = _near_its_node(model)
        surface, (looks, look_of_label) = with_normals(surface), _looks(surface.palette)
        look_of_face = look_of_label[surface.labels]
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
    materials = [_material(material, glow, textured=texture is not None) for material, glow in slots]
    document |= {"meshes": meshes, "materials": materials} | animation_of(parts, frame_rate, buffer.keys)
    if extensions := sorted({key for material in materials for key in material.get("extensions", ())}):
        document["extensionsUsed"] = extensions
    if texture is not None:
        document |= _texture(buffer, texture)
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


def _looks(palette: Palette) -> tuple[list[tuple[Material, tuple[float, ...]]], np.ndarray]:
    """The distinct (material, glow colour) pairs, and each label's (P,). Vertex colours cannot tint glow."""
    looks: dict[tuple[Material, tuple[float, ...]], int] = {(Material(), ()): 0}
    look_of_label = np.zeros(len(palette.colours), np.intp)
    for label, material in palette.materials.items():
        glow = tuple(to_linear(palette.colours[label]).tolist()) if material.emission else ()
        look_of_label[label] = looks.setdefault((material, glow), len(looks))
    return list(looks), look_of_label


def _primitive(buffer: _Buffer, surface: Surface, chosen: np.ndarray) -> dict[str, Any]:
    mesh = split(surface, chosen)
    low, high = mesh.vertices.min(0).tolist(), mesh.vertices.max(0).tolist()
    attributes = {"POSITION": buffer.accessor(mesh.vertices, min=low, max=high)}
    if mesh.normals is not None:
        attributes["NORMAL"] = buffer.accessor(mesh.normals)
    if mesh.uvs is not None:
        attributes["TEXCOORD_0"] = buffer.accessor(mesh.uvs * (1, -1) + (0, 1))
    if surface.texture is None:  # With both, viewers would multiply the colour by itself.
        attributes["COLOR_0"] = buffer.accessor(to_linear(surface.palette.colours)[mesh.labels])
    return {"attributes": attributes, "indices": buffer.accessor(mesh.faces.ravel())}


def _material(material: Material, glow: tuple[float, ...], textured: bool) -> dict[str, Any]:
    base: dict[str, Any] = {"metallicFactor": material.metallic, "roughnessFactor": material.roughness}
    if textured:
        base["baseColorTexture"] = {"index": 0}
    kinds = {
        "Glow": material.emission,
        "Glass": material.transmission,
        "Metal": material.metallic,
        "Paint": 1,
    }
    entry: dict[str, Any] = {"name": next(filter(kinds.get, kinds)), "pbrMetallicRoughness": base}
    extensions = {}
    if glow:
        entry["emissiveFactor"] = [channel * min(material.emission, 1) for channel in glow]
    if material.emission > 1:
        extensions["KHR_materials_emissive_strength"] = {"emissiveStrength": material.emission}
    if material.transmission:
        extensions["KHR_materials_transmission"] = {"transmissionFactor": material.transmission}
    if material.ior != Material.ior:
        extensions["KHR_materials_ior"] = {"ior": material.ior}
    return entry | {"extensions": extensions} if extensions else entry


def _texture(buffer: _Buffer, texture: np.ndarray) -> dict[str, Any]:
    from PIL import Image

    png = io.BytesIO()
    Image.fromarray(texture).save(png, "PNG")
    return {
        "images": [{"bufferView": buffer.view(png.getvalue()), "mimeType": "image/png"}],
        "samplers": [{"magFilter": _LINEAR, "wrapS": _CLAMP, "wrapT": _CLAMP}],
        "textures": [{"source": 0, "sampler": 0}],
    }
