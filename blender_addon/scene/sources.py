"""Reads objects, as evaluated and with all their instances, into the arrays of the backend's SourceMesh."""

import contextlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import bpy
import numpy as np
from mathutils import Matrix, Vector

from ..errors import UnvoxelError
from .atlas import lay_out
from .baking import Shape, bake, varies_by_object
from .frames import FRAME_KEY, with_their_parts
from .layers import GROUP, KEY, Layer, Layers, get, integers, positions, read_groups, triangles
from .looks import Look, read_look, read_pixels
from .nearest import moved

MAX_SIZE = 10_000_000  # Triangles in one job. The surface of a solid 256³ model has 0.8 million.
PIXELS_PER_TRIANGLE = 16  # Reading this many costs about as much as reading one triangle.
BAKE_COST = 10_000  # In triangles, of starting a bake. Each pixel then costs about one more.
FIT_KEY = "unvoxel_fit"  # A custom property of imported blocks: the fit that suits their file.


class TooLargeError(UnvoxelError):
    pass


@dataclass(eq=False)
class Piece:
    """One mesh in its own space. Its instances share it."""

    vertices: np.ndarray  # (V, 3) float32
    faces: np.ndarray  # (F, 3) int32
    looks: list[Look]
    face_looks: np.ndarray  # (F,) int32, indices into `looks`
    colours: np.ndarray  # (F, 3, 3) float32, linear
    uvs: np.ndarray  # (F, 3, 2) float32
    selected: np.ndarray  # (F,) bool
    rig: Layers  # Its vertex groups and shape keys.
    shape: Shape | None  # While it has looks that need baking.


@dataclass
class Source:
    """One model, in a space of its own whose Z is nearest to the world's."""

    arrays: dict[str, np.ndarray]
    description: dict[str, Any]  # What else the worker needs, as JSON values.
    to_world: np.ndarray  # (4, 4)
    rig: Layers  # Its vertex groups and shape keys.

    @property
    def unit(self) -> float:
        """Length in the world of one unit of its space."""
        return float(abs(np.linalg.det(self.to_world)) ** (1 / 3))


def can_have_faces(obj: bpy.types.Object) -> bool:
    return obj.type in ("MESH", "CURVE", "SURFACE", "FONT") or obj.instance_type == "COLLECTION"


def selected_sources(context: bpy.types.Context) -> list[bpy.types.Object]:
    """The selected objects that can have faces, with their parts and frames; the active one first."""
    objects = context.view_layer.objects
    selected = with_their_parts([obj for obj in objects.selected if obj], context.view_layer)
    sources = [obj for obj in selected if can_have_faces(obj)]
    return sorted(sources, key=lambda obj: obj != objects.active)


