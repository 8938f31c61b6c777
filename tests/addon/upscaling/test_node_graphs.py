"""Blocks get the colours that their nodes give. Most of these tests stop there, short of the networks."""

import itertools
import json
import os
import subprocess
import sys
from pathlib import Path

import bpy
import numpy as np
import pytest
from scenes import BLUE, CELLS, RED, colour_of, cube_mesh, go_live, link, material, palette, select, stairs

ORANGE = (200, 120, 40)


@pytest.fixture(scope="module")
def finder():
    command = [
        os.environ.get("UNVOXEL_TEST_PYTHON", sys.executable),
        Path(__file__).with_name("block_finder.py"),
    ]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        yield process


@pytest.fixture
def blocks_of(addon, finder, tmp_path):
    """A function that gives the objects' (red, green, blue, glow) by cell, and the notes."""

    def blocks_of(*objects):
        source = addon.scene.sources.Reader(objects).source(objects, lock_selected=False)
        np.savez(tmp_path / "source.npz", **source.arrays)
        print(json.dumps([source.description, str(tmp_path / "source.npz")]), file=finder.stdin, flush=True)
        cells, looks, notes = json.loads(finder.stdout.readline())
        return dict(zip(map(tuple, cells), map(tuple, looks), strict=True)), " ".join(notes)

    return blocks_of


def node(tree, kind, *inputs, **settings):
    """A new node's first output. Each input is a value, an output to link, or None."""
    made = tree.nodes.new(f"ShaderNode{kind}")
    for name, value in settings.items():
        setattr(made, name, value)
    for socket, value in zip(made.inputs, inputs, strict=False):
        feed(socket, value)
    return made.outputs[0]


def feed(socket, value):
    if isinstance(value, bpy.types.NodeSocket):
        socket.id_data.links.new(value, socket)
    elif value is not None:
        socket.default_value = value


def picture(tree, rows, **settings):
    """Rows of RGB or RGBA, from the bottom."""
    rows = np.dstack([rows, np.full(np.shape(rows)[:2], 255)])[..., :4]
    image = bpy.data.images.new("Picture", *rows.shape[1::-1], alpha=True)
    image.pixels = (rows / 255).ravel().tolist()
    return node(tree, "TexImage", image=image, **settings)


def dressed(obj=None):
    """A box 4 units long whose sides each show a whole image, unless another object is given."""
    if not obj:
        obj = link("Box", cube_mesh(size=4))
        corners = np.array([obj.data.vertices[loop.vertex_index].co for loop in obj.data.loops]) / 4
        across = np.repeat([(1, 2), (0, 2), (0, 1)], 8, 0)
        obj.data.uv_layers.new().uv.foreach_set("vector", np.take_along_axis(corners, across, 1).ravel())
    paint, shader = material()
    obj.data.materials.append(paint)
    return obj, paint.node_tree, shader.inputs


def show(tree, shader):
    feed(tree.get_output_node("ALL").inputs["Surface"], shader)


def in_group(tree, kind, build, value):
    """The output of a group that does `build(group, its input)`."""
    group = bpy.data.node_groups.new("Group", "ShaderNodeTree")
    group.interface.new_socket("In", in_out="INPUT", socket_type="NodeSocketColor")
    group.interface.new_socket("Out", in_out="OUTPUT", socket_type=f"NodeSocket{kind}")
    inner = build(group, group.nodes.new("NodeGroupInput").outputs[0])
    feed(group.nodes.new("NodeGroupOutput").inputs[0], inner)
    return node(tree, "Group", value, node_tree=group)


def swapped(tree, colour):
    """Red and blue change places."""
    channels = node(tree, "SeparateColor", colour).node.outputs
    return node(tree, "CombineColor", *channels[:][::-1])


@pytest.mark.parametrize(
    ("factor", "muted", "colour"),
    [(1, True, ORANGE), (0, False, ORANGE), (0.5, False, (146, 86, 40)), (1, False, (0, 0, 40))],
)
def test_multiply_counts_as_it_renders(blocks_of, factor, muted, colour):
    obj, tree, inputs = dressed()
    mix = node(
        tree, "MixRGB", factor, picture(tree, [[ORANGE]]), (0, 0, 1, 1), blend_type="MULTIPLY", mute=muted
    )
    feed(inputs["Base Color"], mix)
    assert set(blocks_of(obj)[0].values()) == {(*colour, 0)}


def test_a_pixel_texture_behind_a_group_still_gives_a_block_a_pixel(blocks_of):
    obj, tree, inputs = dressed()
    pixels = np.random.default_rng(0).integers(0, 256, (4, 4, 3))
    feed(inputs["Base Color"], picture(tree, pixels[..., ::-1]))
    wanted, _ = blocks_of(obj)
    shader = in_group(
        tree, "Shader", lambda *at: node(at[0], "BsdfDiffuse", swapped(*at)), picture(tree, pixels)
    )
    show(tree, shader)
    assert len(wanted) == 64 and blocks_of(obj) == (wanted, "")


