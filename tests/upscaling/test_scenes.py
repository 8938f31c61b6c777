"""Parts, seams and frames, from a file to a file."""

import json
import os
import re
import struct
import sys
from pathlib import Path

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st

import unvoxel
from unvoxel.blocks.finding import limbs_in
from unvoxel.blocks.source import SourceMesh
from unvoxel.cli import main
from unvoxel.core.mesh import placed
from unvoxel.core.parts import Part, models_of, named_apart, placements
from unvoxel.core.transforms import affine
from unvoxel.formats.read import read_scene
from unvoxel.options import Options

sys.path.append(str(Path(__file__).parents[1] / "formats"))
import voxel_files as build

X, Y = np.indices((16, 8))
HILL = (np.arange(8) < (3.5 + 2 * np.sin(X / 2.5) + Y / 4)[..., None]).astype(int)
WEDGE = np.tri(4, dtype=int)[:, None].repeat(3, 1)


def model(grid):
    return build.model(grid.shape, *np.column_stack([np.argwhere(grid), grid[grid > 0]]))


def scene(grids, *places):
    """Each place is a model's number, and where its lowest corner lies."""
    nodes = [build.transform(0, 1, {}), build.group(1, *range(2, 2 + 2 * len(places), 2))]
    for number, (index, corner) in enumerate(places, 1):
        middle = " ".join(map(str, np.array(grids[index].shape) // 2 + corner))
        nodes.append(build.transform(2 * number, 2 * number + 1, {"t": middle}, name=f"Part {number}"))
        nodes.append(build.shape(2 * number + 1, f0=index))
    return [*map(model, grids), *nodes]


@pytest.fixture
def saved(tmp_path):
    def saved(*chunks):
        (tmp_path / "in.vox").write_bytes(build.vox(*chunks))
        return tmp_path / "in.vox"

    return saved


def solid(surface):
    return trimesh.Trimesh(surface.vertices, surface.faces, process=False)


def document(path):
    data = path.read_bytes()
    return json.loads(data[20 : 20 + struct.unpack_from("<I", data, 12)[0]])


def boxes(*corners, size=1):
    return [trimesh.creation.box(bounds=[corner, np.add(corner, size)]) for corner in corners]


def names_in(path, meshes):
    """Of the parts that a GLB file with these meshes, by name, is read as."""
    trimesh.Scene(meshes).export(path)
    return [name for name, _, _ in placements(read_scene(path, Options()).parts)]


def test_instances_are_nodes_groups_and_one_whole(saved, tmp_path):
    path = saved(*scene([WEDGE], (0, (0, 0, 0)), (0, (10, 0, 0))))
    result = unvoxel.upscale(path, scale=2, block_size=0.5)
    first, second = result.parts
    assert first.model is second.model and second.transform[:3, 3].tolist() == [6, 0.5, 1]
    assert solid(result.mesh).bounds == pytest.approx(np.array([(0, 0, 0), (7, 1.5, 2)]), abs=0.3)
    assert result.blocks.labels.shape == (14, 3, 4)
    for name in ("out.glb", "out.obj", "out.stl"):
        result.save(tmp_path / name)
        assert trimesh.load_mesh(tmp_path / name).volume == pytest.approx(solid(result.mesh).volume, rel=1e-4)
    nodes = document(tmp_path / "out.glb")["nodes"]
    assert [(node["name"], node["mesh"]) for node in nodes] == [("Part 1", 0), ("Part 2", 0)]
    assert nodes[1]["translation"] == [6, 1, -0.5]
    assert "\ng Part_2\n" in (tmp_path / "out.obj").read_text(encoding="utf-8")
    assert len(unvoxel.upscale(path, scale=2, merge=True).parts) == 1


def test_a_face_budget_is_for_the_whole_scene(saved):
    result = unvoxel.upscale(saved(*scene([HILL], (0, (0, 0, 0)), (0, (30, 0, 0)))), scale=2, faces=300)
    assert 200 < len(result.mesh.faces) <= 300


@settings(max_examples=4, deadline=None, derandomize=True)
@given(cut=st.integers(3, 13))
def test_chunks_are_closed_and_agree_along_their_cut(tmp_path_factory, cut):
    path = tmp_path_factory.mktemp("chunks") / "in.vox"
    path.write_bytes(build.vox(*scene([HILL[:cut], HILL[cut:]], (0, (0, 0, 0)), (1, (cut, 0, 0)))))
    sections = []
    for _, surface, world in placements(unvoxel.upscale(path, scale=4).parts):
        chunk = solid(placed(surface, world))
        assert chunk.is_volume
        sections.append(chunk.area_faces[(abs(chunk.triangles[..., 0] - cut) < 0.01).all(1)].sum())
    assert sections[0] == pytest.approx(sections[1], abs=0.1) and sections[0] > 0.8 * HILL[cut].sum()


def test_a_repeated_tile_is_flush_where_it_is_joined_and_nowhere_else(saved):
    tile = np.ones((4, 4, 2), int)
    (surface,) = models_of(
        unvoxel.upscale(saved(*scene([tile], (0, (0, 0, 0)), (0, (4, 0, 0)))), softness=1).parts
    )
    mesh = solid(surface)
    flat = [mesh.area_faces[(mesh.triangles[..., axis] > 1.99).all(1)].sum() for axis in (0, 1)]
    assert flat[0] > 7 > flat[1]


@pytest.mark.parametrize(("length", "parts"), [(256, 1), (126, 1), (100, 2)])
def test_pieces_cut_at_the_size_limit_are_one_part(saved, length, parts):
    rod, tip = np.ones((length, 3, 3), int), np.ones((5, 1, 1), int)
    path = saved(*scene([rod, tip], (0, (0, 0, 0)), (1, (length, 1, 1))))
    assert len(placements(read_scene(path, Options()).parts)) == parts
    assert unvoxel.load(path).filled.sum() == rod.size + tip.size


@pytest.mark.parametrize("options", [{}, {"texture": True}], ids=["colours", "texture"])
def test_what_does_not_move_has_the_same_faces_in_every_frame(saved, tmp_path, options):
    frames = [HILL + HILL * (X < 3)[..., None] for _ in range(3)]
    frames[1][15, 3, :], frames[2][15, 5, :] = 3, 1
    result = unvoxel.upscale(saved(*map(model, frames)), scale=4, frame_rate=2, **options)
    stills = []
    for surface in models_of(result.parts):
        assert solid(surface).is_volume
        corners = np.dstack([surface.vertices[surface.faces], surface.normals]).round(4)
        stills.append({each.tobytes() for each in corners + 0 if each[:, 0].max() < 2})
    assert len(stills[0]) > 50 and stills[0] == stills[1] == stills[2]
    result.save(tmp_path / "out.glb")
    written = document(tmp_path / "out.glb")
    assert [node["scale"][0] for node in written["nodes"] if "mesh" in node] == [1, 0, 0]
    (clip,) = written["animations"]
    assert [written["accessors"][each["input"]]["max"] for each in clip["samplers"]] == [[1.5]] * 3


@pytest.mark.parametrize(("loop", "places"), [(0, [0, 0, -1, -3, -3, -3]), (1, [-3, 0, -1, -3, 0, -1])])
def test_keys_glide_and_loop(saved, loop, places):
    moving = build.transform(2, 4, {"f": 1}, {"f": 3, "t": "-3 0 0"}, loop=loop)
    longer = build.transform(3, 4, {"f": 0}, {"f": 5, "t": "0 9 0"})
    path = saved(
        model(WEDGE), build.transform(0, 1, {}), build.group(1, 2, 3), moving, longer, build.shape(4, f0=0)
    )
    assert read_scene(path, Options()).parts[0].poses[:, 0, 3].tolist() == places
    assert len(models_of(read_scene(path, Options(merge=True)).parts)) == 6


def test_nodes_are_parts_unless_they_only_make_a_shape_together(tmp_path):
    path, row = tmp_path / "in.glb", boxes(*((x, 0, 0) for x in range(7)))
    assert names_in(path, dict(zip("abcdefg", row, strict=True))) == list("abcdefg")
    assert names_in(path, {f"Cube.{number}": box for number, box in enumerate(row)}) == ["Cube.0"]
    halves = row[0].submesh([range(5), range(5, 12)])
    assert names_in(path, {"red": halves[0], "blue": halves[1], "other": row[1]}) == ["red", "other"]
    balls = [trimesh.creation.icosphere(1).apply_translation((x, 0, 0)) for x in (0, 1)]
    assert names_in(path, dict(zip("ab", balls, strict=True))) == [""]


def test_the_objects_of_an_obj_file_share_the_size_of_their_blocks(tmp_path):
    head, body = boxes((1, 6, 1), size=4)[0], boxes((0, 0, 0), size=6)[0]
    trimesh.Scene({"head": head, "body": body}).export(tmp_path / "in.obj")
    parts = read_scene(tmp_path / "in.obj", Options()).parts
    assert {part.name: part.model.grids[0].labels.shape[0] for part in parts} == {"head": 4, "body": 6}


def test_bones_part_boxes_but_not_a_skin():
    pair = trimesh.util.concatenate(boxes((0, 0, 0), (1, 0, 0)))
    apart = SourceMesh(pair.vertices, pair.faces, bones=np.repeat([7, 3], 8))
    assert limbs_in(apart, Options()).tolist() == [1] * 12 + [0] * 12
    assert not limbs_in(apart, Options(merge=True)).any()
    skin = SourceMesh(pair.vertices, pair.faces, bones=pair.vertices[:, 0].astype(int))
    assert not limbs_in(skin, Options()).any()


@pytest.mark.parametrize(
    ("name", "counts"),
    [("opengametools/test_multiple_model_scene.vox", (104, 41)), ("stonehearth-ace/clothing_5.qb", (6, 6))],
)
def test_artists_scenes(name, counts):
    path = Path(os.environ.get("UNVOXEL_TEST_DATA", ""), "voxel-art", name)
    if not path.exists():
        pytest.skip("UNVOXEL_TEST_DATA does not name the folder of sample data")
    parts = read_scene(path, Options()).parts
    assert (len(placements(parts)), len(models_of(parts))) == counts


@given(st.lists(st.sampled_from(["a", "A", "a.001", "a.002", "a.001.001", "b"]), max_size=9))
@settings(derandomize=True)
def test_names_are_told_apart_and_change_only_if_they_must(names):
    found = [part.name for part in named_apart([Part(name, "model") for name in names])]
    assert len({name.casefold() for name in found}) == len(names)
    assert {name.casefold() for name in names} <= {name.casefold() for name in found}


def test_the_lods_of_parts_with_odd_names_can_be_matched_by_name(saved, tmp_path):
    names = ["a b", "a b", "a_b", "木\nv 1 #\0"]
    nodes = [build.transform(3 + at, 2, {"t": f"{9 * at} 0 0"}, name=name) for at, name in enumerate(names)]
    root = build.transform(0, 1, {}), build.group(1, 3, 4, 5, 6), build.shape(2, f0=0)
    result = unvoxel.upscale(saved(model(WEDGE), *root, *nodes), scale=2, lods=True, lod_count=2)
    result.save(tmp_path / "out.obj")
    result.save(tmp_path / "out.glb")
    lines = (tmp_path / "out.obj").read_text(encoding="utf-8").splitlines()
    words = ["a_b", "a_b.001", "a_b.002", "木_v_1___"]
    assert [line[2:] for line in lines if line[0] == "g"] == [f"{w}_LOD{n}" for w in words for n in (0, 1)]
    assert len({node["name"] for node in document(tmp_path / "out.glb")["nodes"]}) == 12


def test_only_a_glb_holds_more_instances_than_one_mesh_can(saved, tmp_path, monkeypatch):
    monkeypatch.setattr("unvoxel.core.joining.MAX_DENSE_TRIANGLES", 100)
    result = unvoxel.upscale(saved(*scene([WEDGE], (0, (0, 0, 0)), (0, (9, 0, 0)))), scale=2, texture=True)
    result.save(tmp_path / "out.glb")
    for name in ("out.obj", "out.stl"):
        with pytest.raises(unvoxel.UnvoxelError, match="Save it as a GLB"):
            result.save(tmp_path / name)


def test_merged_frames_that_are_alike_are_one_model_and_too_many_are_refused(saved):
    def frames(last, way):
        keys = build.transform(0, 1, {"f": 0}, {"f": last, "t": f"{way} 0 0"})
        return read_scene(saved(model(WEDGE), keys, build.shape(1, f0=0)), Options(merge=True)).parts[1:]

    assert [part.shown.sum() for part in frames(1000, 2)] == [500, 500, 1]
    with pytest.raises(unvoxel.UnvoxelError, match="do not merge"):
        frames(5000, 5000)


def test_endless_nesting_is_refused(saved):
    nodes = [build.transform(at, at + 1, {}) for at in range(600)]
    with pytest.raises(unvoxel.UnvoxelError, match="Ungroup"):
        unvoxel.load(saved(model(WEDGE), *nodes, build.shape(600, f0=0)))


def test_what_stands_in_the_midst_of_a_tile_is_no_tile(saved):
    grids = [np.ones((8, 8, 1), int), WEDGE]
    path = saved(*scene(grids, (0, (0, 0, 0)), (1, (2, 2, 1))))
    tiled, plain = (models_of(unvoxel.upscale(path, scale=2, tileable=axes).parts) for axes in ("xy", None))
    assert np.array_equal(tiled[1].vertices, plain[1].vertices)
    assert solid(tiled[0]).volume > solid(plain[0]).volume


@pytest.mark.parametrize("options", [{}, {"lods": True, "faces": 200}])
def test_a_node_that_is_not_blocky_stays_as_it_is_among_blocky_ones(tmp_path, options):
    fin = trimesh.Trimesh([(9, 0, 0), (10.3, 0.4, 0), (9.2, 1.1, 0)], [(0, 1, 2)])
    body = trimesh.util.concatenate(boxes(*np.argwhere(WEDGE)))
    trimesh.Scene({"fin": fin, "body": body}).export(tmp_path / "in.glb")
    result = unvoxel.upscale(tmp_path / "in.glb", scale=2, up="z", **options)
    kept = {name: solid(placed(surface, world)) for name, surface, world in placements(result.parts)}["fin"]
    assert len(kept.faces) == 1 and kept.bounds == pytest.approx(fin.bounds, abs=1e-5)
    assert not any("voxelised" in note for note in result.notes)
    result.save(tmp_path / "out.glb")


def test_a_large_floor_stays_flat_and_does_not_outvote_the_blocks(tmp_path):
    floor = trimesh.Trimesh(
        50 * np.array([(-1, -1, 0), (1, -1, 0), (1, 1, 0), (-1, 1, 0)]), [(0, 1, 2), (0, 2, 3)]
    )
    body = trimesh.util.concatenate(boxes(*np.argwhere(WEDGE)))
    trimesh.Scene({"floor": floor, "body": body}).export(tmp_path / "in.glb")
    parts = placements(read_scene(tmp_path / "in.glb", Options(up="z")).parts)
    assert {name: [each.labels.shape for each in model.grids] for name, model, _ in parts} == {
        "floor": [],
        "body": [WEDGE.shape],
    }


def test_parts_are_voxelised_as_one_if_most_are_not_blocky(tmp_path):
    plates = [trimesh.creation.cylinder(5, 0.7, sections=7).apply_translation((0, 0, z)) for z in (0, 3)]
    assert names_in(tmp_path / "in.glb", dict(zip("abc", [*plates, *boxes((9, 9, 9))], strict=True))) == [""]


def test_the_surface_of_a_lone_node_is_in_block_coordinates(tmp_path):
    lone = trimesh.Scene()
    body = trimesh.util.concatenate(boxes(*np.argwhere(WEDGE)))
    lone.add_geometry(body, "body", transform=affine(np.eye(3) / 10, (5, 0, 0)))
    lone.export(tmp_path / "in.glb")
    result = unvoxel.upscale(tmp_path / "in.glb", scale=2, texture=True)
    assert solid(result.surface).bounds == pytest.approx(np.array([(0, 0, 0), (4, 4, 3)]), abs=0.6)
    assert placed(result.surface, result.blocks.transform).vertices == pytest.approx(
        result.mesh.vertices, abs=1e-5
    )


def test_options_that_a_format_cannot_hold_are_named_and_change_nothing(saved, tmp_path, capsys):
    command = [
        "upscale",
        str(saved(model(WEDGE + np.tri(4, k=-2, dtype=int)[:, None]))),
        "--scale",
        "2",
        "-o",
    ]
    main([*command, str(tmp_path / "plain.ply")])
    main([*command, str(tmp_path / "more.ply"), "--lods", "--frame-rate", "5"])
    assert (tmp_path / "plain.ply").read_bytes() == (tmp_path / "more.ply").read_bytes()
    assert re.findall(r"option (\w+) has no", capsys.readouterr().err) == ["frame_rate", "lods"]