class Reader:
    """Reads the objects at once, so that later changes to the scene cannot reach a job."""

    is_rigged = True  # Whether to read vertex groups and shape keys, which is slow.

    def __init__(self, objects: list[bpy.types.Object], budget: int = MAX_SIZE) -> None:
        self.budget = budget
        self.looks: dict[bpy.types.Material | None, Look] = {}
        self.pixels: dict[bpy.types.Image, np.ndarray] = {}
        self.textures: dict[Look, np.ndarray] = {}
        self.placed: dict[bpy.types.Object, list[tuple[Piece, np.ndarray]]] = {obj: [] for obj in objects}
        pieces: dict[tuple, Piece] = {}
        with _shown_at_rest(objects, self.is_rigged):
            keys = {obj: _read_shape_keys(obj) for obj in objects if self.is_rigged and has_shape_keys(obj)}
            for instance in bpy.context.evaluated_depsgraph_get().object_instances:
                obj = instance.object
                owner = (instance.parent if instance.is_instance else obj).original
                if owner not in self.placed or obj.type != "MESH" or not instance.show_self:
                    continue
                materials = tuple(slot.material and slot.material.original for slot in obj.material_slots)
                key = (obj.data.as_pointer(), materials)
                if key in pieces:
                    self._spend(len(pieces[key].faces))
                else:
                    # A mesh in Edit Mode has no arrays until it is copied.
                    mesh = obj.to_mesh() if obj.data.is_editmode else obj.data
                    self._spend(len(mesh.loops) - 2 * len(mesh.polygons))
                    rig = read_groups(mesh, obj.vertex_groups.keys() if self.is_rigged else [])
                    rig |= {} if instance.is_instance else keys.get(owner, {})
                    pieces[key] = self._read_piece(mesh, materials, rig)
                    obj.to_mesh_clear()
                self.placed[owner].append((pieces[key], np.array(instance.matrix_world)))
            self.matrices = {obj: obj.matrix_world.copy() for obj in objects}
            if any(piece.shape for piece in pieces.values()):
                self._bake_all()

    def source(self, objects: list[bpy.types.Object], lock_selected: bool) -> Source:
        """The objects as one model. Its result will be in the space of the first."""
        anchor = np.array(self.matrices[objects[0]])
        if not abs(np.linalg.det(anchor)) > 0:
            raise UnvoxelError("Its scale is zero along an axis. Give it some thickness.")
        to_object = _object_from_model([self.matrices[obj] for obj in objects])
        to_world = anchor @ to_object
        from_world, from_object = np.linalg.inv(to_world), np.linalg.inv(to_object)
        copies: dict[Piece, list[np.ndarray]] = defaultdict(list)
        for obj in objects:
            for piece, matrix in self.placed[obj]:
                if len(piece.faces):
                    # An object's own mesh is spared the rounding of a trip through world space.
                    copies[piece].append(
                        from_object if np.array_equal(matrix, anchor) else from_world @ matrix
                    )
        if not copies:
            raise UnvoxelError("It has no faces. Choose a model with a surface.")
        looks = list(dict.fromkeys(look for piece in copies for look in piece.looks))
        arrays = _join(copies, looks)
        if not lock_selected:
            del arrays["locked"]
        for index, look in enumerate(looks):
            maps = {"texture": self.textures.get(look), "glow": look.glow}
            arrays |= {f"{name}{index}": pixels for name, pixels in maps.items() if pixels is not None}
        description = {
            "materials": [look.description for look in looks],
            "notes": list(dict.fromkeys(look.note for look in looks if look.note)),
            "to_object": to_object.tolist(),
            "fit": objects[0].get(FIT_KEY),
        }
        rig = _join_rigs(copies)
        if weights := [rig[name].values for name in _bone_groups(objects) if name in rig]:
            arrays["bones"] = np.hstack([np.zeros_like(weights[0]), *weights]).argmax(1) - 1
        return Source(arrays, description, to_world, rig)

    def points(self, obj: bpy.types.Object) -> np.ndarray:
        """(V, 3): the vertices of the object's first piece, in the object's space."""
        for piece, matrix in self.placed[obj]:
            if len(piece.faces):
                own = np.array_equal(matrix, self.matrices[obj])
                return (
                    piece.vertices
                    if own
                    else moved(np.linalg.pinv(self.matrices[obj]) @ matrix, piece.vertices)
                )
        return np.empty((0, 3))

    def read_look(self, material: bpy.types.Material | None) -> Look:
        """Puts its image, if it has one, in `textures`."""
        look = read_look(material)
        if look.needs_baking:
            return look
        if look.image and 0 in look.image.size:
            look.lose_image()
        if look.image:
            if look.image not in self.pixels:
                self._spend(look.image.size[0] * look.image.size[1] // PIXELS_PER_TRIANGLE)
                self.pixels[look.image] = read_pixels(look.image)
            self.textures[look] = self.pixels[look.image][..., : 4 if look.cutoff else 3]
        return look

    def _spend(self, size: int) -> None:
        self.budget -= size
        if self.budget < 0:
            raise TooLargeError(f"The selection has over {MAX_SIZE:,} triangles. Upscale it in parts.")

    def _look(self, material: bpy.types.Material | None, painted: bool) -> Look:
        if material not in self.looks:
            self.looks[material] = self.read_look(material)
        look = self.looks[material]
        return Look(attribute="", properties=look.properties) if painted and look.is_blank else look

    def _read_piece(self, mesh: bpy.types.Mesh, materials: tuple, rig: Layers) -> Piece:
        faces, corners, polygons = triangles(mesh)
        slots = integers(mesh, "material_index", len(mesh.polygons))[polygons]
        slots = slots.clip(0, max(len(materials) - 1, 0))
        used, face_looks = np.unique(slots, return_inverse=True)
        looks = [self._look((*materials, None)[slot], bool(mesh.color_attributes)) for slot in used]
        colours = np.ones((len(faces), 3, 3), np.float32)
        uvs = np.zeros((len(faces), 3, 2), np.float32)
        for index, look in enumerate(looks):
            mine = face_looks == index
            if look.image and mesh.uv_layers:
                rendered = next((layer for layer in mesh.uv_layers if layer.active_render), mesh.uv_layers[0])
                plain = get(mesh.uv_layers.get(look.uv_map, rendered).uv, "vector", np.float32, 2)
                uvs[mine] = plain[corners[mine]] @ look.uv_matrix[:2, :2].T + look.uv_matrix[:2, 3]
            attribute = None if look.attribute is None else _colour_attribute(mesh, look.attribute)
            is_colour = not attribute or (
                attribute.data_type.endswith("COLOR") and attribute.domain != "EDGE"
            )
            if not is_colour or not (look.repeats or abs(uvs[mine] - 0.5).max() < 0.501):
                looks[index] = replace(look, needs_baking=True)
            elif attribute:
                rows = {"POINT": faces, "CORNER": corners, "FACE": polygons[:, None]}[attribute.domain]
                colours[mine] = get(attribute.data, "color", np.float32, 4)[rows[mine], :3]
        selected = get(mesh.polygons, "select", bool)[polygons]
        shape = Shape.of(mesh) if any(look.needs_baking for look in looks) else None
        return Piece(positions(mesh), faces, looks, face_looks, colours, uvs, selected, rig, shape)

    def _bake_all(self) -> None:
        """Copies of a mesh share one bake, unless they are other objects' and its nodes can tell."""
        done: dict[tuple, Piece] = {}
        for owner, placed in self.placed.items():
            firsts = dict(reversed(placed))
            for piece, matrix in firsts.items():
                varies = any(look.needs_baking and varies_by_object(look) for look in piece.looks)
                if (key := (piece, varies and owner)) not in done:
                    done[key] = self._baked(piece, owner, matrix)
                done[piece, owner] = done[key]
            placed[:] = [(done[piece, owner], matrix) for piece, matrix in placed]

    def _baked(self, piece: Piece, owner: bpy.types.Object, matrix: np.ndarray) -> Piece:
        looks, uvs = piece.looks.copy(), piece.uvs.copy()
        for index, look in enumerate(looks):
            if piece.shape and look.needs_baking:
                mine = piece.face_looks == index
                texels = uvs[mine] * (look.image.size[:] if look.image else 0)
                atlas = lay_out(piece.vertices[piece.faces[mine]], texels)
                self._spend(BAKE_COST + int(atlas.sizes.prod(1).sum()))
                baked, texture = bake(look, piece.shape, mine, atlas, owner, matrix)
                looks[index], self.textures[baked], uvs[mine] = baked, texture, atlas.uvs
        return replace(piece, looks=looks, uvs=uvs, shape=None)


def _bone_groups(objects: list[bpy.types.Object]) -> list[str]:
    """The layers that the objects' armatures go by."""
    rigs = [
        each.object for obj in objects for each in obj.modifiers if each.type == "ARMATURE" and each.object
    ]
    return sorted({GROUP + bone.name for rig in rigs for bone in rig.data.bones if bone.use_deform})


def _colour_attribute(mesh: bpy.types.Mesh, name: str) -> bpy.types.Attribute | None:
    named = mesh.attributes.get(name or mesh.color_attributes.default_color_name)
    return named or next(iter(mesh.color_attributes), None)


def _read_shape_keys(obj: bpy.types.Object) -> Layers:
    """Each key as the modifiers leave it, of an object that is pinned to its basis."""

    def shape(number: int) -> np.ndarray:
        key = obj.data.shape_keys.key_blocks[number]
        with contextlib.ExitStack() as undo:
            _set_for_now(undo, key, "mute", False)
            _set_for_now(undo, obj, "active_shape_key_index", number)
            return positions(obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).data)

    names = obj.data.shape_keys.key_blocks.keys()
    basis, *shapes = map(shape, range(len(names)))
    return {
        KEY + name: Layer(KEY, "POINT", each - basis)
        for name, each in zip(names[1:], shapes, strict=True)
        if each.shape == basis.shape  # A key may make a modifier merge other vertices.
    }


