"""Carries an artist's layers from one mesh onto the next."""

from collections.abc import Callable, Container, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property, partial

import bpy
import numpy as np

from ..scene import layers
from ..scene.bakes import COLOUR_ATTRIBUTE
from ..scene.layers import KEY, Layer, Layers
from ..scene.nearest import Spots, Surface, moved, some
from .placement import AS_MADE, pose_of
from .rule import NORMALS

SHAPE = ("position", ".corner_vert")
# Hidden attributes, with what each face had when it was made. Only faces that differ were changed by hand.
AS_MADE_FACES = {COLOUR_ATTRIBUTE: ".unvoxel_colour", "material_index": ".unvoxel_slot"}
LIMBS = ".unvoxel_limb"  # A hidden attribute of vertices. Where limbs touch, nearness cannot tell them apart.
INSET = 0.15  # A corner takes its colour from this far into its face, so that a border at an edge stays.
SEAM = 0.35  # A greater jump in UV than this share of a corner's reach from the face's centre is a seam.
APART = 0.7  # Blocks. Hand work further outside the new surface has nowhere to go.

Pins = list[tuple[Callable, np.ndarray]]  # What takes vertex numbers, and where those vertices are, (N, 3).


def can_carry(name: str, layer: Layer) -> bool:
    """No edge of one mesh is an edge of the next."""
    return (
        name not in (*SHAPE, NORMALS)
        and layer.domain in ("POINT", "FACE", "CORNER")
        and layer.kind != "STRING"
    )


def is_carried_whole(name: str, layer: Layer) -> bool:
    """A border between faces cannot stay where it is, on other faces."""
    return can_carry(name, layer) and (
        layer.domain == "POINT" or bool((layer.values == layer.values[:1]).all())
    )


