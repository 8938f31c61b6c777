"""Builds small blocky models in Blender, and measures results."""

import itertools
import time
from pathlib import Path

import bmesh
import bpy
import numpy as np
import pytest
from mathutils import Vector
from mathutils.bvhtree import BVHTree

EXAMPLES = Path(__file__).parents[2] / "examples"
RED, BLUE, GREY = (200, 40, 30), (30, 80, 220), (231, 231, 231)
# A staircase with an arm: no turn or mirror maps it to itself.
CELLS = [(x, y, z) for x in range(4) for y in range(3) for z in range(4 - x)] + [(0, 3, 3), (0, 4, 3)]
SIDES = [(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)]
CORNERS = np.array(list(itertools.product((0, 1), repeat=3)))


def colour_of(cell):
    return RED if cell[2] < 2 else BLUE


def link(name, data):
    obj = bpy.data.objects.new(name, data)
    bpy.context.scene.collection.objects.link(obj)
    return select(obj)


def select(*objects):
    bpy.context.view_layer.update()
    for obj in bpy.context.view_layer.objects:
        obj.select_set(obj in objects)
    bpy.context.view_layer.objects.active = objects[0]
    return objects[0]


def cube_mesh(cells=((0, 0, 0),), size=1.0):
    """A whole cube for each cell, inner faces and all."""
    mesh = bpy.data.meshes.new("Cubes")
    vertices = (np.array(cells)[:, None] + CORNERS).reshape(-1, 3) * size
    faces = (np.array(SIDES) + 8 * np.arange(len(cells))[:, None, None]).reshape(-1, 4)
    mesh.from_pydata(vertices.tolist(), [], faces.tolist())
    return mesh


def stairs(name="Stairs", cells=CELLS, size=1.0):
    mesh = cube_mesh(cells, size)
    colours = np.repeat([(*colour_of(cell), 255) for cell in cells], 24, 0) / 255
    mesh.color_attributes.new("Paint", "BYTE_COLOR", "CORNER").data.foreach_set("color_srgb", colours.ravel())
    return link(name, mesh)


def material(colour=None):
    """A material, and its Principled BSDF."""
    made = bpy.data.materials.new("Paint")
    if bpy.app.version < (5, 0):
        made.use_nodes = True
    shader = made.node_tree.nodes["Principled BSDF"]
    if colour:
        shader.inputs["Base Color"].default_value = (*((np.array(colour) / 255 + 0.055) / 1.055) ** 2.4, 1)
    return made, shader


def upscale(**settings):
    for name, value in settings.items():
        setattr(bpy.context.scene.unvoxel, name, value)
    assert bpy.ops.unvoxel.upscale() == {"FINISHED"}
    return bpy.context.view_layer.objects.active


def results():
    return [obj for obj in bpy.context.scene.objects if "Smooth" in obj.name]


def world_points(obj):
    bpy.context.view_layer.update()
    return np.array([obj.matrix_world @ vertex.co for vertex in obj.data.vertices], float)


def face_colours(obj):
    """(F, 3) sRGB from 0 to 255."""
    values = np.empty(4 * len(obj.data.loops), np.float32)
    obj.data.color_attributes.get("Color", obj.data.color_attributes[0]).data.foreach_get(
        "color_srgb", values
    )
    return np.rint(values.reshape(len(obj.data.polygons), -1)[:, :3] * 255).astype(int)


def palette(obj):
    return set(map(tuple, face_colours(obj).tolist()))


def assert_closed_and_outward(obj):
    mesh = bmesh.new()
    mesh.from_mesh(obj.data)
    assert all(edge.is_manifold and edge.is_contiguous for edge in mesh.edges)
    assert mesh.calc_volume(signed=True) > 0
    assert not (copy := obj.data.copy()).validate()
    bpy.data.meshes.remove(copy)


