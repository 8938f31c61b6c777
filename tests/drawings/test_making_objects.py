"""From drawings and folders to meshes, through the real networks."""

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import trimesh
from PIL import Image, ImageDraw
from view_drawings import SKIN, boot, ellipse, likeness, mug, person, save, vase

import unvoxel
from unvoxel.cli import main
from unvoxel.models.store import new_model, save_model
from unvoxel.multiview.maps import write_maps

ROOT = Path(__file__).parents[2]
PENGUIN = {view: ROOT / f"examples/penguin-{view}.png" for view in ("front", "side")}


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def made(**given):
    """The result and its mesh, which must be closed and face outward."""
    paths = {view: save(f"{view}.png", mask) for view, mask in given.items() if isinstance(mask, np.ndarray)}
    result = unvoxel.from_views(**given | paths)
    mesh = trimesh.Trimesh(result.mesh.vertices, result.mesh.faces)
    assert mesh.is_watertight and mesh.is_winding_consistent and mesh.volume > 0
    return result, mesh


def seen(mesh, right, up):
    """Its outline along two axes, top row first."""
    page = Image.new("1", (600, 600))
    corners = (mesh.triangles - mesh.bounds[0]) / mesh.extents.max() * 599
    for triangle in corners[..., [right, up]]:
        ImageDraw.Draw(page).polygon(triangle.ravel().tolist(), 1)
    return np.asarray(page)[::-1].copy() > 0


def colour_at(surface, point):
    """Of the texture, at the middle of the face nearest to the point."""
    face = np.linalg.norm(surface.vertices[surface.faces].mean(1) - point, axis=1).argmin()
    u, v = surface.uvs[face].mean(0) * len(surface.texture)
    return surface.texture[-1 - int(v), int(u)].astype(int)


def test_the_outlines_are_kept_the_right_way_round():
    result, mesh = made(front=mug(), side=boot(130, 150), height=2)
    assert likeness(seen(mesh, 0, 2), mug()) > 0.97 and likeness(seen(mesh, 1, 2), boot()) > 0.97
    assert min(result.outline_ious.values()) > 0.97 and result.mesh.texture is None
    np.testing.assert_allclose(mesh.bounds, [(-1.2, -0.87, 0), (1.2, 0.87, 2)], atol=0.02)


def test_a_top_view_alone_has_its_front_at_the_bottom():
    _, mesh = made(top=boot(), faces=500)
    assert likeness(seen(mesh, 0, 1), boot()) > 0.96 and len(mesh.faces) <= 500
    assert mesh.extents[1] == pytest.approx(1) and mesh.extents[2] > 0.02


def test_a_vase_is_round_and_smooth():
    _, mesh = made(front=vase(), side=vase(200))
    turned = np.pi * ((vase().sum(1) / 600) ** 2).mean()
    assert mesh.volume == pytest.approx(turned, rel=0.03)  # Extruded, it would hold 27% more.
    wall = abs(mesh.vertices[mesh.face_adjacency_edges, 2] - 0.5).max(1) < 0.45
    assert np.degrees(np.percentile(mesh.face_adjacency_angles[wall], 99)) < 25


def test_rectangles_give_a_crisp_box():
    _, mesh = made(front=np.ones((100, 200), bool), side=np.ones((200, 100), bool))
    assert mesh.volume == pytest.approx(1, rel=0.02) and len(mesh.faces) < 300


def test_a_sprite_that_is_not_to_be_blocks_leaves_no_terraces():
    _, mesh = made(front=ellipse(32, 32), side=ellipse(32, 32), pixel_art=False)
    outwards = trimesh.util.unitize(mesh.triangles_center - mesh.center_mass)
    assert np.percentile((outwards * mesh.face_normals).sum(1), 2) > np.cos(np.radians(15))


def test_a_line_finer_than_the_network_sees_stays_attached():
    lolly = np.zeros((600, 200), bool)
    lolly[:200], lolly[:, 99:101] = ellipse(200, 200), True
    _, mesh = made(front=lolly, side=lolly)
    assert mesh.body_count == 1 and mesh.extents[0] == pytest.approx(1 / 3, abs=0.01)


def test_each_drawing_colours_its_side_and_the_face_stays_in_front():
    surface = made(**PENGUIN)[0].mesh
    coat, white, scarf = (0x3D, 0x55, 0x80), (0xFB, 0xF8, 0xF0), (0xD8, 0x43, 0x3B)
    for point, colour in (
        ((0, -0.27, 0.35), white),
        ((0, 0.22, 0.35), coat),
        ((0.07, 0.17, 0.86), coat),
        ((-0.21, 0, 0.66), scarf),
        ((0, 0.19, 0.67), scarf),
    ):
        assert abs(colour_at(surface, point) - colour).max() < 25, point


