"""Builds a Blender mesh from the worker's arrays, and shows its colours."""

import bmesh
import bpy
import numpy as np

from ..process.runner import Reply
from .bakes import BAKE_UVS, COLOUR_ATTRIBUTE
from .looks import GREY


def fill(mesh: bpy.types.Mesh, reply: Reply) -> None:
    """New geometry in the same mesh. Its shape keys stay, at the new size, but its vertex groups go."""
    if mesh.shape_keys:
        resize_shape_keys(mesh, len(reply.arrays["vertices"]))
    mesh.clear_geometry()
    for stage in STAGES:
        stage(mesh, reply.arrays)


def resize_shape_keys(mesh: bpy.types.Mesh, count: int) -> None:
    """Only a BMesh can do that. The mesh is left with as many loose vertices."""
    loose = bmesh.new()
    for _ in range(count):
        loose.verts.new()
    loose.to_mesh(mesh)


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
        mesh.uv_layers.new(name=BAKE_UVS, do_init=False).uv.foreach_set("vector", arrays["uvs"].ravel())
    else:  # Never both: a game engine would multiply them.
        colours = mesh.color_attributes.new(COLOUR_ATTRIBUTE, "BYTE_COLOR", "CORNER")
        rgba = np.insert(arrays["colours"], 3, 255, axis=1) / np.float32(255)  # (F, 4)
        colours.data.foreach_set("color_srgb", rgba.repeat(arrays["faces"].shape[1], 0).ravel())
        mesh.color_attributes.active_color_name = mesh.color_attributes.default_color_name = COLOUR_ATTRIBUTE


def _add_normals(mesh: bpy.types.Mesh, arrays: dict[str, np.ndarray]) -> None:
    if "normals" in arrays:
        mesh.attributes.new("sharp_edge", "BOOLEAN", "EDGE").data.foreach_set("value", arrays["sharp"])
        mesh.normals_split_custom_set(arrays["normals"].reshape(-1, 3))
    elif arrays["faces"].shape[1] == 4:  # The sides of blocks.
        mesh.shade_flat()


STAGES = (_add_geometry, _add_colours, _add_normals)


def colour_mode(obj: bpy.types.Object) -> str:
    """The Solid view's colour setting under which a mesh of ours shows its colours."""
    return "VERTEX" if obj.data.color_attributes else "TEXTURE"


def show_colours(obj: bpy.types.Object) -> None:
    """Solid view shows plain materials at first. Changes that, if no other object would lose its colour."""
    visible = [other for other in bpy.context.view_layer.objects if other.visible_get()]
    materials = [other.active_material for other in visible if other.active_material]
    if any(not np.allclose(material.diffuse_color[:3], GREY, atol=0.01) for material in materials):
        return
    others = [other for other in visible if other.type == "MESH" and other != obj]
    unused = {"MATERIAL", "VERTEX", "TEXTURE"} - {
        colour_mode(other) for other in others if other.active_material or other.data.color_attributes
    }
    for window in bpy.context.window_manager.windows:
        for area in window.screen.areas:
            if area.type == "VIEW_3D" and area.spaces.active.shading.color_type in unused:
                area.spaces.active.shading.color_type = colour_mode(obj)