@pytest.mark.parametrize("mode", ["OBJECT", "EDIT"])
def test_attributes_reach_the_nodes(blocks_of, mode):
    obj, tree, inputs = dressed(stairs())
    feed(inputs["Base Color"], in_group(tree, "Color", swapped, node(tree, "VertexColor")))
    bpy.ops.object.mode_set(mode=mode)
    looks, _ = blocks_of(obj)
    assert obj.mode == mode and looks.keys() == set(CELLS)
    assert all(looks[cell][:3] == colour_of(cell)[::-1] for cell in CELLS if cell[1] != 1)


def test_a_procedural_texture_colours_each_block_of_a_merged_face(blocks_of):
    mesh = cube_mesh([(0, 0, 0), (0, 0, 1)])
    for vertex in mesh.vertices[:8]:
        vertex.co.x *= 5
    obj, tree, inputs = dressed(link("Bar", mesh))
    place = node(tree, "VectorMath", node(tree, "NewGeometry"), (1, 0, 0), operation="MULTIPLY")
    place = node(tree, "VectorMath", place, (0.1, 0.5, 0.5))
    feed(inputs["Base Color"], node(tree, "TexChecker", place, (1, 0, 0, 1), (0, 0, 1, 1), 1))
    for start in (0, 1):
        obj.location.x = start
        looks, _ = blocks_of(obj)
        assert len(looks) == 6 and [looks[x, 0, 0][0] for x in range(5)] == [
            255 * ((x + start) % 2) for x in range(5)
        ]


def test_linked_duplicates_keep_their_object_colours(blocks_of):
    first, tree, inputs = dressed(link("First", cube_mesh()))
    second = link("Second", first.data)
    first.color, second.color, second.location.x = (1, 0, 0, 1), (0, 1, 0, 1), 1
    feed(inputs["Base Color"], node(tree, "ObjectInfo").node.outputs["Color"])
    assert blocks_of(first, second)[0] == {(0, 0, 0): (255, 0, 0, 0), (1, 0, 0): (0, 255, 0, 0)}


def test_only_what_an_emission_map_lights_glows(blocks_of):
    obj, tree, inputs = dressed()
    feed(inputs["Base Color"], picture(tree, [[ORANGE] * 4] * 4))
    feed(inputs["Emission Color"], picture(tree, [[(0, 0, 0)] * 4] * 3 + [[BLUE] * 4]))
    inputs["Emission Strength"].default_value = 3
    looks, _ = blocks_of(obj)
    assert (looks[1, 0, 1], looks[1, 0, 3]) == ((*ORANGE, 0), (*BLUE, 3))


def test_lamps_glow_in_their_lights_colour(blocks_of):
    obj, tree, inputs = dressed()
    inputs["Emission Color"].default_value, inputs["Emission Strength"].default_value = (1, 0, 0, 1), 5
    assert set(blocks_of(obj)[0].values()) == {(255, 0, 0, 5)}
    show(tree, node(tree, "Emission", picture(tree, [[BLUE]]), 2))
    assert set(blocks_of(obj)[0].values()) == {(*BLUE, 2)}
    show(tree, swapped(tree, picture(tree, [[BLUE]])))
    assert set(blocks_of(obj)[0].values()) == {(*BLUE[::-1], 1)}


def test_a_transparent_shader_cuts_holes_and_leaves_glass(blocks_of):
    obj, tree, _ = dressed()
    for face in obj.data.polygons[1:]:  # One side is left.
        for corner in face.loop_indices:
            obj.data.uv_layers[0].uv[corner].vector *= 0.2
    colour = picture(tree, [[(*RED, 0)] * 4] + [[(*RED, 102)] * 4] * 3)
    shaders = node(tree, "BsdfTransparent"), node(tree, "BsdfDiffuse", colour)
    show(tree, node(tree, "MixShader", colour.node.outputs["Alpha"], *shaders))
    assert set(blocks_of(obj)[0].values()) == {(*RED, 0)}


def test_toon_shading_gives_the_lit_colour(blocks_of):
    obj, tree, inputs = dressed()
    lit = node(tree, "ShaderToRGB", node(tree, "BsdfDiffuse", picture(tree, [[RED]])))
    feed(inputs["Base Color"], swapped(tree, lit))
    assert set(blocks_of(obj)[0].values()) == {(*RED[::-1], 0)}


def test_an_image_that_does_not_repeat(blocks_of):
    obj, tree, inputs = dressed()
    colour = picture(tree, [[RED, BLUE]], extension="EXTEND")
    feed(colour.node.inputs["Vector"], node(tree, "Mapping", node(tree, "UVMap"), (1, 0, 0)))
    feed(inputs["Base Color"], colour)
    assert set(blocks_of(obj)[0].values()) == {(*BLUE, 0)}