def assert_overlays(obj, to_world, cells=CELLS, colours=colour_of):
    """Exactly the cells' centres are inside, and the surface nearest each has its colour."""
    assert_closed_and_outward(obj)
    to_cells = np.linalg.inv(to_world)
    points = world_points(obj) @ to_cells[:3, :3].T + to_cells[:3, 3]
    corners = points[[face.vertices[:] for face in obj.data.loop_triangles]]  # (F, 3, 3)
    inside = set()
    for cell in itertools.product(*map(range, np.min(cells, 0) - 1, np.max(cells, 0) + 2)):
        rays = corners - np.add(cell, 0.5)
        a, b, c = (rays / np.linalg.norm(rays, axis=2, keepdims=True)).swapaxes(0, 1)
        angles = np.arctan2((a * np.cross(b, c)).sum(1), 1 + (a * b + b * c + c * a).sum(1))
        if abs(angles.sum()) > np.pi:  # A winding number of 1 sums to 2π.
            inside.add(cell)
    assert inside == set(cells)
    if colours:
        tree = BVHTree.FromPolygons(points.tolist(), [face.vertices[:] for face in obj.data.polygons])
        shown = face_colours(obj)
        for end in (min, max):
            cell = end(cells, key=lambda cell: cell[::-1])
            nearest = tree.find_nearest(Vector(cell) + Vector((0.5, 0.5, 0.5)))[2]
            assert tuple(shown[nearest]) == pytest.approx(colours(cell), abs=1)


def poll_until(addon, condition, seconds=300):
    """Does the timer's work, which bpy as a module never runs."""
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        addon.session.poll()
        time.sleep(0.002)


def go_live(settle, **settings):
    result = upscale(scale="4", **settings)
    bpy.ops.ed.undo_push()
    bpy.ops.unvoxel.live()
    bpy.ops.ed.undo_push()
    assert settle() == 0
    return result


def add_block(source, cell):
    """Edits the blocks, so that the next result is another mesh."""
    mesh = bmesh.new()
    mesh.from_mesh(source.data)
    mesh.from_mesh(cube := cube_mesh([cell]))
    mesh.to_mesh(source.data)
    source.data.update()
    bpy.data.meshes.remove(cube)


def update(result):
    select(result)
    assert bpy.ops.unvoxel.update() == {"FINISHED"}


def earlier(result):
    return [child for child in result.children if "unvoxel_earlier" in child]


def bounds(obj):
    points = world_points(obj)
    return np.stack([points.min(0), points.max(0)])


def census():
    return [
        len(getattr(bpy.data, kind)) for kind in ("objects", "meshes", "materials", "images", "shape_keys")
    ]


def reopen(path):
    bpy.ops.wm.save_as_mainfile(filepath=str(path))
    bpy.ops.wm.open_mainfile(filepath=str(path))
    return bpy.data.objects


def weights(obj, name):
    index = obj.vertex_groups[name].index
    return np.array(
        [sum(each.weight for each in vertex.groups if each.group == index) for vertex in obj.data.vertices]
    )


def shifts(obj, name):
    keys = obj.data.shape_keys
    return np.array(
        [a.co - b.co for a, b in zip(keys.key_blocks[name].data, keys.reference_key.data, strict=True)]
    )


def local_points(obj):
    return np.array([vertex.co for vertex in obj.data.vertices])


def sculpt(obj):
    """Draws the lowest step out to x = 6."""
    max(obj.data.vertices, key=lambda vertex: vertex.co.x).co.x = 6
    obj.data.update()


def shader_of(material):
    return next(node for node in material.node_tree.nodes if node.type == "BSDF_PRINCIPLED")


def baked_colours(obj):
    """(F, 3) sRGB from 0 to 255: the base colour's image at each face's centre."""
    (link,) = shader_of(obj.data.materials[0]).inputs["Base Color"].links
    image, feeders = link.from_node.image, link.from_node.inputs["Vector"].links
    layer = obj.data.uv_layers[feeders[0].from_node.uv_map if feeders else 0]
    pixels = np.rint(np.reshape(image.pixels[:], (image.size[1], image.size[0], 4)) * 255)
    columns, rows = (
        (np.reshape([each.vector for each in layer.uv], (len(obj.data.polygons), -1, 2)).mean(1) * image.size)
        .astype(int)
        .T
    )
    return pixels[rows, columns, :3]


def assert_baked_like_stairs(obj):
    heights = np.array([face.center.z for face in obj.data.polygons])
    colours = baked_colours(obj)
    assert (colours[heights < 1.2] == RED).all() and (
        colours[(heights > 2.8) & (heights < 3.5)] == BLUE
    ).all()
