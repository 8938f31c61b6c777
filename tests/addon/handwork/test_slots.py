"""The artist's materials and images stay, and Unvoxel's own come and go."""

import bpy
import numpy as np
import pytest
from scenes import (
    CELLS,
    RED,
    add_block,
    assert_baked_like_stairs,
    baked_colours,
    census,
    cube_mesh,
    earlier,
    link,
    material,
    reopen,
    shader_of,
    stairs,
    update,
    upscale,
)

TOP = (0, 1, 4)


def worn_at(obj, point):
    return obj.material_slots[obj.data.polygons[obj.closest_point_on_mesh(point)[3]].material_index].material


def test_added_and_object_linked_slots_keep_their_faces_when_our_own_slots_multiply():
    mesh = cube_mesh(CELLS)
    metal, shader = material(RED)
    mesh.materials.append(material(RED)[0])
    mesh.materials.append(metal)
    mesh.polygons.foreach_set(
        "material_index", np.repeat([cell[0] == 3 for cell in CELLS], 6).astype(np.int32)
    )
    link("Stairs", mesh)
    result, gold = upscale(scale="4"), material()[0]
    result.data.materials.append(None)
    result.material_slots[1].link, result.material_slots[1].material = "OBJECT", gold
    for face in result.data.polygons:
        face.material_index = face.center.y > 3.2
    for metallic, slots in ((1, 3), (0.5, 3), (0, 2)):
        shader.inputs["Metallic"].default_value = metallic
        update(result)
        bpy.context.view_layer.update()
        assert worn_at(result, (0.5, 5, 3.5)) == gold and len(result.material_slots) == slots
        assert shader_of(worn_at(result, (4, 1.5, 0.5))).inputs["Metallic"].default_value == metallic
        assert worn_at(result, (0, 1, 1)).name == "Unvoxel"


def rename(paint):
    paint.name = "Skin"


def roughen(paint):
    shader_of(paint).inputs["Roughness"].default_value = 0.875


def add_a_node(paint):
    paint.node_tree.nodes.new("ShaderNodeTexNoise")


def cull(paint):
    paint.use_backface_culling = True


def tag(paint):
    paint["surface"] = "wood"


@pytest.mark.parametrize("edit", [rename, roughen, add_a_node, cull, tag])
def test_an_edited_material_stays_and_is_not_reused(edit):
    source, result = stairs(), upscale(scale="2")
    edited = result.active_material
    stairs("Before")
    assert upscale().active_material == edited
    edit(edited)
    add_block(source, TOP)
    update(result)
    stairs("After")
    assert result.active_material == edited != upscale().active_material and not earlier(result)


def test_an_edited_material_shows_each_new_bake_and_keeps_its_own_texture_in_place(tmp_path):
    stairs()
    result = upscale(scale="4", texture=True)
    paint = result.active_material
    paint.name = "Wood"
    node = paint.node_tree.nodes.new("ShaderNodeTexImage")
    node.image = bpy.data.images.new("Scratches", 4, 4)
    paint.node_tree.links.new(node.outputs["Color"], shader_of(paint).inputs["Roughness"])
    uvs, counts = [each.vector[:] for each in result.data.uv_layers[0].uv], []
    for scale in ("8", "2", "4"):
        result.unvoxel.settings.scale = scale
        update(result)
        assert_baked_like_stairs(result)
        (link,) = shader_of(result.active_material).inputs["Roughness"].links
        assert (result.active_material.name, link.from_node.image.name) == ("Wood", "Scratches")
        counts.append(census())
    (rendered,) = (layer for layer in result.data.uv_layers if layer.active_render)
    assert np.allclose([each.vector[:] for each in rendered.uv], uvs, atol=0.02)
    assert counts[0] == counts[1] >= counts[2]  # The last bake is the first, whose image is still there.
    assert len(result.active_material.node_tree.nodes) == 5


def test_an_edited_material_follows_bake_texture_on_and_off():
    stairs()
    result = upscale(scale="2")
    roughen(result.active_material)
    for baked in (True, False):
        result.unvoxel.settings.texture = baked
        update(result)
        inputs = shader_of(result.active_material).inputs
        assert inputs["Base Color"].links[0].from_node.type == ("TEX_IMAGE" if baked else "VERTEX_COLOR")
        assert inputs["Roughness"].default_value == 0.875
        assert census() == [2, 2, 1, baked, 0]


@pytest.mark.parametrize("packed", [False, True])
def test_paint_on_the_baked_image_stays_in_the_file(tmp_path, packed):
    source, result = stairs(), upscale(scale="2", texture=True)
    (image,) = bpy.data.images
    image.pixels = (0, 1, 0, 1) * (len(image.pixels) // 4)
    if packed:
        image.pack()
    for height in (4, 5):
        add_block(source, (0, 1, height))
        update(result)
    result = reopen(tmp_path / "work.blend")["Stairs Smooth"]
    (kept,) = earlier(result)
    assert_baked_like_stairs(result)
    assert kept["unvoxel_earlier"] == "texture paint" and (baked_colours(kept) == (0, 255, 0)).all()
