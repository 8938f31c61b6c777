"""Mesh files are read as their exporters meant them."""

import base64
import json

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st
from mesh_files import L_BLOCKS, l_obj, l_ply, png, square_gltf
from PIL import Image

from unvoxel import UnvoxelError, load
from unvoxel.core.colour import GREY
from unvoxel.formats.mesh_file import read_mesh
from unvoxel.formats.polygons import triangulate

LIBRARY = "mtllib my colours.mtl\nusemtl paint\n"
BOX_STL = trimesh.creation.box((2, 3, 5)).export(file_type="stl_ascii").encode()


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return save


def assert_is_the_l(path, colour, note=None):
    blocks = load(path, up="z")
    np.testing.assert_array_equal(blocks.filled, L_BLOCKS)
    assert blocks.palette.colours[1:].tolist() == [list(colour)]
    assert note in " ".join(blocks.notes) if note else blocks.notes == ()


@pytest.mark.parametrize("encoding", ["ascii", "binary_little_endian", "binary_big_endian"])
def test_ply_with_concave_faces_of_mixed_sizes(save, encoding):
    assert_is_the_l(save("l.ply", l_ply(encoding)), (3, 90, 200))


@pytest.mark.parametrize(
    "respell",
    [
        str,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: text.replace("\n", "\r"),
        lambda text: "\ufeff" + text,
        lambda text: text.replace(" ", "\t").replace("\n", "  # note\n\n  "),
        lambda text: text.replace("/1 ", "/1 \\\n"),
        lambda text: b"o caf\xe9\n" + text.encode(),
        lambda text: text.replace("0.2 0.4 1", "51 102 255"),
        lambda text: text.replace("\nf ", "\nf 1 2\nf ") + "f 3\nl 1 2\nf 2/1 3/1\n",
    ],
)
def test_obj_however_it_was_saved(save, respell):
    assert_is_the_l(save("l.obj", respell(l_obj(colour=" 0.2 0.4 1"))), (51, 102, 255))


@pytest.mark.parametrize("header", ["OFF\n", "OFF", "OFF ", "\ufeff# a note\r\nCOFF\r\n\r\n", ""])
def test_off_with_any_header_and_concave_faces(save, header):
    lines = l_obj().splitlines()
    vertices = [line[2:] for line in lines if line.startswith("v ")]
    faces = [[int(word.split("/")[0]) - 1 for word in line.split()[1:]] for line in lines if line[:2] == "f "]
    rows = [*vertices, *(" ".join(map(str, [len(face), *face, 255, 0, 0])) for face in faces)]
    assert_is_the_l(save("l.off", "\n".join([f"{header}{len(vertices)} {len(faces)} 0", *rows])), GREY)


@pytest.mark.parametrize(("version", "shape"), [("0.10.8", (3, 2, 1)), ("0.15.1", (3, 1, 2))])
def test_goxel_files_stand_as_their_version_wrote_them(save, version, shape):
    ply = l_ply("ascii").replace(b"1.0\n", f"1.0\ncomment Generated from Goxel {version}\n".encode())
    for path in (save("l.ply", ply), save("l.obj", l_obj(f"# Goxel {version}\n"))):
        assert load(path).labels.shape == shape
        assert load(path, up="z").labels.shape == (3, 2, 1)


def test_obj_counts_negative_indices_from_where_it_is(save):
    text = "".join(f"v 0 0 {z}\nv 1 0 {z}\nv 0 1 {z}\nf -3 -2 -1\n" for z in (0, 5))
    mesh = read_mesh(save("two.obj", text))
    assert mesh.faces.tolist() == [[0, 1, 2], [3, 4, 5]]
    assert mesh.vertices[5].tolist() == [0, -5, 1]


@pytest.mark.parametrize(
    ("settings", "colour", "note"),
    [
        ("Kd 1 0.2158605 0", (255, 128, 0), None),
        ("Kd 0.5 0.5 0.5\nmap_Kd -s 1 1 1 -clamp on my palette.png", (9, 8, 7), None),
        ("map_Kd C:\\Users\\artist\\my palette.png", (9, 8, 7), None),
        ("Kd 1 1 1\nmap_Kd gone.png", GREY, "gone.png is missing"),
        ("map_Kd l.obj", GREY, "not a readable image"),
    ],
)
def test_obj_materials(save, settings, colour, note):
    save("my palette.png", png([[(1, 2, 3), (9, 8, 7)]]))
    save("my colours.mtl", f"newmtl paint\n{settings}\n")
    assert_is_the_l(save("l.obj", l_obj(LIBRARY)), colour, note)