def note_as_made(mesh: bpy.types.Mesh, made: Layers, arrays: dict[str, np.ndarray]) -> None:
    layers.write_attribute(mesh, AS_MADE, Layer("FLOAT_VECTOR", "POINT", arrays["vertices"]))
    if "limbs" in arrays:
        layers.write_attribute(mesh, LIMBS, Layer("INT", "POINT", arrays["limbs"]))
    for name in AS_MADE_FACES.keys() & made.keys():
        firsts = made[name].values[:: len(made[name].values) // len(mesh.polygons)]
        layers.write_attribute(mesh, AS_MADE_FACES[name], Layer("INT", "FACE", _packed(firsts)))


class Carrier:
    """From `old` to `new`, a mesh of triangles in the same space. Sculpting does not mislead it."""

    def __init__(self, old: bpy.types.Mesh, new: bpy.types.Mesh) -> None:
        self.old, pose = old, pose_of(old)
        self.vertices = layers.positions(old) if pose is None else moved(pose, layers.positions(old, AS_MADE))
        self.triangles, self.corners, self.faces = layers.triangles(old)
        self.points = layers.positions(new)
        self.new_triangles = layers.integers(new, ".corner_vert", len(new.loops)).reshape(-1, 3)
        self.limbs, self.new_limbs = (layers.integers(each, LIMBS, len(each.vertices)) for each in (old, new))

    def leaves_a_part(self, block_size: float) -> bool:
        """Whether the new mesh lacks a part of the old. A size of 0 is for a model without blocks."""
        surface, points = Surface(self.points, self.new_triangles), some(self.vertices, 500)
        spots = surface.nearest(points)
        first, second, third = surface.corners[spots.triangles].swapaxes(0, 1)
        gaps = points - spots.places
        outside = (np.cross(second - first, third - first) * gaps).sum(1) > 0
        return bool((np.linalg.norm(gaps[outside], axis=1) > APART * (block_size or surface.size / 16)).any())

    def carry(self, name: str, layer: Layer, made: Layer | None) -> Layer:
        """`made` is the new mesh's own layer of that name, which stays wherever the artist left the old."""
        values = self._sample(layer)
        if made and name in AS_MADE_FACES and (made.kind, made.domain) == (layer.kind, layer.domain):
            by_hand = self._sample(Layer("INT", layer.domain, self._by_hand(name, layer, made)[:, None]))
            values = np.where(by_hand, values, made.values)
        return replace(layer, values=values)

    def _by_hand(self, name: str, layer: Layer, made: Layer) -> np.ndarray:
        """(N,) bool, for each of the old layer's elements."""
        if AS_MADE_FACES[name] not in self.old.attributes:
            return layer.values[:, 0] > made.values.max()  # At least the slots that were added.
        was = layers.integers(self.old, AS_MADE_FACES[name], len(self.old.polygons))
        if layer.domain == "CORNER":
            was = was.repeat(layers.get(self.old.polygons, "loop_total", np.int32))
        return _packed(layer.values) != was

    def _sample(self, layer: Layer) -> np.ndarray:
        if layer.domain == "CORNER" and layer.kind == "FLOAT2":
            return self._uvs(layer.values[self.corners])
        spots = getattr(self, {"POINT": "_at_points", "FACE": "_centres", "CORNER": "_insets"}[layer.domain])
        return sampled(self._surface, self.corners, self.faces, layer, spots)

    def _uvs(self, values: np.ndarray) -> np.ndarray:
        """(C, 2). A face that crosses a seam stays on its centre's side, where blending would smear it."""
        surface, vertices = self._surface, self.new_triangles.ravel()
        blended = surface.blend(values, self._at_points)[vertices]
        centres = surface.blend(values, self._centres).repeat(3, 0)
        extended = surface.blend(
            values, Spots(self._centres.triangles.repeat(3), self._at_points.places[vertices])
        )
        jump, reach = (np.linalg.norm(each - extended, axis=1) for each in (blended, centres))
        return np.where((jump <= SEAM * reach)[:, None], blended, extended)

    @cached_property
    def _surface(self) -> Surface:
        return Surface(self.vertices, self.triangles)

    @cached_property
    def _at_points(self) -> Spots:
        return self._nearest(self.points, self.new_limbs)

    @cached_property
    def _centres(self) -> Spots:
        return self._nearest(
            self.points[self.new_triangles].mean(1), self.new_limbs[self.new_triangles[:, 0]]
        )

    @cached_property
    def _insets(self) -> Spots:
        corners = self.points[self.new_triangles]
        insets = corners + INSET * (corners.mean(1, keepdims=True) - corners)
        return self._nearest(insets.reshape(-1, 3), self.new_limbs[self.new_triangles.ravel()])

    def _nearest(self, points: np.ndarray, limbs: np.ndarray) -> Spots:
        """On each point's own limb, if both meshes have the same ones."""
        of_faces = self.limbs[self.triangles[:, 0]]
        is_alike = np.array_equal(np.unique(of_faces), np.unique(limbs))
        return self._surface.nearest(points, (of_faces, limbs) if is_alike else None)


def sampled(
    surface: Surface, corners: np.ndarray, faces: np.ndarray, layer: Layer, spots: Spots
) -> np.ndarray:
    """(N, K) at the spots. The surface's triangles have these `corners` (T, 3) and `faces` (T,)."""
    if layer.domain == "FACE":
        return layer.values[faces[spots.triangles]]
    values = layer.values[surface.triangles if layer.domain == "POINT" else corners]  # (T, 3, K)
    if values.dtype.kind == "f":
        return surface.blend(values, spots)
    gaps = np.linalg.norm(surface.corners[spots.triangles] - spots.places[:, None], axis=2)
    return values[spots.triangles, gaps.argmin(1)]


@contextmanager
def same_groups(obj: bpy.types.Object) -> Iterator[None]:
    """Brings back, empty, the vertex groups that go with the mesh's geometry."""
    groups = {group.name: group.lock_weight for group in obj.vertex_groups}
    active = obj.vertex_groups.active_index
    yield
    for name, is_locked in groups.items():
        (obj.vertex_groups.get(name) or obj.vertex_groups.new(name=name)).lock_weight = is_locked
    obj.vertex_groups.active_index = max(active, 0)


def choose_as_before(mesh: bpy.types.Mesh, previous: bpy.types.Mesh, names: Container[str]) -> None:
    """Which UV maps and colours are active, as far as those have these names."""
    for old in (layer for layer in previous.uv_layers if layer.name in names):
        if old.active:
            mesh.uv_layers.active = mesh.uv_layers[old.name]
        if old.active_render:
            mesh.uv_layers[old.name].active_render = True
    for choice in ("active_color_name", "default_color_name"):
        if (name := getattr(previous.color_attributes, choice)) in names:
            setattr(mesh.color_attributes, choice, name)


def pinned_places(results: list[bpy.types.Object]) -> Pins:
    """What names the results' vertices by number: children and Hook modifiers."""
    pins: list[tuple[Callable, list[int]]] = []
    for result in results:
        children = [child for child in result.children if "VERTEX" in child.parent_type]
        pins += [(partial(setattr, child, "parent_vertices"), child.parent_vertices[:]) for child in children]
        hooks = [each for each in result.modifiers if each.type == "HOOK" and len(each.vertex_indices)]
        pins += [(hook.vertex_indices_set, hook.vertex_indices[:]) for hook in hooks]
    points = layers.positions(results[0].data)
    return [(pin, points.take(numbers, 0, mode="clip")) for pin, numbers in pins if len(points)]


def pin_again(pins: Pins, mesh: bpy.types.Mesh) -> None:
    for pin, places in pins:
        points = layers.positions(mesh)
        pin([int(((points - place) ** 2).sum(1).argmin()) for place in places])


def turned(inherited: Layers, matrix: np.ndarray) -> Layers:
    """With the shape keys' shifts taken through a (4, 4) matrix."""
    return {
        name: replace(layer, values=layer.values @ matrix[:3, :3].T) if layer.kind == KEY else layer
        for name, layer in inherited.items()
    }


def _packed(values: np.ndarray) -> np.ndarray:
    """(N,) int32 from slots (N, 1) or colours (N, 4)."""
    return (
        values[:, 0] if values.shape[1] == 1 else np.rint(values * 255).astype(np.uint8).view(np.int32)[:, 0]
    )
