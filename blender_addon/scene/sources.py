"""Reads objects, as evaluated and with all their instances, into the arrays of the backend's SourceMesh."""

import contextlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ..errors import UnvoxelError
from .looks import Look, read_look, read_pixels

MAX_SIZE = 10_000_000  # Triangles in one job. The surface of a solid 256³ model has 0.8 million.
PIXELS_PER_TRIANGLE = 16  # Reading this many costs about as much as reading one triangle.
FIT_KEY = "unvoxel_fit"  # A custom property of imported blocks: the fit that suits their file.


class TooLargeError(UnvoxelError):
    pass


@dataclass(eq=False)
class Part:
    """One mesh in its own space. Its instances share it."""

    vertices: np.ndarray  # (V, 3) float32
    faces: np.ndarray  # (F, 3) int32
    looks: list[Look]
    face_looks: np.ndarray  # (F,) int32, indices into `looks`
    colours: np.ndarray  # (F, 3, 3) float32, linear
    uvs: np.ndarray  # (F, 3, 2) float32
    selected: np.ndarray  # (F,) bool
    weights: dict[str, np.ndarray]  # (V,) float32 for each vertex group


@dataclass
class Source:
    """One model, in a space of its own whose Z is nearest to the world's."""

    arrays: dict[str, np.ndarray]
    description: dict[str, Any]  # What else the worker needs, as JSON values.
    unit: float  # Length in the world of one unit of that space.
    vertex_groups: list[str] = field(default_factory=list)


def can_have_faces(obj: bpy.types.Object) -> bool:
    return obj.type in ("MESH", "CURVE", "SURFACE", "FONT") or obj.instance_type == "COLLECTION"


def selected_sources(context: bpy.types.Context) -> list[bpy.types.Object]:
    """The selected objects that can have faces, the active one first."""
    objects = context.view_layer.objects
    sources = [obj for obj in objects.selected if obj and can_have_faces(obj)]
    return sorted(sources, key=lambda obj: obj != objects.active)


