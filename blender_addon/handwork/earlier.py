"""Earlier results: hidden children of a result, with the hand work that its new mesh could not take."""

import bpy
import numpy as np

from ..scene.layers import BASIS, Layers
from ..scene.materials import is_as_made
from . import rule

HOLDS_KEY = "unvoxel_earlier"  # A custom property of an earlier result: its hand work, in the panel's words.
UNKNOWN = "edits, if you made any"  # To a mesh without a seal.
WORDS = {
    "position": "sculpting",
    ".corner_vert": "edited faces",
    "material_index": "material borders",
    "sharp_edge": "sharp edges",
    "sharp_face": "shading",
    "uv_seam": "seams",
    "crease_edge": "creases",
    "bevel_weight_edge": "bevel weights",
    "sculpt_face_set": "face sets",
    BASIS: "sculpting",
    rule.NORMALS: "normals",
    rule.PAINTED: "texture paint",
    rule.MULTIRES: "multires",
}


def earlier_results(result: bpy.types.Object) -> list[bpy.types.Object]:
    return [child for child in result.children if HOLDS_KEY in child]


def describe(names: set[str], layers: Layers) -> list[str]:
    """The artist's words for layers."""
    if ".corner_vert" in names:  # Which changes every layer.
        return [WORDS[".corner_vert"]]
    kinds = {"FLOAT2": "UVs", "BYTE_COLOR": "paint", "FLOAT_COLOR": "paint"}
    names = names - {rule.NORMALS} if "position" in names else names
    words = {
        WORDS.get(name) or WORDS.get(name[1:]) or kinds.get(layers[name].kind) or name.rpartition(":")[2]
        for name in names
    }
    return sorted(words)


def hidden_child(result: bpy.types.Object, mesh: bpy.types.Mesh) -> bpy.types.Object:
    """As a child it moves with the result, and stays in place through Apply Transform and Set Origin."""
    child = result.copy()
    child.data = mesh
    for record in ("unvoxel", "unvoxel_views"):
        child.property_unset(record)
    child.animation_data_clear()
    child.constraints.clear()
    child.parent, child.parent_type = result, "OBJECT"
    child.matrix_basis = np.eye(4).tolist()
    child.matrix_parent_inverse.identity()
    child.hide_render = True
    link_hidden(child)
    return child


def keep(result: bpy.types.Object, mesh: bpy.types.Mesh, holds: list[str]) -> None:
    earlier = hidden_child(result, mesh)
    earlier.name, earlier[HOLDS_KEY] = f"{result.name} (earlier)", ", ".join(holds)
    mesh.name = earlier.name
    seal = rule.seal_of(mesh)
    seal.offered = True
    rule.set_seal(mesh, seal)


def link_hidden(earlier: bpy.types.Object) -> None:
    earlier.parent.users_collection[0].objects.link(earlier)
    for layer in (layer for scene in earlier.parent.users_scene for layer in scene.view_layers):
        layer.update()
        if layer.objects.get(earlier.name) == earlier:
            earlier.hide_set(True, view_layer=layer)


def bring_back(earlier: bpy.types.Object) -> None:
    """Its mesh goes back on the result. The mesh that was there is kept in turn, if it holds other work."""
    result, mesh, old = earlier.parent, earlier.data, earlier.parent.data
    is_changed = not rule.is_as_delivered(result)
    if not np.allclose(earlier.matrix_local, np.eye(4), atol=1e-6):
        mesh.transform(earlier.matrix_local, shape_keys=True)
    own = {each for each in old.materials if each and not is_as_made(each)} - set(mesh.materials)
    if is_changed or own or old.unvoxel.previous not in (None, mesh):
        keep(result, old, ["later edits"])
    bpy.data.objects.remove(earlier)
    result.data = mesh
    rule.discard_mesh(old)
    mesh.name = result.name
