"""What is written is read back by trimesh, in place, facing outward and in the same colours."""

import json
import struct
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st

from unvoxel import UnvoxelError
from unvoxel.core.colour import to_linear, to_srgb
from unvoxel.core.mesh import Surface
from unvoxel.core.palette import Material, Palette
from unvoxel.core.transforms import affine, transformed
from unvoxel.formats import MESH_FORMATS
from unvoxel.formats.export_mesh import split
from unvoxel.formats.mesh_file import read_mesh
from unvoxel.formats.write import write_surface

COLOURS = np.uint8([(0, 0, 0), (250, 100, 3), (2, 9, 180)])
_SPHERE = trimesh.creation.icosphere(2)
BALL = Surface(
    _SPHERE.vertices.astype(np.float32),
    _SPHERE.faces.astype(np.int32),
    (1 + (_SPHERE.triangles_center[:, 2] > 0.2)).astype(np.uint16),
    Palette(COLOURS),
)
TEXTURED = replace(
    BALL,
    uvs=np.float32([(0, 0), (0.5, 0.75), (0.5, 0.25)])[BALL.labels, None].repeat(3, 1),
    texture=COLOURS[1:, None],
)
MIRROR = affine(np.diag([-1, 2, 3]), (10, 20, 30))
LINE_BREAK = "\x85" if sys.platform == "win32" else "\n"  # Windows allows no other in a name.


def glb_json(path):
    data = path.read_bytes()
    _, _, length, text_length = struct.unpack_from("<4sIII", data)
    assert length == len(data) and length % 4 == 0
    return json.loads(data[20 : 20 + text_length])


def labels_of(mesh):
    return 1 + (mesh.triangles_center[:, 2] > 0.2)


@pytest.mark.parametrize("up", [None, "y", "z"])
@pytest.mark.parametrize("kind", MESH_FORMATS)
def test_place_axes_and_winding(tmp_path, kind, up):
    write_surface(tmp_path / f"ball.{kind}", BALL, MIRROR, up)
    mesh = trimesh.load_mesh(tmp_path / f"ball.{kind}", process=False)
    wanted = transformed(BALL.vertices[BALL.faces].mean(1), MIRROR)
    if up == "y" or (up is None and kind in ("glb", "obj")):
        wanted = wanted[:, [0, 2, 1]] * (1, 1, -1)
    np.testing.assert_allclose(mesh.triangles_center, wanted, atol=1e-5)
    assert trimesh.Trimesh(mesh.vertices, mesh.faces).is_volume


@pytest.mark.parametrize("kind", ["ply", "obj"])
def test_colour_borders_stay_sharp(tmp_path, kind):
    write_surface(tmp_path / f"ball.{kind}", BALL, np.eye(4), "z")
    mesh = trimesh.load_mesh(tmp_path / f"ball.{kind}", process=False)
    assert (mesh.visual.vertex_colors[mesh.faces, :3] == COLOURS[labels_of(mesh), None]).all()
    border = np.intersect1d(BALL.faces[BALL.labels == 1], BALL.faces[BALL.labels == 2])
    assert len(mesh.vertices) == len(BALL.vertices) + len(border)


def test_glb_holds_linear_colours_and_normals_that_follow_a_stretch(tmp_path):
    write_surface(tmp_path / "ball.glb", replace(BALL, normals=BALL.vertices[BALL.faces]), MIRROR, "z")
    (mesh,) = trimesh.load_scene(tmp_path / "ball.glb").geometry.values()
    colours = to_srgb(mesh.visual.vertex_attributes["color"])
    assert (colours[mesh.faces] == COLOURS[BALL.labels, None]).all()
    wanted = trimesh.unitize((mesh.vertices - (10, 20, 30)) / (1, 4, 9))
    np.testing.assert_allclose(mesh.vertex_normals, wanted, atol=1e-5)


