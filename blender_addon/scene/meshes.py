"""Builds a Blender mesh and its materials from the worker's arrays."""

import json

import bpy
import numpy as np

from ..process.runner import Reply
from .looks import GREY, PROPERTY_SOCKETS

COLOUR_ATTRIBUTE = "Color"
MATERIAL_KEY = "unvoxel"  # A custom property that lets later results reuse a material, whatever its name.


def build_mesh(name: str, reply: Reply) -> bpy.types.Mesh:
    mesh = bpy.data.meshes.new(name)
    refill_mesh(mesh, reply)
    return mesh


def refill_mesh(mesh: bpy.types.Mesh, reply: Reply) -> None:
    """New geometry in the same mesh. Materials that the artist put in place of ours stay in their slots."""
    materials = list(mesh.materials)
    mesh.clear_geometry()
    for stage in STAGES:
        stage(mesh, reply.arrays)
    add_materials(mesh, reply)
    _discard_baked(materials)


def _add_geometry(mesh: bpy.types.Mesh, arrays: dict[str, np.ndarray]) -> None:
    faces = arrays["faces"]  # (F, K), triangles or quads
    mesh.vertices.add(len(arrays["vertices"]))
    mesh.edges.add(len(arrays["edges"]))
    mesh.loops.add(faces.size)
    mesh.polygons.add(len(faces))
    mesh.attributes["position"].data.foreach_set("vector", arrays["vertices"].ravel())
    mesh.attributes[".edge_verts"].data.foreach_set("value", arrays["edges"].ravel())
    mesh.attributes[".corner_vert"].data.foreach_set("value", faces.ravel())
    mesh.attributes[".corner_edge"].data.foreach_set("value", arrays["corner_edges"].ravel())
    mesh.polygons.foreach_set("loop_start", np.arange(0, faces.size, faces.shape[1], dtype=np.int32))
    mesh.attributes.new("material_index", "INT", "FACE").data.foreach_set("value", arrays["face_materials"])
    mesh.update()


def _add_colours(mesh: bpy.types.Mesh, arrays: dict[str, np.ndarray]) -> None:
    if "png" in arrays:
        mesh.uv_layers.new(name="UVMap", do_init=False).uv.foreach_set("vector", arrays["uvs"].ravel())
    else:  # Never both: a game engine would multiply them.
        colours = mesh.color_attributes.new(COLOUR_ATTRIBUTE, "BYTE_COLOR", "CORNER")
        rgba = np.insert(arrays["colours"], 3, 255, axis=1) / np.float32(255)  # (F, 4)
        colours.data.foreach_set("color_srgb", rgba.repeat(arrays["faces"].shape[1], 0).ravel())
        mesh.color_attributes.active_color_name = mesh.color_attributes.default_color_name = COLOUR_ATTRIBUTE


def _add_normals(mesh: bpy.types.Mesh, arrays: dict[str, np.ndarray]) -> None:
    if "normals" in arrays:
        mesh.attributes.new("sharp_edge", "BOOLEAN", "EDGE").data.foreach_set("value", arrays["sharp"])
        mesh.normals_split_custom_set(arrays["normals"].reshape(-1, 3))


STAGES = (_add_geometry, _add_colours, _add_normals)


def add_materials(mesh: bpy.types.Mesh, reply: Reply) -> None:
    image = packed_image(mesh.name, reply.arrays["png"].tobytes(), "png") if "png" in reply.arrays else None
    while len(mesh.materials) > len(reply.values["materials"]):
        mesh.materials.pop()
    for slot, properties in enumerate(reply.values["materials"]):
        if slot == len(mesh.materials):
            mesh.materials.append(None)
        if not _is_own(mesh.materials[slot]):
            mesh.materials[slot] = _material(properties, image)


def _is_own(material: bpy.types.Material | None) -> bool:
    return material is not None and MATERIAL_KEY not in material


def add_weights(obj: bpy.types.Object, names: list[str], weights: np.ndarray) -> None:
    """`weights` is (V, G) uint8. Blender takes one weight a call, so they come in 255 steps."""
    for name, column in zip(names, weights.T, strict=True):
        group = obj.vertex_groups.new(name=name)
        for weight in np.unique(column[column > 0]):
            group.add(np.flatnonzero(column == weight).tolist(), weight / 255, "REPLACE")


