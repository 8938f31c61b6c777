"""Reads and writes what a mesh holds for each of its elements: attributes, vertex groups and shape keys."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import bpy
import numpy as np

GROUP, KEY = "group:", "key:"  # Before a layer's name, as a group, a key and an attribute may share one.
BASIS = ":basis"  # The layer of a first shape key that has been moved off the vertices.
# Selection and hiding, Blender's own bookkeeping, and ours.
_PASSING = re.compile(r"\.(select|hide|uv_select|vs\.|es\.|pn\.|unvoxel|edge_verts|corner_edge)")
_IMPLIED = ("sharp_edge", "sharp_face", "uv_seam")  # Blender adds and drops these while they are all false.
_DTYPES = {"FLOAT": np.float32, "INT": np.int32, "BOOLEAN": bool}


@dataclass(frozen=True)
class Layer:
    kind: str  # An attribute's data_type, or GROUP or KEY.
    domain: str
    values: np.ndarray  # (N, width). A key's are shifts from the basis.


Layers = dict[str, Layer]


def get(items: bpy.types.bpy_prop_collection, name: str, dtype: type, width: int = 1) -> np.ndarray:
    """(N,) or (N, width): one property of every item."""
    values: np.ndarray = np.empty(len(items) * width, dtype)
    items.foreach_get(name, values)
    return values.reshape(-1, width) if width > 1 else values


def integers(mesh: bpy.types.Mesh, name: str, count: int) -> np.ndarray:
    """(count,) int32: an attribute, which reads far faster so than as a property of each item."""
    attribute = mesh.attributes.get(name)
    return get(attribute.data, "value", np.int32) if attribute else np.zeros(count, np.int32)


def positions(mesh: bpy.types.Mesh, name: str = "position") -> np.ndarray:
    """(V, 3) float32, or (0, 3) if there is no such attribute."""
    attribute = mesh.attributes.get(name)
    return get(attribute.data, "vector", np.float32, 3) if attribute else np.empty((0, 3), np.float32)


def triangles(mesh: bpy.types.Mesh) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each triangle's vertices (T, 3), corners (T, 3) and face (T,)."""
    corners = get(mesh.loop_triangles, "loops", np.int32, 3)
    faces = get(mesh.loop_triangle_polygons, "value", np.int32)
    return integers(mesh, ".corner_vert", len(mesh.loops))[corners], corners, faces


def read_groups(mesh: bpy.types.Mesh, names: list[str]) -> Layers:
    table = np.zeros((len(names), len(mesh.vertices), 1), np.float32)
    for vertex in mesh.vertices if names else ():  # Blender has no bulk access to weights.
        for member in vertex.groups:
            if member.group < len(names):
                table[member.group, vertex.index] = member.weight
    return {GROUP + name: Layer(GROUP, "POINT", weights) for name, weights in zip(names, table, strict=True)}


def read_layers(mesh: bpy.types.Mesh, groups: list[str]) -> Layers:
    """All of them. Only an object can tell the names of its mesh's vertex groups."""
    slots = integers(mesh, "material_index", len(mesh.polygons))
    layers = {"material_index": Layer("INT", "FACE", slots[:, None])}
    for attribute in mesh.attributes:
        name = attribute.name
        if len(attribute.data) and name not in layers and not _PASSING.match(name):
            values = _read_attribute(attribute)
            if not (name.startswith(".") or name in _IMPLIED) or values.any():
                layers[name] = Layer(attribute.data_type, attribute.domain, values)
    return layers | _read_keys(mesh) | read_groups(mesh, groups)


def _read_keys(mesh: bpy.types.Mesh) -> Layers:
    if not mesh.shape_keys:
        return {}
    first, *others = mesh.shape_keys.key_blocks
    basis = get(first.data, "co", np.float32, 3)
    layers = {
        KEY + key.name: Layer(KEY, "POINT", get(key.data, "co", np.float32, 3) - basis) for key in others
    }
    is_moved = abs(basis - positions(mesh)).max(initial=0) > 1e-5 * abs(basis).max(initial=0)
    return layers | ({BASIS: Layer(KEY, "NONE", basis)} if is_moved else {})


def write_layers(obj: bpy.types.Object, layers: Mapping[str, Layer]) -> None:
    """Onto a mesh without weights. A group or key that exists keeps its settings, drivers and animation."""
    mesh = obj.data
    for name, layer in layers.items():
        if layer.kind == GROUP:
            name = name.removeprefix(GROUP)
            _write_group(obj.vertex_groups.get(name) or obj.vertex_groups.new(name=name), layer.values[:, 0])
        elif layer.kind == KEY:
            name = name.removeprefix(KEY)
            if not mesh.shape_keys:
                obj.shape_key_add(name="Basis")
            key = mesh.shape_keys.key_blocks.get(name) or obj.shape_key_add(name=name, from_mix=False)
            key.data.foreach_set("co", (positions(mesh) + layer.values).astype(np.float32).ravel())
        else:
            write_attribute(mesh, name, layer)
    mesh.update()


def write_attribute(mesh: bpy.types.Mesh, name: str, layer: Layer) -> None:
    attribute = mesh.attributes.get(name)
    if attribute and (attribute.data_type, attribute.domain) != (layer.kind, layer.domain):
        mesh.attributes.remove(attribute)
    attribute = mesh.attributes.get(name) or mesh.attributes.new(name, layer.kind, layer.domain)
    field = _field(attribute)
    attribute.data.foreach_set(field.identifier, layer.values.astype(_DTYPES[field.type]).ravel())


def _field(attribute: bpy.types.Attribute) -> bpy.types.Property:
    fields = attribute.data[0].bl_rna.properties
    colour = "color_srgb" if attribute.data_type == "BYTE_COLOR" else "color"
    return next(fields[name] for name in ("value", "vector", colour) if name in fields)


def _read_attribute(attribute: bpy.types.Attribute) -> np.ndarray:
    field = _field(attribute)
    if field.type not in _DTYPES:
        return np.array([[item.value] for item in attribute.data])
    width = max(field.array_length, 1)
    return get(attribute.data, field.identifier, _DTYPES[field.type], width).reshape(-1, width)


def _write_group(group: bpy.types.VertexGroup, weights: np.ndarray) -> None:
    """Blender takes one weight a call, so vertices of equal weight go together."""
    weights = weights.round(4)
    members = np.flatnonzero(weights > 0)
    members = members[weights[members].argsort()]
    values, starts = np.unique(weights[members], return_index=True)
    for value, alike in zip(values.tolist(), np.split(members, starts[1:]), strict=False):
        group.add(alike.tolist(), value, "REPLACE")