def has_shape_keys(obj: bpy.types.Object) -> bool:
    return obj.type == "MESH" and bool(obj.data.shape_keys)


def _set_for_now(undo: contextlib.ExitStack, owner: bpy.types.bpy_struct, name: str, value: object) -> None:
    if getattr(owner, name) != value:
        undo.callback(setattr, owner, name, getattr(owner, name))
        setattr(owner, name, value)


@contextlib.contextmanager
def _shown_at_rest(objects: list[bpy.types.Object], is_rigged: bool) -> Iterator[None]:
    """Hidden objects are not evaluated, and posed ones are not blocky. Everything is put back afterwards."""
    with contextlib.ExitStack() as undo:
        undo.callback(bpy.context.view_layer.update)
        for obj in objects:
            if obj.hide_get():
                obj.hide_set(False)
                undo.callback(obj.hide_set, True)
            _set_for_now(undo, obj, "hide_viewport", False)
            if FRAME_KEY in obj and not any(obj.scale):
                undo.callback(setattr, obj, "scale", (0, 0, 0))
                obj.scale = (1, 1, 1)
            for modifier in obj.modifiers:
                if modifier.type == "ARMATURE":
                    _set_for_now(undo, modifier, "show_viewport", False)
            if is_rigged and has_shape_keys(obj):
                _set_for_now(undo, obj, "show_only_shape_key", True)
                _set_for_now(undo, obj, "active_shape_key_index", 0)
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


