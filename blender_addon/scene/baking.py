"""Has Cycles evaluate a material's nodes on a mesh. It works on copies, in a scene that is then removed."""

import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import bpy
import numpy as np
from mathutils import Matrix

from .atlas import Atlas
from .layers import KEY, Layer, Layers, read_layers, triangles, write_attribute
from .looks import FAINTEST, MISSING_GREY, Look, as_bytes, missing
from .nodes import glow_inputs, shown_nodes
from .rewiring import DARK, Keep, Light, feed, opacity, own_copy, replace_shaders, surface_colour

_NAME = "Unvoxel Probe"
_NOT_COPIED = ("material_index", "custom_normal")


@dataclass(frozen=True)
class Shape:
    """What nodes can ask of a mesh. Blender frees an evaluated one before it can be baked."""

    layers: Layers
    rows: dict[str, np.ndarray]  # By domain, each triangle's elements.
    uv_map: str
    colours: str
    texture_space: tuple

    @classmethod
    def of(cls, mesh: bpy.types.Mesh) -> "Shape":
        _, corners, polygons = triangles(mesh)
        rendered = next((layer.name for layer in mesh.uv_layers if layer.active_render), "")
        space = mesh.texspace_location.copy(), mesh.texspace_size.copy()
        rows = {"CORNER": corners, "FACE": polygons}
        return cls(read_layers(mesh, []), rows, rendered, mesh.color_attributes.default_color_name, space)


def varies_by_object(look: Look) -> bool:
    """Whether two objects with one mesh may differ in colour."""
    return any(
        node.type in ("OBJECT_INFO", "NEW_GEOMETRY")
        or (node.type == "TEX_COORD" and node.object)
        or (node.type == "ATTRIBUTE" and node.attribute_type == "OBJECT")
        for node in shown_nodes(look.material)
    )


def _hindrance(material: bpy.types.Material) -> str:
    """The remedy, if it cannot be baked."""
    if "cycles" not in bpy.context.preferences.addons:
        return "Turn on Cycles under Preferences > Add-ons to get its colours."
    if any(node.type == "ATTRIBUTE" and node.attribute_type == "INSTANCER" for node in shown_nodes(material)):
        return "Realize the instances, and set its Attribute node to Geometry, to get its colours."
    return ""


def bake(
    look: Look, shape: Shape, chosen: np.ndarray, atlas: Atlas, owner: bpy.types.Object, matrix: np.ndarray
) -> tuple[Look, np.ndarray]:
    """A plain look and its texture (H, W, 4) uint8, for the `chosen` (F,) triangles laid out in `atlas`."""
    original: bpy.types.Material = look.material
    if remedy := _hindrance(original):
        note = f'Material "{original.name}" cannot be evaluated, so its viewport colour is used. {remedy}'
        return Look(np.array(original.diffuse_color[:3]), note=note), np.full((1, 1, 3), 255, np.uint8)
    with _temporary_data() as keep, _unsaved_paint(keep) as painted:
        probe = keep(bpy.data.objects.new(_NAME, keep(_mesh(shape, chosen, atlas))))
        probe.matrix_world, probe.color, probe.pass_index = Matrix(matrix), owner.color, owner.pass_index
        for name, value in owner.items():
            if isinstance(value, int | float) or hasattr(value, "to_list"):
                probe[name] = value
        material = keep(own_copy(original, keep))
        probe.data.materials.append(material)
        note = _prepare_images(material, painted, keep)
        colour, solid, glow = _passes(probe, atlas, keep)
    texture = as_bytes(np.dstack([colour / solid.clip(1e-3, 1), solid[..., 0]]), is_linear=True)
    baked = Look(
        cutoff=FAINTEST, is_drawn=atlas.is_drawn, properties=look.properties | {"emission": 0}, note=note
    )
    if glow is None or not glow.any():
        return baked, texture
    strength = round(max(float(glow.max()), look.properties.get("emission", 1)), 4)
    properties = look.properties | {"emission": strength}
    return replace(baked, glow=as_bytes(glow / strength, is_linear=True), properties=properties), texture


@contextlib.contextmanager
def _temporary_data() -> Iterator[Keep]:
    """No handler hears of it, or Live and other add-ons would take the bake for an edit."""
    made: list[bpy.types.ID] = []
    lists = (bpy.app.handlers.depsgraph_update_pre, bpy.app.handlers.depsgraph_update_post)
    handlers = [each[:] for each in lists]

    def keep(data: bpy.types.ID) -> bpy.types.ID:
        made.append(data)
        return data

    try:
        for each in lists:
            each.clear()
        yield keep
    finally:
        for each, before in zip(lists, handlers, strict=True):
            each.extend(before)
        bpy.data.batch_remove(made)


