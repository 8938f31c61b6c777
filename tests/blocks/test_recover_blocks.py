"""A blocky mesh gives back the blocks it was made from."""

from dataclasses import replace

import numpy as np
import pytest
from blocky_meshes import (
    PALETTE,
    assert_same_blocks,
    boxes,
    cubes,
    from_quads,
    joined,
    moved,
    only,
    random_blocks,
    rectangle,
    shell,
    with_texture,
)
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage
from scipy.spatial.transform import Rotation

from unvoxel import UnvoxelError, load
from unvoxel.blocks.grid import Blocks
from unvoxel.blocks.source import SourceMaterial, SourceMesh
from unvoxel.blocks.to_mesh import block_mesh
from unvoxel.core.colour import GREY, to_linear, to_srgb
from unvoxel.core.palette import Material
from unvoxel.core.transforms import affine, transformed

seeds = st.integers(0, 2**32 - 1)
quick = settings(max_examples=12, deadline=None, derandomize=True, database=None)
BUILDS = {"sides": shell, "merged": lambda blocks: shell(blocks, merge=True), "cubes": cubes}


def colours_of(blocks):
    return blocks.palette.colours[blocks.labels]


def test_every_srgb_level_survives_linear_light():
    levels = np.arange(256, dtype=np.uint8)
    np.testing.assert_array_equal(to_srgb(to_linear(levels)), levels)


@pytest.mark.parametrize("build", BUILDS)
@quick
@given(seed=seeds, exponent=st.integers(-7, 7), stretched=st.booleans(), mirrored=st.booleans())
def test_turned_scaled_and_rounded(build, seed, exponent, stretched, mirrored):
    rng, blocks = np.random.default_rng(seed), random_blocks(seed)
    scale = (
        10.0**exponent * (rng.uniform(0.4, 2.5, 3) if stretched else np.ones(3)) * [1, 1 - 2 * mirrored, 1]
    )
    matrix = affine(Rotation.random(None, rng).as_matrix() * scale, rng.normal(size=3) * 50 * 10.0**exponent)
    mesh = moved(BUILDS[build](blocks), matrix)
    found = load(replace(mesh, vertices=mesh.vertices.astype(np.float32)))
    assert_same_blocks(found, blocks, matrix)
    assert found.fit == "keep"
    heights = found.transform[2, :3] / np.linalg.norm(found.transform[:3, :3], axis=0)
    assert heights[2] > np.abs(heights).max() - 1e-3


@pytest.mark.parametrize("axes", [np.diag([1, 2, 3]), [[1, 0.4, 0], [0, 1, 0.3], [0, 0, 1]]])
@pytest.mark.parametrize("build", BUILDS)
def test_whole_number_stretch_and_shear(build, axes):
    blocks, matrix = random_blocks(1), affine(axes, (0, 0, 0))
    assert_same_blocks(load(moved(BUILDS[build](blocks), matrix)), blocks, matrix)


@quick
@given(seed=seeds)
def test_shaky_vertices_and_any_winding(seed):
    rng, blocks = np.random.default_rng(seed), random_blocks(seed)
    mesh = shell(blocks, merge=True)
    faces = np.where(rng.random((len(mesh.faces), 1)) < 0.5, mesh.faces, mesh.faces[:, ::-1])
    vertices = mesh.vertices + rng.uniform(-0.004, 0.004, mesh.vertices.shape)
    assert_same_blocks(load(replace(mesh, vertices=vertices, faces=faces)), blocks)


