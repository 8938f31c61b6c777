"""One odd part does not decide the blocks of the rest. It gets its own, or is left as it is."""

from dataclasses import replace

import numpy as np
import pytest
import trimesh
from blocky_meshes import (
    PALETTE,
    assert_same_blocks,
    box_quads,
    boxes,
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
from scipy.spatial.transform import Rotation

from unvoxel import load, upscale
from unvoxel.blocks.finding import scene_in
from unvoxel.blocks.from_mesh import pieces_of
from unvoxel.blocks.grid import Blocks
from unvoxel.blocks.source import FAINTEST, SourceMaterial, SourceMesh, some_faces
from unvoxel.blocks.to_mesh import block_mesh
from unvoxel.core.colour import to_linear
from unvoxel.core.mesh import placed, scaled_normals
from unvoxel.core.palette import Material
from unvoxel.core.parts import Part
from unvoxel.core.transforms import affine, transformed
from unvoxel.options import Options

seeds = st.integers(0, 2**32 - 1)
quick = settings(max_examples=10, deadline=None, derandomize=True, database=None)
NOISE = np.random.default_rng(0).integers(0, 256, (16, 16, 4), np.uint8) | np.uint8([0, 0, 0, 255])
GRASS, STONE, WATER = (90, 150, 60), (120, 120, 120), (10, 20, 250)
X, Y = np.indices((14, 12))
HEIGHTS = (4.5 + 2 * np.sin(X / 3) + 1.5 * np.cos(Y / 3)).astype(int)
HILL = Blocks((np.arange(HEIGHTS.max()) < HEIGHTS[..., None]).astype(np.uint16), PALETTE)
TOP = np.array([9, 4, HEIGHTS[9, 4]])


def pieces(mesh, **options):
    return pieces_of(mesh, Options(**options))


def area(surface):
    return np.linalg.norm(scaled_normals(surface.vertices, surface.faces), axis=1)


def on_top(*bounds):
    return boxes(*(TOP + each for each in bounds), colour=STONE)


def water(level):
    sheets = [rectangle(2, 1, level - 0.125, cell, cell + 1) for cell in np.argwhere(level > HEIGHTS)]
    return from_quads(sheets, [WATER] * len(sheets))


def tiled(ground, thing, texture):
    """Each face of the ground shows NOISE, and each of the thing all of the texture."""
    ground = with_texture(ground, NOISE, 1 / 16)
    square = np.array([(0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)], float).reshape(2, 3, 2)
    return SourceMesh(
        np.vstack([ground.vertices, thing.vertices]),
        np.vstack([ground.faces, thing.faces + len(ground.vertices)]),
        uvs=np.vstack([ground.uvs, np.tile(square, (len(thing.faces) // 2, 1, 1))]),
        face_materials=np.repeat([0, 1], [len(ground.faces), len(thing.faces)]),
        materials=(*ground.materials, SourceMaterial(texture=texture, cutoff=FAINTEST)),
    )


def heights_at(surface, chosen, places):
    """Of the highest of the chosen faces over each (x, y), or -inf."""
    triangles = surface.vertices[surface.faces[chosen]].astype(float)
    triangles = triangles[np.abs(trimesh.triangles.cross(triangles)[:, 2]) > 1e-9]
    inverses = np.linalg.inv(np.insert(triangles[..., :2], 2, 1, 2))
    weights = np.einsum("pi,fij->pfj", np.insert(places, 2, 1, 1), inverses)
    return np.where(weights.min(2) > -1e-6, (weights * triangles[..., 2]).sum(2), -np.inf).max(1)


def has_colour(surface, colour):
    return (surface.palette.colours[surface.labels] == colour).all(1)


THINGS = {
    "torch": on_top([(7 / 16, 7 / 16, 0), (9 / 16, 9 / 16, 10 / 16)]),
    "slab": on_top([(0, 0, 0), (1, 1, 0.5)]),
    "stairs": on_top([(0, 0, 0), (1, 1, 0.5)], [(0, 0.5, 0.5), (1, 1, 1)]),
    "decal": from_quads([rectangle(1, -1, -0.01, (1.2, 3.1), (1.9, 3.7))], [STONE]),
}


@pytest.mark.parametrize("merge", [False, True])
@pytest.mark.parametrize("name", THINGS)
def test_a_partial_block_is_left_as_it_is(name, merge):
    matrix = affine(Rotation.from_euler("zx", (25, 10), degrees=True).as_matrix() * 0.3, (5, 6, 7))
    thing = moved(THINGS[name], matrix)
    main, kept = pieces(joined(moved(shell(HILL, merge), matrix), thing))
    assert_same_blocks(main, HILL, matrix)
    assert area(placed(kept.surface, kept.transform)).sum() == pytest.approx(area(thing).sum(), rel=1e-3)
    assert has_colour(kept.surface, STONE).all()
    assert "left as they are" in main.notes[0]


@pytest.mark.parametrize("options", [{}, {"block_size": 1}])
def test_a_slab_is_told_from_the_ground_when_the_faces_between_are_dropped(options):
    mesh = joined(shell(HILL), THINGS["slab"])
    middles = mesh.vertices[mesh.faces].mean(1)
    main, kept = pieces(
        only(mesh, (np.abs(middles - TOP - (0.5, 0.5, 0)) > (0.4, 0.4, 0.01)).any(1)), **options
    )
    assert_same_blocks(main, HILL)
    assert area(kept.surface).sum() == pytest.approx(3)


def test_voxel_art_keeps_a_fine_detail_among_large_blocks():
    fine = np.pad(np.kron(HILL.labels, np.ones((2, 2, 2), np.uint16)), ((0, 0), (0, 0), (0, 1)))
    fine[tuple(2 * TOP)] = 2
    (found,) = pieces(shell(Blocks(fine, PALETTE), merge=True))
    assert (found.block_size, found.filled.sum()) == (pytest.approx(1), np.count_nonzero(fine))


@quick
@given(seed=seeds, is_turned=st.booleans(), size=st.sampled_from([1, 0.37]))
def test_a_second_model_gets_a_lattice_of_its_own(seed, is_turned, size):
    rng, other = np.random.default_rng(seed), Blocks(HILL.labels[:9, :8] * np.uint16(3), PALETTE)
    turn = Rotation.random(None, rng).as_matrix() if is_turned else np.eye(3)
    matrix = affine(turn * size, (14, 0, 0) + rng.uniform(0.1, 0.9, 3))
    first, second = pieces(joined(shell(HILL), moved(shell(other), matrix)))
    assert_same_blocks(first, HILL)
    assert_same_blocks(second, other, matrix)


@quick
@given(seed=seeds)
def test_turned_boxes_keep_every_pixel(seed):
    rng = np.random.default_rng(seed)
    sizes = [(9, 7, 12), (4, 5, 6), (2, 3, 4)]
    mesh = with_texture(boxes(*(((0, 0, 0), size) for size in sizes)), NOISE)
    alone = [load(with_texture(boxes(((0, 0, 0), size)), NOISE)) for size in sizes]
    for index, scale in enumerate((1, 0.8, 1)):
        matrix = affine(Rotation.random(None, rng).as_matrix() * scale, rng.normal(size=3) * 5)
        mesh.vertices[24 * index :][:24] = transformed(mesh.vertices[24 * index :][:24], matrix)
    for found, wanted in zip(pieces(mesh), alone, strict=True):
        assert sorted(found.labels.shape) == sorted(wanted.labels.shape)
        sides = [block_mesh(each) for each in (found, wanted)]
        np.testing.assert_array_equal(*(np.sort(each.palette.colours[each.labels], 0) for each in sides))


def test_no_block_is_finer_than_a_pixel_but_across_a_thin_blade():
    sword = boxes(((0, 0, 0), (1, 1, 8)), ((-3, -0.5, 8), (4, 1.5, 9.5)), ((-1, 0.26, 9.5), (2, 0.74, 29.5)))
    assert sorted(each.labels.shape for each in pieces(with_texture(sword, NOISE))) == [
        (1, 1, 8),
        (3, 1, 20),
        (7, 2, 2),
    ]


@pytest.mark.parametrize("kind", ["plant", "pane"])
def test_a_cut_out_keeps_its_pixels_and_its_holes(kind):
    texture = NOISE.copy()
    texture[1:-1, 1:-1, 3] = 0
    plant = [[(0, 0, 0), (1, 1, 0), (1, 1, 1), (0, 0, 1)]]
    quads = TOP + np.array(plant if kind == "plant" else box_quads((0, 0, 0), (1, 1, 1))[5:])
    thing = from_quads(quads, [STONE])
    main, kept = pieces(tiled(shell(HILL), thing, texture))
    np.testing.assert_array_equal(main.filled, HILL.filled)
    shares = np.bincount(kept.surface.labels, area(kept.surface))[1:] / area(thing).sum()
    np.testing.assert_allclose(shares, np.full(60, 1 / 256), rtol=1e-3)
    assert set(map(bytes, kept.surface.palette.colours[1:])) == set(
        map(bytes, texture[texture[..., 3] > 0, :3])
    )


def test_leaves_with_small_holes_are_whole_blocks():
    leaves = np.full((16, 16, 4), (*GRASS, 255), np.uint8)
    leaves[5:11, 5:11] = 0
    (found,) = pieces(tiled(shell(HILL), on_top([(0, 0, 0), (1, 1, 1)]), leaves))
    assert tuple(found.palette.colours[found.labels[tuple(TOP)]]) == GRASS


def test_a_wall_of_frames_alone_is_built_of_its_pixels():
    frame = NOISE.copy()
    frame[1:-1, 1:-1, 3] = 0
    (found,) = pieces(with_texture(boxes(*(((x, 0, 0), (x + 1, 1, 1)) for x in range(9))), frame, 1 / 16))
    assert found.labels.shape == (144, 16, 16) and not found.filled[:, 1:-1, 1:-1].any()


def test_faint_pixels_are_glass():
    glass = np.full((16, 16, 4), (*WATER, 102), np.uint8)
    (found,) = pieces(tiled(shell(HILL), on_top([(0, 0, 0), (1, 1, 1)]), glass))
    ((label, material),) = found.palette.materials.items()
    assert (found.labels[tuple(TOP)], material.transmission) == (label, 0.6)


@quick
@given(seed=seeds)
def test_each_side_of_a_block_keeps_its_colour(seed):
    mesh = shell(random_blocks(seed, (6, 5, 7)))
    colours = np.random.default_rng(seed).integers(0, 256, (len(mesh.faces) // 2, 3), np.uint8)
    found = block_mesh(load(replace(mesh, colours=to_linear(colours).repeat(6, 0).reshape(-1, 3, 3))))
    wanted = dict(zip(map(tuple, mesh.vertices.reshape(-1, 4, 3).mean(1)), map(tuple, colours), strict=True))
    middles = found.vertices[found.faces.reshape(-1, 6)[:, [0, 2]]].mean(1)
    shown = found.palette.colours[found.labels[::2]]
    assert dict(zip(map(tuple, middles), map(tuple, shown), strict=True)) == wanted


def test_objects_that_only_dress_another_are_searched_with_it():
    far = moved(THINGS["slab"], affine(np.eye(3), (0, 0, 9)))
    meshes = {"Torch": THINGS["torch"], "Water": water(4), "Hill": shell(HILL), "Kite": far}
    scene = scene_in([Part(name, mesh) for name, mesh in meshes.items()], Options())
    assert {part.name: len(part.model.pieces) for part in scene.parts} == {"Hill": 2, "Kite": 1}


def test_a_small_object_of_a_textured_world_is_not_taken_for_pixels():
    world = tiled(shell(HILL), on_top([(0, 0, 3), (1, 1, 4)]), NOISE)
    parts = [Part(name, some_faces(world, world.face_materials == at)) for at, name in enumerate("ab")]
    (part,) = scene_in(parts, Options()).parts
    assert part.model.pieces[0].filled.sum() == HILL.filled.sum() + 1


def test_an_inflated_layer_in_an_object_of_its_own_colours_the_box_within():
    hair = np.full((16, 16, 4), (*STONE, 255), np.uint8)
    hair[8:10, :, 3] = 0
    head = with_texture(boxes(((0, 0, 0), (8, 8, 8))), NOISE)
    materials = (*head.materials, SourceMaterial(texture=hair))
    head = replace(head, materials=materials, face_materials=np.zeros(12, int))
    hat = replace(head, vertices=head.vertices * 9 / 8 - 0.5, face_materials=np.ones(12, int))
    (part,) = scene_in([Part("Hat", hat), Part("Head", head)], Options()).parts
    (found,) = part.model.pieces
    front = found.palette.colours[found.labels_from(4)[3, 0]]
    assert (part.name, (front == STONE).all(1).tolist()) == ("Head", [True] * 6 + [False] * 2)


def test_pools_at_two_levels_stay_at_them():
    kept = pieces(joined(shell(HILL), water(4), water(6)))[-1]
    assert np.unique(kept.surface.vertices[:, 2]).tolist() == [3.875, 5.875]


def test_a_plain_sheet_stays_thin():
    assert load(from_quads([rectangle(1, -1, 0, (0, 0), (8, 8))], [STONE])).labels.shape == (16, 1, 16)


def test_a_mark_on_one_side_of_a_symmetric_shape_is_not_mirrored():
    mesh = shell(Blocks(np.ones((4, 4, 4), np.uint16), PALETTE))
    middles = mesh.vertices[mesh.faces].mean(1)
    mesh.colours[(np.abs(middles - (4, 2.5, 3.5)) < (0.01, 0.5, 0.5)).all(1)] = to_linear(np.uint8(WATER))
    smooth = upscale(mesh).mesh
    marked = smooth.vertices[smooth.faces[has_colour(smooth, WATER)]]
    np.testing.assert_allclose(marked.min((0, 1)), (3.9, 2, 3), atol=0.2)


def test_a_glb_shows_both_sides_of_a_plant(tmp_path):
    plant = from_quads(TOP + np.array([[(0, 0, 0), (1, 1, 0), (1, 1, 1), (0, 0, 1)]]), [STONE])
    for mesh, wanted in ((boxes(((0, 0, 0), (1, 2, 3))), False), (joined(shell(HILL), plant), True)):
        upscale(mesh, style="blocks", scale=2).save(tmp_path / "model.glb")
        assert (b'"doubleSided":true' in (tmp_path / "model.glb").read_bytes()) == wanted


@pytest.mark.parametrize(("alpha", "transmission"), [(0.4, 0.6), (0, 0), (1, 0)])
def test_a_dissolved_material_is_glass(tmp_path, alpha, transmission):
    (tmp_path / "pane.mtl").write_text(f"newmtl pane\nKd 0 0 1\nd {alpha}\n", encoding="utf-8")
    text = "mtllib pane.mtl\nusemtl pane\nv 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nf 1 2 3 4\n"
    (tmp_path / "pane.obj").write_text(text, encoding="utf-8")
    assert load(tmp_path / "pane.obj").palette.materials.get(1, Material()).transmission == transmission


@pytest.fixture(scope="module")
def landscape():
    ground = shell(HILL)
    ground.colours[scaled_normals(ground.vertices, ground.faces)[:, 2] > 0] = to_linear(np.uint8(GRASS))
    return upscale(joined(ground, THINGS["slab"], water(4))).mesh


def test_grass_covers_the_slopes_and_not_the_cliffs(landscape):
    normals, is_land = scaled_normals(landscape.vertices, landscape.faces), ~has_colour(landscape, STONE)
    is_land &= ~has_colour(landscape, WATER)
    slopes, is_grass = normals[:, 2] / area(landscape), has_colour(landscape, GRASS)
    assert np.average(is_grass, weights=area(landscape) * is_land * (slopes > 0.7)) > 0.99
    assert np.average(is_grass, weights=area(landscape) * is_land * (slopes < 0.3)) < 0.01


def test_a_slab_rests_on_the_smooth_ground(landscape):
    places = TOP[:2] + np.random.default_rng(0).uniform(0.05, 0.95, (20, 2))
    is_slab = has_colour(landscape, STONE)
    ground, top = (heights_at(landscape, chosen, places) for chosen in (~is_slab, is_slab))
    assert np.ptp(ground) > 0.1
    np.testing.assert_allclose(top - ground, 0.5, atol=0.1)


def test_water_stays_level_and_reaches_the_smooth_shore(landscape):
    places = np.random.default_rng(0).uniform(1, (13, 11), (400, 2))
    is_water = has_colour(landscape, WATER)
    ground, level = (heights_at(landscape, chosen, places) for chosen in (~is_water, is_water))
    assert (HEIGHTS[tuple(places.astype(int).T)][ground < 3.85] >= 4).any()
    np.testing.assert_allclose(level[ground < 3.85], 3.875, atol=1e-4)
