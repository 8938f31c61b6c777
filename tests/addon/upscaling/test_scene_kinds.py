"""The ways in which artists' scenes hold blocks."""

import bpy
import numpy as np
import pytest
from mathutils import Euler, Matrix
from scenes import (
    BLUE,
    CELLS,
    GREY,
    RED,
    assert_overlays,
    colour_of,
    cube_mesh,
    link,
    material,
    palette,
    results,
    select,
    stairs,
    upscale,
    world_points,
)


@pytest.mark.parametrize("scale", [(-1, 1, 1), (1, 2, 0.5), (1e-4,) * 3, (1e4,) * 3])
def test_turned_and_scaled(scale):
    source = stairs()
    source.scale, source.rotation_euler, source.location = scale, (0.2, 0.3, 1), np.multiply(scale, 3)
    assert_overlays(upscale(), source.matrix_world)


@pytest.mark.parametrize("size", [1e-5, 1e5])
def test_tiny_and_huge_units(size):
    stairs(size=size)
    assert_overlays(upscale(), Matrix.Scale(size, 4))


def test_a_model_that_is_y_up_inside_comes_out_the_same():
    stairs("Upright")
    upright = world_points(upscale())
    lying = stairs("Lying")
    lying.data.transform(Matrix.Rotation(-np.pi / 2, 4, "X"))
    lying.rotation_euler.x = np.pi / 2
    assert world_points(upscale()) == pytest.approx(upright, abs=1e-4)


def test_keeps_pivot_parent_and_collection():
    parent, source = link("Parent", None), stairs("城 «Ünï» 'x' $(y)/..")
    collection = bpy.data.collections.new("Props")
    bpy.context.scene.collection.children.link(collection)
    collection.objects.link(source)
    parent.location, parent.scale = (1, 2, 3), (2, 1, 1)
    source.parent, source.rotation_euler.z, source.matrix_parent_inverse = parent, 0.5, Matrix.Scale(3, 4)
    result = upscale()
    assert result.name == f"{source.name} Smooth"
    assert (result.parent, result.matrix_basis) == (parent, source.matrix_basis)
    assert collection in result.users_collection
    assert_overlays(result, source.matrix_world)


def test_linked_duplicates_stay_linked():
    first = stairs()
    second = link("Copy", first.data)
    second.location, second.rotation_euler.z, second.scale = (9, 0, 0), 2, (-2, 2, 2)
    select(first, second)
    upscale()
    one, other = bpy.data.objects["Stairs Smooth"], bpy.data.objects["Copy Smooth"]
    assert one.data == other.data
    assert_overlays(other, second.matrix_world)


def test_modifiers_count_once():
    stairs().modifiers.new("Mirror", "MIRROR")
    result = upscale()
    assert not result.modifiers
    assert_overlays(result, np.eye(4), CELLS + [(-1 - x, y, z) for x, y, z in CELLS])


def test_collection_instance():
    collection = bpy.data.collections.new("Kit")
    part = stairs()
    part.scale.x = -1
    collection.objects.link(part)
    bpy.context.scene.collection.objects.unlink(part)
    empty = link("Instance", None)
    empty.instance_type, empty.instance_collection, empty.location = "COLLECTION", collection, (5, 0, 0)
    assert_overlays(upscale(), empty.matrix_world @ Matrix.Diagonal((-1, 1, 1, 1)))


def test_geometry_nodes_instances():
    points = bpy.data.meshes.new("Points")
    points.from_pydata(np.add(CELLS, 0.5).tolist(), [], [])
    tree = bpy.data.node_groups.new("Cubes", "GeometryNodeTree")
    for way in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=way, socket_type="NodeSocketGeometry")
    kinds = (
        "NodeGroupInput",
        "GeometryNodeMeshCube",
        "GeometryNodeSetMaterial",
        "GeometryNodeInstanceOnPoints",
    )
    start, cube, paint, scatter = map(tree.nodes.new, kinds)
    paint.inputs["Material"].default_value = material(RED)[0]
    tree.links.new(cube.outputs["Mesh"], paint.inputs["Geometry"])
    tree.links.new(paint.outputs[0], scatter.inputs["Instance"])
    tree.links.new(start.outputs[0], scatter.inputs["Points"])
    tree.links.new(scatter.outputs[0], tree.nodes.new("NodeGroupOutput").inputs[0])
    link("Points", points).modifiers.new("Nodes", "NODES").node_group = tree
    assert_overlays(upscale(), np.eye(4), colours=lambda cell: RED)


def cube_objects(cells):
    meshes = {colour: cube_mesh() for colour in (RED, BLUE)}
    for colour, mesh in meshes.items():
        mesh.materials.append(material(colour)[0])
    cubes = [link("Cube", meshes[colour_of(cell)]) for cell in cells]
    for cube, cell in zip(cubes, cells, strict=True):
        cube.location = cell
    select(*cubes)
    return cubes


