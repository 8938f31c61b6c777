"""LODs, sets, palettes and normal maps, as files and the API give them."""

import os
from pathlib import Path

import numpy as np
import pytest
import trimesh

import unvoxel
from unvoxel.cli import main
from unvoxel.core.joining import joined
from unvoxel.core.mesh import placed, scaled_normals, unit
from unvoxel.core.tangents import tangents
from unvoxel.core.transforms import affine
from unvoxel.options import Options
from unvoxel.surface.texture.bake import bake_together
from unvoxel.upscaling.pipeline import upscale_blocks

RED, BLUE, GREEN = (200, 40, 30), (30, 80, 220), (20, 180, 60)


def egg(top):
    """Red below, and `top` from 4 blocks up."""
    x, y, z = np.indices((7, 7, 9))
    grid = np.where((z >= 4)[..., None], (*top, 255), (*RED, 255)).astype(np.uint8)
    return grid * (np.hypot(np.hypot(x - 3, y - 3), 0.8 * (z - 4)) < 3.5)[..., None]


def at_middles(image, uvs):
    u, v = (uvs.mean(1) * len(image)).astype(int).T
    return np.asarray(image)[-1 - v, u, :3]


def assert_egg(heights, colours, top):
    assert (colours[heights < 3] == RED).all() and (colours[heights > 5] == top).all()


@pytest.mark.parametrize("more", [[], ["--palette"]])
def test_a_batch_with_lods_gives_one_file_with_one_material(tmp_path, more):
    for name, top in (("blue", BLUE), ("green", GREEN)):
        np.save(tmp_path / name, egg(top))
    inputs, out = map(str, sorted(tmp_path.iterdir())), tmp_path / "pack.glb"
    assert main(["upscale", *inputs, "-o", str(out), "--atlas", "--lods", "--scale", "4", *more]) == 0
    scene, data = trimesh.load_scene(out, process=False), out.read_bytes()
    assert data.count(b"pbrMetallicRoughness") == data.count(b"image/png") == 1
    for name, top in (("blue", BLUE), ("green", GREEN)):
        assert sorted(scene.graph.transforms.children[name]) == [f"{name}_LOD{number}" for number in range(4)]
        levels = [scene.geometry[f"{name}_LOD{number}"] for number in range(4)]
        shares = [len(level.faces) / len(levels[0].faces) for level in levels]
        np.testing.assert_allclose(shares, (1, 1 / 2, 1 / 4, 1 / 8), atol=0.03)
        for level in levels:
            image = np.asarray(level.visual.material.baseColorTexture)
            assert_egg(level.triangles_center[:, 1], at_middles(image, level.visual.uv[level.faces]), top)
            assert (len(image) == 16) == bool(more)


def test_pieces_that_were_mirrored_and_joined_are_baked_in_their_places():
    options = Options(lods=True, lod_count=2, scale=4)
    blue, green = (upscale_blocks(unvoxel.load(egg(top)), options).surface for top in (BLUE, GREEN))
    plain = unvoxel.upscale(egg(GREEN), scale=2).surface
    moves = [affine(np.diag([side, 1, 1]), (20 * place, 0, 0)) for place, side in enumerate((1, -1, 1))]
    (whole,) = bake_together([joined(list(map(placed, (blue, green, plain), moves)))], options)
    for level in (whole, *whole.lods):
        x, _, z = level.vertices[level.faces].mean(1).T
        colours = at_middles(level.texture, level.uvs)
        assert_egg(z[x < 10], colours[x < 10], BLUE)
        assert_egg(z[x > 10], colours[x > 10], GREEN)


@pytest.mark.parametrize("side", [1, -1])
def test_a_normal_map_gives_few_faces_the_full_shapes_normals(side):
    full, mirror = unvoxel.upscale(egg(RED), scale=4).surface, affine(np.diag([side, 1, 1]), (0, 0, 0))
    coarse = unvoxel.upscale(egg(RED), scale=4, faces=60, normal_map=True, texture_size=256).surface
    full, coarse = placed(full, mirror), placed(coarse, mirror)
    points, normals = coarse.vertices[coarse.faces].mean(1), coarse.normals.mean(1)
    reference = trimesh.Trimesh(full.vertices, full.faces, process=False)
    spots, _, faces = trimesh.proximity.closest_point_naive(reference, points)
    weights = trimesh.triangles.points_to_barycentric(reference.triangles[faces], spots)
    wanted = unit(np.einsum("nk,nki->ni", weights, full.normals[faces]))
    along, sign = np.split(tangents(coarse).mean(1), [3], 1)
    x, y, z = (at_middles(coarse.maps["normal"], coarse.uvs) / 127.5 - 1).T[..., None]
    mapped = x * along + y * sign * np.cross(normals, along) + z * normals
    areas = np.linalg.norm(scaled_normals(coarse.vertices, coarse.faces), axis=1)
    errors = [np.average(np.linalg.norm(unit(each) - wanted, axis=1), 0, areas) for each in (mapped, normals)]
    assert errors[0] < 0.4 * errors[1]


def test_a_lod_that_cannot_reach_its_share_keeps_its_shape():
    tile = egg(RED)[1:6, 1:6, 2:7]
    result = unvoxel.upscale(tile, scale=4, tileable="xyz", palette=True, lods=True)
    full, coarse = (
        trimesh.Trimesh(each.vertices, each.faces) for each in (result.mesh, result.mesh.lods[-1])
    )
    assert "more faces than their share" in result.notes[0] and coarse.volume > 0.9 * full.volume


def test_an_obj_comes_with_its_maps(tmp_path):
    unvoxel.upscale(egg(BLUE), scale=2, faces=60, normal_map=True).save(tmp_path / "egg.obj")
    named = [line.split()[1] for line in (tmp_path / "egg.obj.mtl").read_text("utf-8").splitlines()[-2:]]
    assert named == ["egg.obj.png", "egg.obj.normal.png"] and all(
        (tmp_path / each).is_file() for each in named
    )


def test_what_cannot_work_is_said(tmp_path):
    flat = unvoxel.upscale(egg(BLUE), scale=2, normal_map=True)
    swatched = unvoxel.upscale(egg(BLUE), scale=2, normal_map=True, palette=True, lod_count=3)
    assert "normal map is flat" in flat.notes[0]
    assert [note.split()[2] for note in swatched.notes] == ["normal_map", "lod_count"]
    with pytest.raises(unvoxel.UnvoxelError, match="do not share"):
        unvoxel.save_set([flat, swatched], tmp_path / "pack.glb")


@pytest.mark.skipif("UNVOXEL_TEST_DATA" not in os.environ, reason="needs artists' files")
def test_characters_use_most_of_their_texture():
    paths = sorted(Path(os.environ["UNVOXEL_TEST_DATA"], "voxel-art").rglob("chr_*.vox"))
    uvs = [unvoxel.upscale(path, texture=True).surface.uvs for path in paths]
    assert min(np.linalg.det(each[:, 1:] - each[:, :1]).sum() / 2 for each in uvs) >= 0.65