@pytest.mark.parametrize(
    ("name", "grey"),
    [("a.png", np.uint16(0x4040)), ("a.tif", np.uint16(0x4040)), ("a.tif", np.float32(0.0513))],
)
def test_deep_grey_textures_keep_their_shade(save, tmp_path, name, grey):
    Image.fromarray(np.full((1, 1), grey)).save(tmp_path / name)
    save("my colours.mtl", f"newmtl paint\nmap_Kd {name}\n")
    assert_is_the_l(save("l.obj", l_obj(LIBRARY)), (64, 64, 64))


def test_obj_without_its_library_tries_its_own_name(save):
    path = save("l.obj", l_obj(LIBRARY))
    assert_is_the_l(path, GREY, "my colours.mtl is missing")
    save("l.mtl", "newmtl paint\nKd 1 0 0\n")
    assert_is_the_l(path, (255, 0, 0), "l.mtl was used")


@pytest.mark.parametrize(
    "data",
    [
        BOX_STL.replace(b"\n", b"\r"),
        b"\xef\xbb\xbf" + BOX_STL.upper().replace(b"SOLID", b"SOLID vertex of a caf\xe9", 1),
        b"solid facet".ljust(80) + trimesh.creation.box((2, 3, 5)).export(file_type="stl")[80:] + bytes(2),
    ],
    ids=["text", "capitals", "binary"],
)
def test_stl_however_it_was_saved(save, data):
    assert load(save("box.stl", data)).filled.sum() == 30


@pytest.mark.parametrize("whole", [int, float])
def test_gltf_nodes_strides_and_uvs(save, whole):
    mesh = read_mesh(save("square.gltf", json.dumps(json.loads(square_gltf(), parse_int=whole))))
    np.testing.assert_allclose(mesh.vertices, [(10, 0, 0), (10, 0, 2), (7, 0, 0), (7, 0, 2)], atol=1e-6)
    a, b, c = mesh.vertices[mesh.faces.T]
    np.testing.assert_allclose(np.cross(b - a, c - a), [(0, -6, 0)] * 2, atol=1e-6)
    assert mesh.uvs[0].tolist() == [[0, 0], [1, 0], [0, 1]]
    assert mesh.materials[0].texture.tolist() == [[[1, 2, 3]]]


@pytest.mark.parametrize("change", [{"textures": [{}]}, {"images": [{"uri": "gone%20away.png"}]}])
def test_gltf_without_its_texture_is_grey_and_says_so(save, change):
    blocks = load(save("square.gltf", square_gltf(**change)))
    assert blocks.palette.colours[1:].tolist() == [list(GREY)]
    assert "is missing" in blocks.notes[0]


def looks_of(blocks):
    """Each block's colour and strength of glow."""
    palette = blocks.palette
    glows = {label: material.emission for label, material in palette.materials.items()}
    return {(*palette.colours[label].tolist(), glows.get(label, 0)) for label in blocks.labels[blocks.filled]}


def square_with(save, material, *textures):
    images = [{"uri": "data:;base64," + base64.b64encode(png(pixels)).decode()} for pixels in textures]
    sources = [{"source": index} for index in range(len(images))]
    text = square_gltf(materials=[material], images=images, textures=sources)
    return load(save("square.gltf", text), block_size=0.5)


@pytest.mark.parametrize(
    ("older", "colour"),
    [
        ({"diffuseFactor": [1, 0, 0, 1]}, (255, 0, 0)),
        ({"diffuseTexture": {"index": 0}}, (9, 8, 7)),
        ({"diffuseFactor": [0, 0, 0, 1], "specularFactor": [1, 1, 0]}, (255, 255, 0)),
    ],
)
def test_specular_glossiness_gltf(save, older, colour):
    material = {"extensions": {"KHR_materials_pbrSpecularGlossiness": older}}
    assert looks_of(square_with(save, material, [[(9, 8, 7)]])) == {(*colour, 0)}


def test_gltf_glows_where_its_map_does_and_in_that_colour(save):
    material = {
        "pbrMetallicRoughness": {"baseColorTexture": {"index": 0}},
        "emissiveTexture": {"index": 1},
        "emissiveFactor": [1, 0, 1],
        "extensions": {"KHR_materials_emissive_strength": {"emissiveStrength": 3}},
    }
    blocks = square_with(save, material, [[(90, 80, 70)]], [[(0, 0, 0), (200, 200, 0)]])
    assert looks_of(blocks) == {(90, 80, 70, 0), (200, 0, 0, 3)}