def _mesh(shape: Shape, chosen: np.ndarray, atlas: Atlas) -> bpy.types.Mesh:
    mesh, count = bpy.data.meshes.new(_NAME), len(atlas.sizes)
    mesh.vertices.add(len(shape.layers["position"].values))
    mesh.loops.add(3 * count)
    mesh.polygons.add(count)
    mesh.polygons.foreach_set("loop_start", np.arange(0, 3 * count, 3, dtype=np.int32))
    rows = {domain: each[chosen].ravel() for domain, each in shape.rows.items()} | {"POINT": slice(None)}
    for name, layer in shape.layers.items():
        if layer.domain in rows and layer.kind not in (KEY, "STRING") and name not in _NOT_COPIED:
            write_attribute(mesh, name, replace(layer, values=layer.values[rows[layer.domain]]))
    write_attribute(mesh, _NAME, Layer("FLOAT2", "CORNER", atlas.uvs))
    mesh.update(calc_edges=True)
    mesh.uv_layers.active = mesh.uv_layers[_NAME]
    mesh.uv_layers[shape.uv_map or _NAME].active_render = True
    mesh.color_attributes.default_color_name = shape.colours
    mesh.use_auto_texspace = False
    mesh.texspace_location, mesh.texspace_size = shape.texture_space
    return mesh


def _prepare_images(material: bpy.types.Material, painted: dict, keep: Keep) -> str:
    """Pixels do not blend, and missing images are grey, as in plain looks. Returns a note."""
    note = ""
    for node in shown_nodes(material):
        if node.type == "TEX_IMAGE":
            node.interpolation = "Closest"
            if not node.image or 0 in node.image.size:
                note = missing(node.image)
                node.image = keep(bpy.data.images.new(_NAME, 1, 1, float_buffer=True))
                node.image.pixels = (*[MISSING_GREY] * 3, 1)
            node.image = painted.get(node.image, node.image)
    return note


@contextlib.contextmanager
def _unsaved_paint(keep: Keep) -> Iterator[dict[bpy.types.Image, bpy.types.Image]]:
    """Copies of painted images. Cycles reads their files, and without a window it drops the paint."""
    copies = {}
    for image in [image for image in bpy.data.images if image.is_dirty and image.source == "FILE"]:
        copy = copies[image] = keep(
            bpy.data.images.new(_NAME, *image.size, alpha=True, float_buffer=image.is_float)
        )
        if not image.is_float:  # Floats are linear already.
            copy.colorspace_settings.name = image.colorspace_settings.name
        _copy_pixels(image, copy)
    try:
        yield copies
    finally:
        for image, copy in copies.items():
            if not image.is_dirty:
                image.scale(*copy.size)
                _copy_pixels(copy, image)


def _copy_pixels(image: bpy.types.Image, onto: bpy.types.Image) -> None:
    pixels = np.empty(len(image.pixels), np.float32)
    image.pixels.foreach_get(pixels)
    onto.pixels.foreach_set(pixels)


def _passes(
    probe: bpy.types.Object, atlas: Atlas, keep: Keep
) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
    """Colour times opacity, opacity, and glow: (H, W, 3) each, linear, top row first.

    Each shader gives way to an Emission of the wanted value, which Blender mixes as it would the shaders.
    """
    material = probe.data.materials[0]
    lamps = replace_shaders(material)
    scene = keep(bpy.data.scenes.new(_NAME))
    scene.collection.objects.link(probe)
    scene.render.engine, scene.frame_current = "CYCLES", bpy.context.scene.frame_current
    scene.cycles.samples, scene.cycles.use_denoising = 1, False
    target = material.node_tree.nodes.active = material.node_tree.nodes.new("ShaderNodeTexImage")
    target.image = keep(bpy.data.images.new(_NAME, *atlas.size, float_buffer=True, is_data=True))

    def baked(light_of: Callable[[bpy.types.Node], Light]) -> np.ndarray:
        for shader, lamp in lamps.items():
            for value, socket in zip(light_of(shader), lamp.inputs, strict=False):
                feed(socket, value)
        selection = {"object": probe, "active_object": probe, "selected_objects": [probe]}
        with bpy.context.temp_override(scene=scene, view_layer=scene.view_layers[0], **selection):
            bpy.ops.object.bake(type="EMIT", margin=0, use_clear=False)
        pixels = np.empty((*atlas.size[::-1], 4), np.float32)
        target.image.pixels.foreach_get(pixels.ravel())
        return np.nan_to_num(atlas.completed(pixels)[::-1, :, :3], posinf=0)

    colour = baked(surface_colour)
    is_solid = all(opacity(shader) == 1 for shader in lamps)
    solid = np.ones_like(colour) if is_solid else baked(lambda shader: ((1, 1, 1, 1), opacity(shader)))
    glow = baked(lambda shader: glow_inputs(shader) or DARK) if any(map(glow_inputs, lamps)) else None
    return colour, solid, glow