class Reader:
    """Reads the objects at once, so that later changes to the scene cannot reach a job."""

    weighted = True  # Whether to read vertex groups, which is slow.

    def __init__(self, objects: list[bpy.types.Object], budget: int = MAX_SIZE) -> None:
        self.budget = budget
        self.looks: dict[bpy.types.Material | None, Look] = {}
        self.pixels: dict[bpy.types.Image, np.ndarray] = {}
        self.textures: dict[Look, np.ndarray] = {}
        self.placed: dict[bpy.types.Object, list[tuple[Part, np.ndarray]]] = {obj: [] for obj in objects}
        parts: dict[tuple, Part] = {}
        with _shown_at_rest(objects):
            for instance in bpy.context.evaluated_depsgraph_get().object_instances:
                obj = instance.object
                owner = (instance.parent if instance.is_instance else obj).original
                if owner not in self.placed or obj.type != "MESH" or not instance.show_self:
                    continue
                materials = tuple(slot.material and slot.material.original for slot in obj.material_slots)
                key = (obj.data.as_pointer(), materials)
                if key in parts:
                    self._spend(len(parts[key].faces))
                else:
                    # A mesh in Edit Mode has no arrays until it is copied.
                    mesh = obj.to_mesh() if obj.data.is_editmode else obj.data
                    self._spend(len(mesh.loops) - 2 * len(mesh.polygons))
                    groups = obj.vertex_groups.keys() if self.weighted else []
                    parts[key] = self._read_part(mesh, materials, groups)
                    obj.to_mesh_clear()
                self.placed[owner].append((parts[key], np.array(instance.matrix_world)))
            self.matrices = {obj: obj.matrix_world.copy() for obj in objects}

    def source(self, objects: list[bpy.types.Object], lock_selected: bool) -> Source:
        """The objects as one model. Its result will be in the space of the first."""
        anchor = np.array(self.matrices[objects[0]])
        if not abs(np.linalg.det(anchor)) > 0:
            raise UnvoxelError("Its scale is zero along an axis. Give it some thickness.")
        to_object = _object_from_model([self.matrices[obj] for obj in objects])
        to_world = anchor @ to_object
        from_world, from_object = np.linalg.inv(to_world), np.linalg.inv(to_object)
        copies: dict[Part, list[np.ndarray]] = defaultdict(list)
        for obj in objects:
            for part, matrix in self.placed[obj]:
                if len(part.faces):
                    # An object's own mesh is spared the rounding of a trip through world space.
                    copies[part].append(
                        from_object if np.array_equal(matrix, anchor) else from_world @ matrix
                    )
        if not copies:
            raise UnvoxelError("It has no faces. Choose a model with a surface.")
        looks = list(dict.fromkeys(look for part in copies for look in part.looks))
        groups = list(dict.fromkeys(name for part in copies for name in part.weights))
        arrays = _join(copies, looks, groups)
        if not lock_selected:
            del arrays["locked"]
        for index, look in enumerate(looks):
            if look.image:
                arrays[f"texture{index}"] = self.textures[look]
        description = {
            "materials": [{"colour": look.colour.tolist(), "properties": look.properties} for look in looks],
            "notes": list(dict.fromkeys(look.note for look in looks if look.note)),
            "to_object": to_object.tolist(),
            "fit": objects[0].get(FIT_KEY),
        }
        return Source(arrays, description, float(abs(np.linalg.det(to_world)) ** (1 / 3)), groups)

    def read_look(self, material: bpy.types.Material | None) -> Look:
        """Puts its image, if it has one, in `textures`."""
        look = read_look(material)
        if look.image and 0 in look.image.size:
            look.lose_image()
        if look.image:
            if look.image not in self.pixels:
                self._spend(look.image.size[0] * look.image.size[1] // PIXELS_PER_TRIANGLE)
                self.pixels[look.image] = read_pixels(look.image)
            self.textures[look] = self.pixels[look.image][..., : 4 if look.cut_out else 3]
        return look

    def _spend(self, triangles: int) -> None:
        self.budget -= triangles
        if self.budget < 0:
            raise TooLargeError(f"The selection has over {MAX_SIZE:,} triangles. Upscale it in parts.")

    def _look(self, material: bpy.types.Material | None, painted: bool) -> Look:
        if material not in self.looks:
            self.looks[material] = self.read_look(material)
        look = self.looks[material]
        return Look(attribute="", properties=look.properties) if painted and look.is_blank else look

    def _read_part(self, mesh: bpy.types.Mesh, materials: tuple, groups: list[str]) -> Part:
        corners = _get(mesh.loop_triangles, "loops", np.int32, 3)  # (F, 3)
        polygons = _get(mesh.loop_triangle_polygons, "value", np.int32)  # (F,)
        faces = _integers(mesh, ".corner_vert", len(mesh.loops))[corners]
        slots = _integers(mesh, "material_index", len(mesh.polygons))[polygons]
        slots = slots.clip(0, max(len(materials) - 1, 0))
        used, face_looks = np.unique(slots, return_inverse=True)
        looks = [self._look((*materials, None)[slot], bool(mesh.color_attributes)) for slot in used]
        colours = np.ones((len(faces), 3, 3), np.float32)
        uvs = np.zeros((len(faces), 3, 2), np.float32)
        for index, look in enumerate(looks):
            mine = face_looks == index
            if look.attribute is not None and (attribute := _colour_attribute(mesh, look.attribute)):
                rows = {"POINT": faces, "CORNER": corners, "FACE": polygons[:, None]}[attribute.domain]
                colours[mine] = _get(attribute.data, "color", np.float32, 4)[rows[mine], :3]
            if look.image and mesh.uv_layers:
                rendered = next((layer for layer in mesh.uv_layers if layer.active_render), mesh.uv_layers[0])
                plain = _get(mesh.uv_layers.get(look.uv_map, rendered).uv, "vector", np.float32, 2)
                uvs[mine] = plain[corners[mine]] @ look.uv_matrix[:2, :2].T + look.uv_matrix[:2, 3]
        vertices = _get(mesh.vertices, "co", np.float32, 3)
        selected = _get(mesh.polygons, "select", bool)[polygons]
        return Part(vertices, faces, looks, face_looks, colours, uvs, selected, _weights(mesh, groups))


def _get(items: bpy.types.bpy_prop_collection, name: str, dtype: type, width: int = 1) -> np.ndarray:
    """(N,) or (N, width): one property of every item."""
    values: np.ndarray = np.empty(len(items) * width, dtype)
    items.foreach_get(name, values)
    return values.reshape(-1, width) if width > 1 else values


def _integers(mesh: bpy.types.Mesh, name: str, count: int) -> np.ndarray:
    """(count,) int32: a built-in attribute, which reads far faster so than as a property of each item."""
    attribute = mesh.attributes.get(name)
    return _get(attribute.data, "value", np.int32) if attribute else np.zeros(count, np.int32)


def _colour_attribute(mesh: bpy.types.Mesh, name: str) -> bpy.types.Attribute | None:
    attribute = mesh.attributes.get(name or mesh.color_attributes.default_color_name)
    if attribute and attribute.data_type in ("BYTE_COLOR", "FLOAT_COLOR") and attribute.domain != "EDGE":
        return attribute
    return next(iter(mesh.color_attributes), None)


def _weights(mesh: bpy.types.Mesh, groups: list[str]) -> dict[str, np.ndarray]:
    if not groups:
        return {}
    table = np.zeros((len(groups), len(mesh.vertices)), np.float32)
    for vertex in mesh.vertices:  # Blender has no bulk access to weights.
        for member in vertex.groups:
            if member.group < len(table):
                table[member.group, vertex.index] = member.weight
    return dict(zip(groups, table, strict=True))


@contextlib.contextmanager
def _shown_at_rest(objects: list[bpy.types.Object]) -> Iterator[None]:
    """Hidden objects are not evaluated, and posed ones are not blocky. Everything is put back afterwards."""
    with contextlib.ExitStack() as undo:
        undo.callback(bpy.context.view_layer.update)
        for obj in objects:
            if obj.hide_get():
                obj.hide_set(False)
                undo.callback(obj.hide_set, True)
            if obj.hide_viewport:
                obj.hide_viewport = False
                undo.callback(setattr, obj, "hide_viewport", True)
            for modifier in obj.modifiers:
                if modifier.type == "ARMATURE" and modifier.show_viewport:
                    modifier.show_viewport = False
                    undo.callback(setattr, modifier, "show_viewport", True)
        yield


def _object_from_model(matrices: list[Matrix]) -> np.ndarray:
    """(4, 4): from the space in which blocks are looked for to that of the first object."""
    anchor = np.array(matrices[0])[:3, :3]
    lengths = np.linalg.norm(anchor, axis=0)
    # Parts scaled each in its own way, like boxes stretched from one cube, are in proportion only unscaled.
    alike = np.allclose([matrix.to_scale() for matrix in matrices], matrices[0].to_scale(), rtol=1e-4, atol=0)
    # A model imported from a Y-up format lies on its back in its own space.
    rise = anchor[2] / lengths
    axis = 2 if abs(rise[2]) > 0.5 else int(abs(rise).argmax())
    turn = Vector((0, 0, 1)).rotation_difference(np.eye(3)[axis] * np.sign(rise[axis])).to_matrix()
    matrix = np.eye(4)
    matrix[:3, :3] = np.round(turn) / (1 if alike else lengths[:, None])
    return matrix


def _join(
    copies: dict[Part, list[np.ndarray]], looks: list[Look], groups: list[str]
) -> dict[str, np.ndarray]:
    pieces = defaultdict(list)
    index_of = {look: index for index, look in enumerate(looks)}
    start = 0
    for part, matrix_list in copies.items():
        matrices = np.array(matrix_list)  # (N, 4, 4)
        count, size = len(matrices), len(part.vertices)
        vertices = part.vertices @ matrices[:, :3, :3].swapaxes(1, 2) + matrices[:, None, :3, 3]
        pieces["vertices"].append(vertices.reshape(-1, 3))
        # A mirrored copy is inside out until its corners are reversed.
        mirrored = (np.linalg.det(matrices) < 0)[:, None, None]
        offsets = (start + size * np.arange(count, dtype=np.int32))[:, None, None]
        pieces["faces"].append((np.where(mirrored, part.faces[:, ::-1], part.faces) + offsets).reshape(-1, 3))
        for name, corners in (("colours", part.colours), ("uvs", part.uvs)):
            pieces[name].append(np.concatenate(np.where(mirrored[..., None], corners[:, ::-1], corners)))
        face_materials = np.array([index_of[look] for look in part.looks], np.int32)[part.face_looks]
        pieces["face_materials"].append(np.tile(face_materials, count))
        pieces["locked"].append(np.tile(part.selected, count))
        if groups:
            weights = np.stack([part.weights.get(name, np.zeros(size, np.float32)) for name in groups], 1)
            pieces["weights"].append(np.tile(weights, (count, 1)))
        start += count * size
    return {name: np.concatenate(arrays) for name, arrays in pieces.items()}
