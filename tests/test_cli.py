"""The command line, through the real networks."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import numba
import numpy as np
import pytest
import trimesh

from unvoxel.cli import main
from unvoxel.cli.batch import starting_up

ROOT = Path(__file__).parent.parent
RED, BLUE = (200, 10, 10, 255), (10, 10, 200, 255)


@pytest.fixture(autouse=True)
def _beside_a_model(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    grid = np.zeros((8, 7, 6, 4), np.uint8)
    grid[2:6, 1:5, 1:3], grid[2:6, 1:5, 3:5] = RED, BLUE
    np.save("brick.npy", grid)


@pytest.fixture
def upscale(capsys):
    """Returns the exit code and what went to the error stream."""
    return lambda *arguments: (main(["upscale", "--scale", "2", *arguments]), capsys.readouterr().err)


def test_a_grid_gives_a_coloured_ply_in_its_own_coordinates(upscale):
    assert upscale("brick.npy", "-o", "out/", "--format", "ply") == (0, "")
    mesh = trimesh.load_mesh("out/brick.ply", process=False)
    np.testing.assert_allclose(mesh.bounds, [(2, 1, 1), (6, 5, 5)], atol=0.5)
    colours, heights = mesh.visual.vertex_colors, mesh.vertices[:, 2]
    assert set(map(tuple, colours[heights < 2.4])) == {RED}
    assert set(map(tuple, colours[heights > 3.6])) == {BLUE}


def test_npy_output_is_the_fine_grid(upscale):
    assert upscale("brick.npy", "-o", "fine.npy", "--fit", "inside")[0] == 0
    fine = np.load("fine.npy")
    assert (fine.shape, fine.dtype) == ((16, 14, 12), bool) and fine[8, 6, 6] and not fine[0, 0, 0]


@pytest.mark.parametrize("name", ["brick.glb", "brick.OBJ", "brick.stl"])
def test_the_ending_chooses_the_format_and_options_get_through(upscale, name):
    assert upscale("brick.npy", "-o", name, "--texture", "--blocky-colours", "#c80a0a,0a0ac8")[0] == 0
    assert trimesh.load_mesh(name).volume == pytest.approx(64, rel=0.1)


def test_a_bad_input_does_not_stop_the_others(upscale):
    Path("cut \x9b2J.vox").write_bytes(b"VOX \x96\0")
    shutil.copy("brick.npy", "100% 城.v2.npy")
    code, errors = upscale("cut \x9b2J.vox", "100% 城.v2.npy", "gone.qb", "-o", "out/")
    assert code == 1 and [path.name for path in Path("out").iterdir()] == ["100% 城.v2.glb"]
    assert "cut \\x9b2J.vox: The file is damaged" in errors and "2 of 3" in errors
    assert "Traceback" not in errors


def test_two_inputs_never_share_an_output(upscale):
    Path("other").mkdir()
    np.save("other/Brick.npy", np.ones((1, 1, 1), bool))
    code, errors = upscale("brick.npy", "other/Brick.npy", "-o", "out/")
    assert code == 1 and "would replace that of brick.npy" in errors
    assert trimesh.load_mesh("out/brick.glb").volume > 30


@pytest.mark.parametrize("out", ["brick.npy", "./", "link.npy"])
def test_an_output_never_replaces_an_input(upscale, out):
    before = Path("brick.npy").read_bytes()
    os.link("brick.npy", "link.npy")
    code, errors = upscale("brick.npy", "-o", out, "--format", "npy")
    assert code == 1 and "would replace an input" in errors
    assert Path("brick.npy").read_bytes() == before


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("other.npy -o both.glb", "need a folder"),
        ("-o result", "or in /"),
        ("-o result.glb --format ply", "disagrees"),
        ("-o out/ --softness 7", "from 0 to 1"),
        ("-o out/ --model nothing", "no model nothing"),
        ("-o brick.npy/result.glb", "Could not write"),
    ],
)
def test_mistakes_get_a_message_and_write_nothing(upscale, arguments, message):
    code, errors = upscale("brick.npy", *arguments.split())
    assert code == 1 and message in errors
    assert [path.name for path in Path().iterdir()] == ["brick.npy"]


def test_models_doctor_and_added_commands(capsys):
    assert main(["models"]) == main(["doctor"]) == 0
    with pytest.raises(SystemExit):
        main(["--help"])
    shown = capsys.readouterr().out.lower()
    assert shown.startswith("general") and "torch" in shown and "evaluate" in shown


def test_a_terminal_is_told_once_why_a_first_run_is_slow(capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    double = numba.njit(lambda value: 2 * value)
    for told in (1, 0):
        with starting_up():
            assert double(1) == double(1.0) == 2
        assert capsys.readouterr().err.count("Compiling") == told


def test_output_that_nobody_reads_is_no_fault():
    reading, writing = os.pipe()
    os.close(reading)
    ended = subprocess.run(
        [sys.executable, "-m", "unvoxel", "models"], stdout=writing, stderr=subprocess.PIPE
    )
    os.close(writing)
    assert (ended.returncode, ended.stderr) == (0, b"")


@pytest.mark.parametrize("route", ["wheel", "git"])
def test_installed_outside_the_checkout(tmp_path, route):
    pip = [sys.executable, "-m", "pip", "--quiet"]
    if route == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, ROOT], check=True)
        package = next(tmp_path.glob("unvoxel-*.whl"))
    elif (ROOT / ".git").exists() and shutil.which("git"):
        package = f"git+{ROOT.as_uri()}"
    else:
        pytest.skip("Needs git, and a copy that is a repository")
    site = tmp_path / "site é"
    subprocess.run([*pip, "install", "--no-deps", "--target", site, package], check=True)

    run = {"env": os.environ | {"PYTHONPATH": str(site), "PYTHONIOENCODING": "utf-8"}, "encoding": "utf-8"}
    command = shutil.which("unvoxel", path=site / "bin")
    assert str(site) in subprocess.check_output([command, "models"], **run)
    # A fresh install compiles its kernels; leaving out the simplifier shortens that wait.
    job = [command, "upscale", "brick.npy", "-o", "brick.glb", "--scale", "2", "--faces", "0"]
    subprocess.run(job, check=True, **run)
    assert trimesh.load_mesh("brick.glb").volume == pytest.approx(64, rel=0.25)