def test_many_cubes_as_one():
    cubes = cube_objects(CELLS)
    result = upscale(as_one=True)
    assert results() == [result] and all(cube.hide_get() for cube in cubes)
    assert_overlays(result, np.eye(4))
    bpy.data.objects.remove(cubes[-1])
    bpy.ops.unvoxel.update()
    assert_overlays(result, np.eye(4), CELLS[:-1])


def test_many_cubes_each_alone():
    cubes = cube_objects(CELLS[:4])
    upscale()
    for cube in cubes:
        assert_overlays(bpy.data.objects[f"{cube.name} Smooth"], cube.matrix_world, [(0, 0, 0)], colours=None)


def test_boxes_stretched_from_one_cube():
    mesh, turn = cube_mesh(), Euler((0, 0, 0.4)).to_matrix().to_4x4()
    slab, post = link("Slab", mesh), link("Post", mesh)
    slab.matrix_world = turn @ Matrix.Diagonal((3, 2, 1, 1))
    post.matrix_world = turn @ Matrix.LocRotScale((0, 0, 1), None, (1, 1, 2))
    select(slab, post)
    cells = [(x, y, 0) for x in range(3) for y in range(2)] + [(0, 0, 1), (0, 0, 2)]
    assert_overlays(upscale(as_one=True), turn, cells, colours=lambda cell: GREY)


def textured_box():
    """One box, four pixels a side, red below and blue above, as Blockbench would export it."""
    mesh = cube_mesh(size=4)
    uvs = [(0.5, mesh.vertices[corner.vertex_index].co.z / 4) for corner in mesh.loops]
    for face in mesh.polygons:
        across = 1 if abs(face.normal.x) > 0.5 else 0
        for corner in face.loop_indices:
            point = mesh.vertices[mesh.loops[corner].vertex_index].co / 4
            level = abs(face.normal.z) > 0.5
            uvs[corner] = (point[across], (0.1 + 0.8 * point.z) if level else point.z)
    mesh.uv_layers.new().uv.foreach_set("vector", np.ravel(uvs))
    image = bpy.data.images.new("Skin", 4, 4)
    image.pixels = (np.repeat([(*RED, 255)] + 3 * [(*BLUE, 255)], 4, 0) / 255).ravel().tolist()
    paint, shader = material()
    node = paint.node_tree.nodes.new("ShaderNodeTexImage")
    node.image = image
    paint.node_tree.links.new(node.outputs["Color"], shader.inputs["Base Color"])
    mesh.materials.append(paint)
    link("Box", mesh)
    return image


def test_box_with_a_pixel_texture():
    textured_box()
    cells = [(x, y, z) for x in range(4) for y in range(4) for z in range(4)]
    assert_overlays(upscale(), np.eye(4), cells, colours=lambda cell: BLUE if cell[2] else RED)


def test_missing_texture_is_grey_and_named(said):
    image = textured_box()
    image.source, image.filepath = "FILE", "//gone.png"
    assert palette(upscale()) == {(170, 170, 170)}
    assert 'The texture "Skin" is missing' in said()


def test_a_posed_rig_gives_a_rigged_result():
    bpy.ops.object.armature_add()
    rig, source = bpy.context.object, stairs()
    upper = [vertex.index for vertex in source.data.vertices if CELLS[vertex.index // 8][2] >= 2]
    source.vertex_groups.new(name="Other").add(list(range(len(source.data.vertices))), 0.2, "REPLACE")
    source.vertex_groups.new(name="Bone").add(upper, 1, "REPLACE")
    source.modifiers.new("Armature", "ARMATURE").object = rig
    rig.pose.bones[0].location.x = 0.37
    result = upscale()
    for _ in range(2):
        assert_overlays(result, np.eye(4))
        assert result.modifiers[0].object == rig and result.modifiers[0].show_viewport
        assert source.modifiers[0].show_viewport and result.vertex_groups.keys() == ["Other", "Bone"]
        for vertex in result.data.vertices:
            weights = {member.group: member.weight for member in vertex.groups}
            if abs(vertex.co.z - 2) > 0.6:
                assert weights == pytest.approx({0: 0.2, 1: 1} if vertex.co.z > 2 else {0: 0.2}, abs=0.01)
        bpy.ops.unvoxel.update()


def test_text_object(said):
    bpy.ops.object.text_add()
    text = bpy.context.object
    text.data.body, text.data.extrude = "o", 0.1
    result = upscale(auto_resolution=False, resolution=10)
    assert result.type == "MESH" and text.hide_get()
    assert np.ptp(world_points(result), axis=0) == pytest.approx(text.dimensions[:], abs=0.1)
