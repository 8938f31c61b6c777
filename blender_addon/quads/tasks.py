"""Has a result remeshed in the background, and gives the quads everything that its mesh had."""

import sys
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import bpy
import numpy as np

from .. import session
from ..errors import UnvoxelError
from ..handwork import carrying, earlier, placement, rule
from ..handwork.survey import Survey
from ..jobs.deliver import deliver
from ..preferences import preferences
from ..process.child import Program
from ..process.runner import Job, Steps
from ..scene import layers, meshes
from ..scene.layers import Layer, Layers
from ..scene.nearest import Spots, moved
from ..scene.objects import present_objects
from . import fitting
from .fitting import Old

MOST_TRIANGLES = 300_000
QUADS_PER_SIDE = 16  # For each square block. With fewer, a limb of one block would lose its shape.
USUAL_COUNTS = (2000, 20_000)


@dataclass(frozen=True)
class Fitted:
    """New quads, and where their vertices, corners and middles lie on the old mesh."""

    old: Old
    vertices: np.ndarray  # (V, 3), in the mesh's own space
    quads: np.ndarray  # (Q, 4)
    sharp: np.ndarray  # (E, 2) the sharp edges, with the lower vertex first
    spots: dict[str, Spots]  # By domain


def make_quads(uids: list[int], count: int | None, place: tuple[int, str]) -> Steps:
    """For the results with these session_uids, one after the other."""
    for uid in uids:
        if result := present_objects().get(uid):
            name = result.name
            try:
                yield from _remesh(result, count, place)
            except UnvoxelError as error:
                session.quads.say("ERROR", f'"{name}" stays as it was. {error}')


def _remesh(result: bpy.types.Object, count: int | None, place: tuple[int, str]) -> Steps:
    mesh, uid, name = result.data, result.session_uid, result.name
    _check(result)
    vertices, shape = layers.positions(mesh).astype(float), _checksum(mesh)
    area = np.linalg.norm(fitting.area_vectors(vertices[layers.triangles(mesh)[0]]), axis=1).sum()
    count = count or _usual_count(result, area)
    centre, width = (vertices.min(0) + vertices.max(0)) / 2, np.sqrt(area / count)
    old = _old(mesh, (vertices - centre) / width)
    request = {"blender": bpy.app.binary_path, "count": count, "seconds": 30 + count / 100}
    request["is_symmetric"] = fitting.twins_of(old.vertices) is not None
    program = Program(
        Path(sys.executable), (str(Path(__file__).with_name("host.py")),), preferences().environment.home
    )
    try:
        reply = yield Job(
            f"Quads: {name}", program, request, {"vertices": old.vertices, "triangles": old.triangles}
        )
    except UnvoxelError as error:
        raise UnvoxelError(
            f"{error} Try another count than {count:,}; thin parts need a higher one."
        ) from error
    if request["is_symmetric"] and not reply.values["is_symmetric"]:
        session.quads.say("WARNING", f'The quads of "{name}" are not symmetric. Another count may be.')
    new = yield from _fit(old, reply.arrays["vertices"], reply.arrays["quads"], reply.values["is_symmetric"])
    yield from deliver(
        partial(_replace, uid, shape, replace(new, vertices=new.vertices * width + centre)), place
    )


def _check(result: bpy.types.Object) -> None:
    if not (result.is_editable and result.data.is_editable):
        raise UnvoxelError("It is linked from another file. Make it local first.")
    if rule.MULTIRES in rule.habits(result):
        raise UnvoxelError("Its Multires levels would be lost. Apply or remove the modifier first.")
    if not 0 < len(result.data.loop_triangles) <= MOST_TRIANGLES:
        raise UnvoxelError(f"QuadriFlow needs from 1 to {MOST_TRIANGLES:,} triangles. Set Faces, and Update.")


def _usual_count(result: bpy.types.Object, area: float) -> int:
    pose = placement.pose_of(result.data)
    block = result.unvoxel.block_size * (1 if pose is None else abs(np.linalg.det(pose)) ** (1 / 3))
    return int(np.clip(QUADS_PER_SIDE * area / block**2 if block else 5000, *USUAL_COUNTS))


def _old(mesh: bpy.types.Mesh, vertices: np.ndarray) -> Old:
    triangles, corners, faces = layers.triangles(mesh)
    found = layers.read_layers(mesh, [])
    looks = [found["material_index"].values[faces, None].repeat(3, 1)]
    for layer in found.values():
        if layer.domain == "CORNER" and layer.kind in ("BYTE_COLOR", "FLOAT_COLOR", "FLOAT2"):
            looks.append(layer.values[corners])
    edges = layers.get(mesh.edges, "vertices", np.int32, 2)
    old = Old(vertices, triangles, np.dstack(looks), edges[layers.get(mesh.edges, "use_edge_sharp", bool)])
    if (old.twins < 0).any():
        raise UnvoxelError("QuadriFlow needs a closed mesh, and this one has open or flat parts.")
    return old