def _join(copies: dict[Piece, list[np.ndarray]], looks: list[Look]) -> dict[str, np.ndarray]:
    lists = defaultdict(list)
    index_of = {look: index for index, look in enumerate(looks)}
    start = 0
    for piece, matrix_list in copies.items():
        matrices = np.array(matrix_list)  # (N, 4, 4)
        count, size = len(matrices), len(piece.vertices)
        vertices = piece.vertices @ matrices[:, :3, :3].swapaxes(1, 2) + matrices[:, None, :3, 3]
        lists["vertices"].append(vertices.reshape(-1, 3))
        # A mirrored copy is inside out until its corners are reversed.
        mirrored = (np.linalg.det(matrices) < 0)[:, None, None]
        offsets = (start + size * np.arange(count, dtype=np.int32))[:, None, None]
        lists["faces"].append(
            (np.where(mirrored, piece.faces[:, ::-1], piece.faces) + offsets).reshape(-1, 3)
        )
        for name, corners in (("colours", piece.colours), ("uvs", piece.uvs)):
            lists[name].append(np.concatenate(np.where(mirrored[..., None], corners[:, ::-1], corners)))
        face_materials = np.array([index_of[look] for look in piece.looks], np.int32)[piece.face_looks]
        lists["face_materials"].append(np.tile(face_materials, count))
        lists["locked"].append(np.tile(piece.selected, count))
        start += count * size
    return {name: np.concatenate(arrays) for name, arrays in lists.items()}


def _join_rigs(copies: dict[Piece, list[np.ndarray]]) -> Layers:
    """For the vertices of `_join`. A piece that lacks a group or key has zeros."""
    joined = {}
    for name, layer in {name: layer for piece in copies for name, layer in piece.rig.items()}.items():
        lists = []
        for piece, matrices in copies.items():
            blank = np.zeros((len(piece.vertices), layer.values.shape[1]))
            values = piece.rig[name].values if name in piece.rig else blank
            lists += [values @ matrix[:3, :3].T if layer.kind == KEY else values for matrix in matrices]
        joined[name] = Layer(layer.kind, "POINT", np.concatenate(lists))
    return joined