@pytest.mark.parametrize("inside_out", [False, True])
@quick
@given(seed=seeds)
def test_no_bottom_and_a_hole(inside_out, seed):
    blocks = random_blocks(seed)
    mesh = shell(blocks)
    kept = mesh.vertices[mesh.faces, 2].max(1) > 0
    kept[2 * (seed % (len(kept) // 2)) + np.arange(2)] = False
    mesh = only(mesh, kept)
    found = load(replace(mesh, faces=mesh.faces[:, ::-1]) if inside_out else mesh)
    np.testing.assert_array_equal(*(ndimage.binary_fill_holes(each.filled) for each in (found, blocks)))


def test_single_inner_walls():
    blocks = random_blocks(2)
    mesh = cubes(blocks)
    _, first = np.unique(mesh.vertices.reshape(-1, 4, 3).mean(1), axis=0, return_index=True)
    assert_same_blocks(load(only(mesh, (2 * first[:, None] + [0, 1]).ravel())), blocks)


@pytest.mark.parametrize("size", [0.8, 0.98, 1.05])
def test_cubes_that_stand_apart_or_overlap(size):
    blocks = random_blocks(3)
    assert_same_blocks(load(cubes(blocks, size)), blocks)


def test_cuts_across_faces_do_not_hide_the_lattice():
    blocks = random_blocks(4)
    mesh = shell(blocks, merge=True)
    weights = np.random.default_rng(0).dirichlet((3, 3, 3), len(mesh.faces))
    points = (mesh.vertices[mesh.faces] * weights[..., None]).sum(1)
    middle = len(mesh.vertices) + np.arange(len(points))
    faces = [np.column_stack([mesh.faces[:, k - 1], mesh.faces[:, k], middle]) for k in range(3)]
    cut = SourceMesh(np.vstack([mesh.vertices, points]), np.vstack(faces), np.vstack([mesh.colours] * 3))
    assert_same_blocks(load(cut), blocks)


def test_subdivided_faces_merge_unless_colour_needs_them():
    blocks = random_blocks(5)
    fine = np.kron(blocks.labels, np.ones((2, 2, 2), np.uint16))
    assert_same_blocks(load(shell(Blocks(fine, PALETTE))), blocks, np.diag([2, 2, 2, 1]))
    spot = tuple(np.argwhere(fine)[0])
    fine[spot] = fine[spot] % 4 + 1
    assert_same_blocks(load(shell(Blocks(fine, PALETTE), merge=True)), Blocks(fine, PALETTE))


def test_plain_boxes_get_the_largest_cubes_that_fit():
    found = load(boxes(((0, 0, 0), (6, 9, 15)), ((3, 3, 12), (12, 6, 21))))
    np.testing.assert_allclose(found.transform, np.diag([3, 3, 3, 1]), atol=1e-9)
    assert found.filled.sum() == 2 * 3 * 5 + 3 * 1 * 3 - 1


@quick
@given(seed=seeds)
def test_block_mesh_round_trip(seed):
    blocks = random_blocks(seed)
    surface = block_mesh(blocks)
    a, b, c = surface.vertices[surface.faces.T]
    assert (np.cross(a, b) * c).sum() / 6 == pytest.approx(blocks.filled.sum())
    np.testing.assert_array_equal(np.cross(b - a, c - a), surface.normals[:, 0])
    colours = to_linear(surface.palette.colours[surface.labels])[:, None].repeat(3, 1)
    found = load(SourceMesh(surface.vertices, surface.faces, colours))
    assert_same_blocks(found, blocks)
    np.testing.assert_array_equal(found.filled, blocks.filled)


def test_a_sealed_room_stays_hollow_and_is_pointed_out():
    room = Blocks(np.pad(np.zeros((8, 8, 8), np.uint16), 1, constant_values=1), PALETTE)
    found = load(shell(room, merge=True))
    np.testing.assert_array_equal(found.filled, room.filled)
    assert "sealed hollow" in found.notes[0]


def test_material_colours_properties_and_palette_textures():
    blocks = random_blocks(6)
    mesh = shell(blocks, merge=True)
    labels = (to_srgb(mesh.colours[:, :1]) == PALETTE.colours).all(2).argmax(1)
    glow = Material(emission=2)
    materials = [SourceMaterial(tuple(to_linear(colour))) for colour in PALETTE.colours]
    materials[3] = replace(materials[3], properties=glow)
    found = load(replace(mesh, colours=None, face_materials=labels, materials=tuple(materials)))
    assert_same_blocks(found, blocks)
    ((label, properties),) = found.palette.materials.items()
    assert (found.palette.colours[label].tolist(), properties) == ([20, 180, 255], glow)

    uvs = np.stack([(labels + 0.5) / 5, np.full(len(labels), 0.5)], 1)[:, None].repeat(3, 1)
    strip = SourceMaterial(texture=PALETTE.colours[None])
    assert_same_blocks(load(replace(mesh, colours=None, uvs=uvs, materials=(strip,))), blocks)


def test_texture_pixels_become_blocks():
    texture = np.random.default_rng(0).integers(0, 256, (16, 16, 3), np.uint8)
    found = load(with_texture(boxes(((0, 0, 0), (0.5, 0.25, 0.75))), texture, pixel=1 / 16))
    assert found.labels.shape == (8, 4, 12)
    np.testing.assert_array_equal(colours_of(found)[:, 0], texture[::-1][:12, :8].transpose(1, 0, 2))


def test_an_enlarged_pixel_texture_gives_the_same_blocks():
    texture = np.random.default_rng(0).integers(0, 256, (8, 8, 3), np.uint8)
    box = boxes(((0, 0, 0), (8, 4, 6)))
    large = load(with_texture(box, texture.repeat(4, 0).repeat(4, 1), pixel=0.25))
    np.testing.assert_array_equal(colours_of(large), colours_of(load(with_texture(box, texture))))


def test_a_see_through_layer_shows_what_is_under_it():
    head = boxes(((0, 0, 0), (8, 8, 8)), ((-0.25, -0.25, -0.25), (8.25, 8.25, 8.25)))
    skin, hair = np.full((2, 8, 8, 4), 255, np.uint8)
    hair[:] = (90, 40, 0, 255)
    hair[2:, :, 3] = 0
    mesh = with_texture(head, skin)
    mesh.uvs[12:] = mesh.uvs[:12]
    materials = (SourceMaterial(texture=skin), SourceMaterial(texture=hair))
    found = load(replace(mesh, materials=materials, face_materials=np.arange(24) // 12))
    assert found.labels.shape == (8, 8, 8)
    assert colours_of(found)[3, 0, :, 0].tolist() == [255] * 6 + [90] * 2


def test_a_flat_sprite_is_one_block_thick():
    texture = np.full((6, 5, 4), 255, np.uint8)
    texture[[0, 1, 3], [1, 2, 2], 3] = 0
    found = load(with_texture(from_quads([rectangle(1, -1, 0, (0, 0), (6, 5))], [GREY]), texture))
    np.testing.assert_array_equal(found.filled, texture[::-1, :, 3].T[:, None] > 0)


def test_a_turned_limb_is_rebuilt_on_the_pixel_grid():
    texture = np.random.default_rng(0).integers(0, 256, (16, 16, 3), np.uint8)
    mesh = with_texture(boxes(((0, 0, 0), (8, 4, 12)), ((0, 0, 0), (10, 4, 4))), texture)
    turn = affine(Rotation.from_euler("y", 30, degrees=True).as_matrix(), (7, 0, 8))
    mesh.vertices[24:] = transformed(mesh.vertices[24:], turn)
    found = load(mesh)
    np.testing.assert_allclose(found.transform, np.eye(4), atol=1e-6)
    assert found.filled[:8, :, :12].all()
    assert found.filled[8:].sum() == pytest.approx(160, rel=0.15)
    assert "slanted" in found.notes[0]


def test_a_small_slanted_part_does_not_spoil_the_blocks():
    blocks = random_blocks(7)
    stick = moved(
        boxes(((0, 0, 0), (0.2, 0.2, 8))), affine(Rotation.from_rotvec((0.3, 0.4, 0)).as_matrix(), (5, 5, 13))
    )
    found = load(joined(shell(blocks), stick))
    np.testing.assert_allclose(found.transform, np.eye(4), atol=1e-6)
    np.testing.assert_array_equal(found.filled[:11, :10, :12], blocks.filled)
    assert ndimage.label(found.filled[:, :, 12:], np.ones((3, 3, 3)))[1] == 1


def test_block_size_overrides():
    found = load(boxes(((1, 2, 3), (5, 4, 9))), block_size=0.5)
    assert found.labels.shape == (8, 4, 12) and found.filled.all() and found.fit == "keep"
    np.testing.assert_allclose(found.transform, affine(np.eye(3) / 2, (1, 2, 3)))


def test_locked_faces_lock_their_blocks():
    blocks = random_blocks(8)
    mesh = cubes(blocks)
    found = load(replace(mesh, locked=(np.argwhere(blocks.filled)[:, 2] < 3).repeat(12)))
    np.testing.assert_array_equal(found.locked, blocks.filled & (np.arange(12) < 3))


def test_loose_vertices_are_ignored():
    mesh = boxes(((0, 0, 0), (1, 2, 3)))
    found = load(
        replace(mesh, vertices=np.vstack([mesh.vertices, [(1e9, 0, 0), (np.nan, 0, 0)]]), colours=None)
    )
    assert found.labels.shape == (1, 2, 3)
    assert (colours_of(found) == GREY).all()


@pytest.mark.parametrize(
    ("change", "options", "message"),
    [
        ({"faces": np.zeros((0, 3), int)}, {}, "no faces"),
        ({"faces": np.array([[0, 1, 99]])}, {}, "not there"),
        ({"vertices": np.full((24, 3), np.nan)}, {}, "NaN"),
        ({"vertices": np.ones((24, 3))}, {}, "no area"),
        ({}, {"block_size": 1e-6}, "larger block size"),
        ({}, {"block_size": 1, "resolution": 8}, "only one"),
    ],
)
def test_unusable_meshes_are_refused(change, options, message):
    with pytest.raises(UnvoxelError, match=message):
        load(replace(boxes(((0, 0, 0), (1, 1, 1))), **change), **options)


def test_a_mesh_of_100_000_cells_gives_its_blocks():
    """Indices of cells pass 32 bits once a label is packed beside them."""
    blocks = random_blocks(0, (50, 50, 40))
    assert blocks.labels.size == 100_000
    assert_same_blocks(load(shell(blocks)), blocks)