@pytest.mark.parametrize(
    ("settings", "look"),
    [
        ("Kd 0 0 0\nKe 5 0 0", (255, 0, 0, 5)),
        ("Kd 0 1 0\nKe 2 2 2", (0, 255, 0, 2)),
        ("Kd 0 1 0\nKe 0.1 0 0", (0, 255, 0, 0.1)),
        ("Kd 0 1 0\nKe 0 0.7 0", (0, 255, 0, 0.7)),
        ("Kd 0 1 0\nKe 1 1 1\nmap_Ke black.png", (0, 255, 0, 0)),
    ],
)
def test_obj_glow(save, settings, look):
    save("black.png", png([[(0, 0, 0)]]))
    save("my colours.mtl", f"newmtl paint\n{settings}\n")
    assert looks_of(load(save("l.obj", l_obj(LIBRARY)))) == {look}


@pytest.mark.parametrize(
    ("alpha", "reds"),
    [
        ({"alphaMode": "BLEND"}, {2, 3}),
        ({"alphaMode": "MASK"}, {3}),
        ({"alphaMode": "MASK", "alphaCutoff": 0.3}, {2, 3}),
    ],
)
def test_translucent_pixels_are_holes_only_below_a_cutoff(save, alpha, reds):
    material = {"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}} | alpha
    blocks = square_with(save, material, [[(1, 0, 0, 0), (2, 0, 0, 102), (3, 0, 0, 255)]])
    assert {look[0] for look in looks_of(blocks)} == reds


@pytest.mark.parametrize("name", ["box.stl", "box.off", "box.glb", "box.ply", "box.obj"])
def test_files_written_by_another_library(tmp_path, name):
    trimesh.creation.box((2, 3, 5)).export(tmp_path / name)
    assert load(tmp_path / name).labels.shape == ((2, 5, 3) if name in ("box.glb", "box.obj") else (2, 3, 5))


@settings(max_examples=50, deadline=None, derandomize=True, database=None)
@given(heights=st.lists(st.integers(1, 4), min_size=1, max_size=9), start=st.integers(0, 30))
def test_triangles_cover_a_stepped_polygon_exactly(heights, start):
    top = [(x + side, height, 0) for x, height in enumerate(heights) for side in (0, 1)]
    outline = np.roll([(0, 0, 0), (len(heights), 0, 0), *top[::-1]], start, 0).astype(float)
    triangles, _ = triangulate(outline, np.arange(len(outline)), np.array([len(outline)]))
    a, b, c = outline[triangles.T]
    areas = np.cross(b - a, c - a)[:, 2] / 2
    assert areas.min() >= 0 and areas.sum() == sum(heights)


BAD_FILES = {
    "nan.obj": (l_obj().replace("v 3 0 0", "v nan 0 0"), "NaN"),
    "comma.obj": (l_obj().replace("v 3 1 0", "v 3,0 1,0 0,0"), "line 2, 'v 3,0"),
    "wide.obj": (l_obj().encode("utf-16"), "UTF-16"),
    "points.obj": ("v 0 0 0\n", "no faces"),
    "cut.obj": (l_obj()[:-12], "incomplete"),
    "stray.obj": (l_obj() + "f 1 2 99\n", "not there"),
    "cut.ply": (l_ply("binary_little_endian")[:-3], "cut short"),
    "cut-text.ply": (l_ply("ascii")[:-12], "cut short"),
    "billions.ply": (l_ply("ascii").replace(b"vertex 12", b"vertex 9000000000"), "cut short"),
    "points.ply": (l_ply("ascii").replace(b"face 8", b"face 0"), "no faces"),
    "cut.stl": (trimesh.creation.box().export(file_type="stl")[:-20], "cut short"),
    "cut-text.stl": (BOX_STL[:-100], "cut short"),
    "comma.stl": (BOX_STL.replace(b".", b","), "three numbers"),
    "cut.off": (trimesh.creation.box().export(file_type="off")[:60], "cut short"),
    "cut.glb": (trimesh.creation.box().export(file_type="glb")[:-20], "cut short"),
    "cut.gltf": (square_gltf()[:-20], "cut short"),
    "alone.gltf": (square_gltf(buffers=[{"uri": "alone.bin"}]), "alone.bin is missing"),
    "draco.gltf": (square_gltf(extensionsRequired=["KHR_draco_mesh_compression"]), "compressed"),
    "loop.gltf": (square_gltf(nodes=[{"children": [0]}]), "twice"),
    "billions.gltf": (square_gltf().replace('"count": 4', '"count": 4000000000'), "limit"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_bad_meshes_are_named_with_their_fault(save, name):
    content, message = BAD_FILES[name]
    with pytest.raises(UnvoxelError, match=f"{name}: .*{message}"):
        read_mesh(save(name, content))