def _fit(old: Old, points: np.ndarray, quads: np.ndarray, is_symmetric: bool) -> Steps:
    """In stages, between which the window goes on."""
    points = fitting.fitted(old, points, quads, fitting.twins_of(points) if is_symmetric else None)
    yield "Bringing colours across"
    spots = {"POINT": old.surface.nearest(points), "FACE": old.surface.nearest(points[quads].mean(1))}
    yield "Bringing colours across"
    spots["CORNER"] = fitting.corner_spots(old, points[quads], spots["FACE"])
    yield "Bringing sharp edges across"
    return Fitted(old, points, quads, fitting.sharp_sides(old, points, quads), spots)


def _checksum(mesh: bpy.types.Mesh) -> int:
    return rule.checksum(layers.positions(mesh), layers.triangles(mesh)[0])


def _replace(uid: int, shape: int, new: Fitted) -> None:
    result = present_objects().get(uid)
    if not result or _checksum(result.data) != shape:
        session.quads.say("ERROR", "A mesh was changed or deleted during the job, so it got no quads.")
        return
    mesh, before, survey = result.data, result.data.copy(), Survey(result)
    pins = carrying.pinned_places([obj for obj in bpy.data.objects if obj.data == mesh])
    carried = _carried(result, new, survey)
    with carrying.same_groups(result):
        _rebuild(mesh, new)
    if normals := carried.pop(rule.NORMALS, None):
        mesh.normals_split_custom_set(normals.values)
    layers.write_layers(result, carried)
    carrying.choose_as_before(mesh, before, carried)
    carrying.pin_again(pins, mesh)
    if lost := survey.uncarried(is_baked=False):
        earlier.keep(result, before, lost)
    else:
        rule.discard_mesh(before)
    _reseal(result, survey)
    session.quads.say("INFO", f'"{result.name}" has {len(new.quads):,} quads.')


def _carried(result: bpy.types.Object, new: Fitted, survey: Survey) -> Layers:
    """The new mesh's layers, with the hidden ones that tell how it was made."""
    mesh, (_, corners, faces) = result.data, layers.triangles(result.data)
    old = {name: each for name, each in survey.layers.items() if carrying.can_carry(name, each)}
    for name in set(carrying.AS_MADE_FACES.values()) & set(mesh.attributes.keys()):
        old[name] = Layer("INT", "FACE", layers.integers(mesh, name, len(mesh.polygons))[:, None])
    if result.unvoxel.settings.normal_map:  # Its texels hold only for the old normals.
        old[rule.NORMALS] = Layer(
            "FLOAT_VECTOR", "CORNER", layers.get(mesh.corner_normals, "vector", np.float32, 3)
        )
    sample = partial(carrying.sampled, new.old.surface, corners, faces)
    carried = {name: replace(each, values=sample(each, new.spots[each.domain])) for name, each in old.items()}
    if survey.pose is not None:
        carried[placement.AS_MADE] = Layer(
            "FLOAT_VECTOR", "POINT", moved(np.linalg.pinv(survey.pose), new.vertices)
        )
    return carried


def _rebuild(mesh: bpy.types.Mesh, new: Fitted) -> None:
    if mesh.shape_keys:
        meshes.resize_shape_keys(mesh, len(new.vertices))
    mesh.clear_geometry()
    mesh.from_pydata(new.vertices.tolist(), [], new.quads.tolist(), shade_flat=False)
    if mesh.shape_keys:
        mesh.shape_keys.reference_key.data.foreach_set("co", layers.positions(mesh).ravel())
    sharp = set(map(tuple, new.sharp.tolist()))
    mesh.edges.foreach_set("use_edge_sharp", [key in sharp for key in mesh.edge_keys])


def _reseal(result: bpy.types.Object, old: Survey) -> None:
    """The seal goes on telling what was made from what the artist did, so that Update carries only that."""
    mesh, seal = result.data, old.seal
    now = rule.checksums(mesh, layers.read_layers(mesh, result.vertex_groups.keys()))
    by_hand = rule.changed(old.checksums, seal.made)
    # A checksum of 0 says that a layer of that name was made, and then changed.
    seal.made = {
        name: value * (name not in by_hand)
        for name, value in now.items()
        if name not in by_hand - seal.made.keys()
    }
    seal.delivered, seal.reply, mesh.unvoxel.previous = now | rule.habits(result), 0, None
    rule.set_seal(mesh, seal)