def test_arms_stand_apart_and_a_hand_is_painted_once():
    for view in ("front", "side"):
        person(view).save(f"{view}.png")
    result, mesh = made(front="front.png", side="side.png", height=595)
    middles = mesh.triangles_center
    level = (abs(middles[:, 2] - 300) < 25) & (abs(mesh.face_normals[:, 0]) > 0.5)
    across = mesh.section([0, 0, 1], [0, 0, 300]).vertices
    body, arm = across[abs(across[:, 0]) < 62], across[across[:, 0] > 66]
    assert len(body) + 2 * len(arm) == pytest.approx(len(across), rel=0.2)
    assert np.ptp(arm[:, 1]) < 0.7 * np.ptp(body[:, 1])
    is_skin = np.array([abs(colour_at(result.mesh, each) - SKIN).max() < 40 for each in middles[level]])
    on_arm = abs(middles[level, 0]) > 64
    assert is_skin[on_arm].mean() > 0.9 and not is_skin[~on_arm].any() and not on_arm.all()


def test_a_seed_varies_the_shape_and_repeats():
    best, first, again = (made(front=boot(), seed=seed)[0] for seed in (0, 1, 1))
    assert np.array_equal(first.mesh.vertices, again.mesh.vertices)
    assert not np.array_equal(first.mesh.vertices, best.mesh.vertices)
    assert first.outline_ious["front"] > 0.97


def test_a_model_of_ones_own_is_used():
    save_model(
        new_model("aligned", {"width": 16, "inner_width": 48, "layers": 2}, "views"), Path("own.safetensors")
    )
    _, mesh = made(front=ellipse(200, 200), side=ellipse(200, 200), views_model="own.safetensors")
    assert mesh.volume == pytest.approx(2 / 3, rel=0.05)  # Untrained, it crosses the two cylinders.


def test_the_command_writes_a_mesh_and_spares_its_inputs(capsys):
    Image.fromarray(np.uint8(ellipse(90, 120)[..., None] * [200, 30, 30, 255])).save("egg.png")
    assert main(["views", "--front", "egg.png", "-o", "out/", "--format", "ply"]) == 0
    assert "outline IoU front" in capsys.readouterr().out
    assert (trimesh.load_mesh("out/egg.ply").visual.vertex_colors[:, :3] == (200, 30, 30)).all()
    Path("link.ply").hardlink_to("egg.png")
    for arguments, cause in (
        (["--front", "egg.png", "-o", "link.ply"], "would replace an input"),
        (["--side", "none.png", "-o", "a.glb"], "none.png: (No such file|File not found)"),
        (["--top", "egg.png", "-o", "a.glb", "--views-model", "general"], "needs the kind views"),
        (["--top", "egg.png", "-o", "a.ply", "--points"], "--points is not for drawings"),
        (["-o", "a.glb"], "Give either drawings"),
    ):
        assert main(["views", *arguments]) == 1
        assert re.search(cause, capsys.readouterr().err)


def test_a_bad_drawing_is_refused_before_torch_loads():
    Image.new("L", (99, 99)).save("blank.png")
    code = "import sys, unvoxel.cli; unvoxel.cli.main(); print('torch' in sys.modules)"
    arguments = ["views", "--front", "blank.png", "-o", "a.glb"]
    run = subprocess.run([sys.executable, "-c", code, *arguments], capture_output=True, text=True)
    assert run.stdout == "False\n" and "blank.png: The image is blank" in run.stderr


def test_a_folder_of_depth_maps_gives_points_or_a_mesh():
    trimesh.creation.icosphere(3).export("ball.ply")
    write_maps("ball.ply", "maps", 48)
    assert main(["views", "maps", "--points", "-o", "out/"]) == 0
    radii = np.linalg.norm(trimesh.load("out/maps.ply").vertices, axis=1)
    assert len(radii) > 5000 and np.ptp(radii) < 0.03
    assert main(["views", "maps", "--resolution", "12", "-o", "ball.stl"]) == 0
    mesh = trimesh.load_mesh("ball.stl")
    assert mesh.is_watertight and mesh.volume == pytest.approx(4.19 * radii.mean() ** 3, rel=0.15)
