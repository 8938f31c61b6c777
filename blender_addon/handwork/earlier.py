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
    """As a child it moves with the result, and stays in place through Apply Transform and Set Origin.

    It is in no collection until `link_hidden`.
    """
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
    return child


def keep(result: bpy.types.Object, mesh: bpy.types.Mesh, holds: list[str]) -> None:
    earlier = hidden_child(result, mesh)
    earlier.name, earlier[HOLDS_KEY] = f"{result.name} (earlier)", ", ".join(holds)
    link_hidden([earlier])
    mesh.name = earlier.name
    seal = rule.seal_of(mesh)
    seal.offered = True
    rule.set_seal(mesh, seal)


def link_hidden(children: list[bpy.types.Object]) -> None:
    """All at once, because each update evaluates the whole scene."""
    for child in children:
        child.parent.users_collection[0].objects.link(child)
    scenes = {scene for child in children for scene in child.parent.users_scene}
    for layer in (layer for scene in scenes for layer in scene.view_layers):
        layer.update()
        for child in set(children).intersection(layer.objects):
            child.hide_set(True, view_layer=layer)


def apply_offset(child: bpy.types.Object) -> None:
    """To its mesh. Apply Transform on its result leaves one. `matrix_local` is void under a scale of zero."""
    offset = child.matrix_parent_inverse @ child.matrix_basis
    if not np.allclose(offset, np.eye(4), atol=1e-6):
        child.data.transform(offset, shape_keys=True)


def bring_back(earlier: bpy.types.Object) -> None:
    """Its mesh goes back on the result. The mesh that was there is kept in turn, if it holds other work."""
    result, mesh, old = earlier.parent, earlier.data, earlier.parent.data
    is_changed = not rule.is_as_delivered(result)
    apply_offset(earlier)
    own = {each for each in old.materials if each and not is_as_made(each)} - set(mesh.materials)
    if is_changed or own or old.unvoxel.previous not in (None, mesh):
        keep(result, old, ["later edits"])
    bpy.data.objects.remove(earlier)
    result.data = mesh
    rule.discard_mesh(old)
    mesh.name = result.name
