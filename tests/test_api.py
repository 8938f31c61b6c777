"""The Python calls, through the real networks."""

import subprocess
import sys

import numpy as np
import pytest
import trimesh

import unvoxel
from unvoxel.blocks.source import SourceMesh

BALL = np.linalg.norm(np.indices((7, 8, 9)).transpose(1, 2, 3, 0) - 3, axis=3) < 2.8


def test_a_grid_becomes_a_closed_mesh_around_its_blocks():
    stages = []
    result = unvoxel.upscale(BALL, scale=4, progress=lambda stage, done: stages.append(done))
    mesh = trimesh.Trimesh(result.mesh.vertices, result.mesh.faces)
    assert mesh.is_volume and mesh.volume == pytest.approx(BALL.sum(), rel=0.2)
    np.testing.assert_allclose(mesh.center_mass, 3.5, atol=0.3)
    assert stages and 0 <= min(stages) <= max(stages) <= 1


def test_a_mesh_result_lies_over_its_source():
    ball = trimesh.creation.icosphere(3, radius=5).apply_translation((100, 0, -20))
    result = unvoxel.upscale(SourceMesh(ball.vertices, ball.faces), block_size=1, scale=4)
    np.testing.assert_allclose(np.linalg.norm(result.mesh.vertices - (100, 0, -20), axis=1), 5, atol=1)


def test_the_fine_grid_holds_the_centres():
    fine = unvoxel.upscale_grid(unvoxel.load(BALL), scale=4)
    assert fine.shape == (28, 32, 36) and fine.dtype == bool
    assert (fine[2::4, 2::4, 2::4] == BALL).mean() > 0.97


def test_saving_never_replaces_the_source(tmp_path, monkeypatch):
    trimesh.creation.box((2, 3, 4)).export(tmp_path / "box.ply")
    monkeypatch.chdir(tmp_path)
    result = unvoxel.upscale("box.ply", scale=2)
    monkeypatch.chdir(tmp_path.parent)
    with pytest.raises(unvoxel.UnvoxelError, match="would replace an input"):
        result.save(tmp_path / "box.ply")
    result.save(tmp_path / "new folder" / "box.ply")
    assert len(trimesh.load_mesh(tmp_path / "box.ply").faces) == 12
    assert len(trimesh.load_mesh(tmp_path / "new folder" / "box.ply").faces) == len(result.mesh.faces)


def test_bad_options_are_refused():
    with pytest.raises(unvoxel.UnvoxelError, match="2, 4, 8, 16"):
        unvoxel.upscale(BALL, scale=3)


def test_reading_voxels_and_refusing_input_need_no_heavy_library(tmp_path):
    np.save(tmp_path / "ball.npy", BALL)
    script = (
        "import sys, unvoxel, unvoxel.cli\n"
        "unvoxel.load('ball.npy')\n"
        "assert unvoxel.cli.main(['upscale', 'missing.vox', '-o', 'out/']) == 1\n"
        "print(*{'torch', 'numba', 'trimesh', 'scipy'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True).strip() == ""