def test_unsaved_paint_counts_and_stays(blocks_of, tmp_path):
    obj, tree, inputs = dressed()
    colour = picture(tree, [[RED]])
    colour.node.image.save(filepath=str(tmp_path / "skin.png"))
    image = colour.node.image = bpy.data.images.load(str(tmp_path / "skin.png"))
    image.pixels = (0, 0, 1, 1)
    feed(inputs["Base Color"], swapped(tree, colour))
    assert set(blocks_of(obj)[0].values()) == {(255, 0, 0, 0)}
    assert image.is_dirty and image.pixels[:] == (0, 0, 1, 1)


def test_what_cannot_be_evaluated_is_named(blocks_of):
    obj, tree, inputs = dressed()
    colour = picture(tree, [[RED]])
    colour.node.image.source, colour.node.image.filepath = "FILE", "//gone.png"
    feed(inputs["Base Color"], swapped(tree, colour))
    looks, notes = blocks_of(obj)
    assert set(looks.values()) == {(170, 170, 170, 0)} and '"Picture" is missing' in notes
    feed(inputs["Base Color"], node(tree, "Attribute", attribute_type="INSTANCER"))
    assert "Realize the instances" in blocks_of(obj)[1]


def test_plain_materials_are_not_baked(addon):
    """Wired as the glTF importer wires a cut-out."""
    obj, tree, inputs = dressed(stairs())
    colour = picture(tree, [[RED]])
    feed(
        inputs["Base Color"],
        node(tree, "MixRGB", 1, colour, node(tree, "VertexColor"), blend_type="MULTIPLY"),
    )
    below = node(tree, "Math", colour.node.outputs["Alpha"], 0.25, operation="LESS_THAN")
    feed(inputs["Alpha"], node(tree, "Math", 1, below, operation="SUBTRACT"))
    look = addon.scene.looks.read_look(obj.active_material)
    assert (look.needs_baking, look.cutoff) == (False, 0.25)


def test_baking_leaves_the_file_as_it_was(addon):
    def state():
        # Blender 4.2 miscounts users whenever a material is copied, until the file is opened again.
        data = [(each.name, bpy.app.version >= (4, 5) and each.users) for each in bpy.data.user_map()]
        trees = [
            (len(each.nodes), len(each.links), each.nodes.active) for each in (tree, *bpy.data.node_groups)
        ]
        return sorted(data), trees, bpy.context.scene.render.engine, bpy.context.selected_objects, handlers[:]

    obj, tree, _ = dressed()
    show(
        tree, in_group(tree, "Shader", lambda *at: node(at[0], "BsdfDiffuse", at[1]), picture(tree, [[RED]]))
    )
    tree.nodes["Principled BSDF"].inputs["Roughness"].keyframe_insert("default_value")
    bpy.ops.ed.undo_push()
    obj.modifiers.new("Mirror", "MIRROR")
    link("Later", None)
    select(obj)
    bpy.ops.ed.undo_push()
    bpy.context.view_layer.update()
    handlers, heard = bpy.app.handlers.depsgraph_update_post, []
    handlers.append(
        lambda _, graph: heard.extend((each.id.name, each.is_updated_geometry) for each in graph.updates)
    )
    before = state()
    addon.scene.sources.Reader([obj])
    after = state()
    handlers.pop()
    assert after == before
    assert not any(
        name in ("Paint", "Picture") or (name == "Box" and is_reshaped) for name, is_reshaped in heard
    )
    bpy.ops.ed.undo()
    assert "Later" not in bpy.data.objects


def test_live_follows_an_edit_inside_a_group(settle):
    _, tree, inputs = dressed(stairs())
    feed(
        inputs["Base Color"],
        in_group(tree, "Color", lambda group, _: node(group, "Gamma", (1, 0, 0, 1)), None),
    )
    result = go_live(settle)
    assert palette(result) == {(255, 0, 0)}
    bpy.data.node_groups[0].nodes["Gamma"].inputs[0].default_value = (0, 1, 0, 1)
    assert settle() == 1 and palette(result) == {(0, 255, 0)}


def test_patches_do_not_overlap_and_are_filled_from_their_own_triangle(addon):
    random = np.random.default_rng(0)
    triangles = random.normal(size=(40, 3, 3)) * random.uniform(0, 1, (40, 3, 1)) ** 3
    atlas = addon.scene.atlas.lay_out(triangles, np.zeros((40, 3, 2)))
    owners, held = np.full((2, *atlas.size[::-1]), -1)
    for face, ((left, bottom), (width, height)) in enumerate(zip(atlas.origins, atlas.sizes, strict=True)):
        for x, y in itertools.product(range(width), range(height)):
            assert owners[bottom + y, left + x] == -1
            owners[bottom + y, left + x] = face
            if (x + 0.5) / (width + 0.01) + (y + 0.5) / (height + 0.01) <= 1:
                held[bottom + y, left + x] = face
    np.testing.assert_array_equal(atlas.completed(held), owners)