def replace_mesh(obj: bpy.types.Object, mesh: bpy.types.Mesh) -> None:
    old, obj.data = obj.data, mesh
    _keep_own_materials(old, mesh)
    _discard_mesh(old)


def _keep_own_materials(old: bpy.types.Mesh, new: bpy.types.Mesh) -> None:
    """Materials that the artist put in place of ours stay in their slots."""
    for slot, material in enumerate(old.materials[: len(new.materials)]):
        if _is_own(material):
            new.materials[slot] = material


def _discard_mesh(mesh: bpy.types.Mesh) -> None:
    """Removes a replaced mesh with its baked material and image, unless something else uses them."""
    if mesh.users:
        return
    materials = list(mesh.materials)
    bpy.data.meshes.remove(mesh)
    _discard_baked(materials)


def _discard_baked(materials: list[bpy.types.Material | None]) -> None:
    images = set()
    for material in {each for each in materials if each and each.get(MATERIAL_KEY) == "baked"}:
        if not material.users:
            images |= {node.image for node in material.node_tree.nodes if node.type == "TEX_IMAGE"}
            bpy.data.materials.remove(material)
    for image in images:
        if image and not image.users:
            bpy.data.images.remove(image)


def colour_mode(obj: bpy.types.Object) -> str:
    """The Solid view's colour setting under which a mesh of ours shows its colours."""
    return "VERTEX" if obj.data.color_attributes else "TEXTURE"


def show_colours(obj: bpy.types.Object) -> None:
    """Solid view shows plain materials at first. Changes that, if no other object would lose its colour."""
    visible = [other for other in bpy.context.view_layer.objects if other.visible_get()]
    materials = [other.active_material for other in visible if other.active_material]
    if any(not np.allclose(material.diffuse_color[:3], GREY, atol=0.01) for material in materials):
        return
    painted = [other for other in visible if other.type == "MESH" and other != obj]
    unused = {"MATERIAL", "VERTEX", "TEXTURE"} - {
        colour_mode(other) for other in painted if other.active_material or other.data.color_attributes
    }
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            if area.type == "VIEW_3D" and area.spaces.active.shading.color_type in unused:
                area.spaces.active.shading.color_type = colour_mode(obj)


def packed_image(name: str, file: bytes, ending: str) -> bpy.types.Image:
    """Packed into the .blend file. The worker encoded it, as that would stall Blender."""
    image = bpy.data.images.new(name, 1, 1)
    image.pack(data=file, data_len=len(file))
    image.source = "FILE"
    image.filepath_raw = f"//{bpy.path.clean_name(image.name)}.{ending}"  # Exporters name it by this.
    return image


def _material(properties: dict[str, float], image: bpy.types.Image | None) -> bpy.types.Material:
    key = "baked" if image else json.dumps(properties, sort_keys=True)
    for material in () if image else bpy.data.materials:
        if material.get(MATERIAL_KEY) == key and not material.library:
            return material
    kinds = {"emission": " Glow", "metallic": " Metal", "transmission": " Glass"}
    kind = "".join(word for name, word in kinds.items() if properties[name])
    material = bpy.data.materials.new((image.name if image else "Unvoxel") + kind)
    material[MATERIAL_KEY] = key
    if bpy.app.version < (5, 0):
        material.use_nodes = True
    nodes, links = material.node_tree.nodes, material.node_tree.links
    shader = next(node for node in nodes if node.type == "BSDF_PRINCIPLED")  # Its name may be translated.
    if image:
        colour = nodes.new("ShaderNodeTexImage")
        colour.image = image
    else:
        colour = nodes.new("ShaderNodeVertexColor")
        colour.layer_name = COLOUR_ATTRIBUTE
    colour.location = (shader.location.x - 320, shader.location.y)
    links.new(colour.outputs["Color"], shader.inputs["Base Color"])
    if properties["emission"]:
        links.new(colour.outputs["Color"], shader.inputs["Emission Color"])
    for name, socket in PROPERTY_SOCKETS.items():
        shader.inputs[socket].default_value = properties[name]
    material.use_raytrace_refraction = properties["transmission"] > 0
    return material