def test_glb_materials(tmp_path):
    materials = {1: Material(emission=3), 2: Material(0.5, 0.2, transmission=0.9, ior=1.3)}
    write_surface(tmp_path / "ball.glb", replace(BALL, palette=Palette(COLOURS, materials)), np.eye(4))
    document = glb_json(tmp_path / "ball.glb")
    glow, glass = document["materials"]
    np.testing.assert_allclose(glow["emissiveFactor"], to_linear(COLOURS[1]))
    assert glass["extensions"]["KHR_materials_transmission"] == {"transmissionFactor": 0.9}
    assert set(document["extensionsUsed"]) == {*glow["extensions"], *glass["extensions"]}
    glowing, glassy = (each.properties for each in read_mesh(tmp_path / "ball.glb").materials)
    assert glassy == materials[2]
    assert glowing == materials[1]


@pytest.mark.parametrize("name", ["ball.glb", "ball.obj", f"a #1{LINE_BREAK}ballé.obj"])
def test_baked_texture(tmp_path, name):
    write_surface(tmp_path / name, TEXTURED, np.eye(4), "z")
    (mesh,) = trimesh.load_scene(tmp_path / name, process=False).geometry.values()
    material = mesh.visual.material
    image = np.asarray(material.image if name.endswith("obj") else material.baseColorTexture)
    rows = ((1 - mesh.visual.uv[mesh.faces, 1]) * len(image)).astype(int)
    assert (image[rows, 0] == COLOURS[labels_of(mesh), None]).all()


@settings(max_examples=25, deadline=None, derandomize=True, database=None)
@given(seed=st.integers(0, 2**32 - 1))
def test_split_makes_one_vertex_for_each_distinct_corner(seed):
    rng, count = np.random.default_rng(seed), len(BALL.faces)
    normals = np.eye(3, dtype=np.float32)[rng.integers(0, 2, (count, 3))]
    surface = replace(BALL, labels=rng.integers(1, 3, count, np.uint16), normals=normals)
    mesh = split(surface)
    np.testing.assert_array_equal(mesh.vertices[mesh.faces], surface.vertices[surface.faces])
    np.testing.assert_array_equal(mesh.normals[mesh.faces], normals)
    assert (mesh.labels[mesh.faces] == surface.labels[:, None]).all()
    corners = np.column_stack([surface.faces.ravel(), surface.labels.repeat(3), normals.reshape(-1, 3)])
    assert len(mesh.vertices) == len(np.unique(corners, axis=0))


_FULL_DISK = """
import resource, sys
import numpy as np
from unvoxel import UnvoxelError, load
from unvoxel.blocks.to_mesh import block_mesh
from unvoxel.formats.write import write_grid, write_surface

blocks = load(np.ones((20, 20, 20), bool))
resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
for path in sys.argv[1:]:
    try:
        if path.endswith("npy"):
            write_grid(path, blocks.filled)
        else:
            write_surface(path, block_mesh(blocks), np.eye(4))
    except UnvoxelError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no cap on file size")
def test_running_out_of_space_keeps_the_old_file_and_leaves_no_other(tmp_path):
    paths = sorted(tmp_path / f"old.{kind}" for kind in (*MESH_FORMATS, "npy"))
    for path in paths:
        path.write_text("earlier work")
    run = subprocess.run([sys.executable, "-B", "-c", _FULL_DISK, *paths], capture_output=True, text=True)
    assert run.stdout.count("Free some space") == len(paths), run.stderr
    assert sorted(tmp_path.iterdir()) == paths
    assert {path.read_text() for path in paths} == {"earlier work"}


def test_an_unknown_ending_is_refused(tmp_path):
    with pytest.raises(UnvoxelError, match=r"End it in \.glb"):
        write_surface(tmp_path / "ball.fbx", BALL, np.eye(4))


@pytest.mark.parametrize("kind", MESH_FORMATS)
def test_a_surface_at_map_coordinates_keeps_its_shape(tmp_path, kind):
    far = affine(0.1 * np.eye(3), (5e6, -4e5, 300))
    write_surface(tmp_path / f"far.{kind}", BALL, far)
    mesh = read_mesh(tmp_path / f"far.{kind}")
    wanted = transformed(BALL.vertices, far)[BALL.faces]
    np.testing.assert_allclose(mesh.vertices[mesh.faces], wanted, rtol=0, atol=1e-6)
