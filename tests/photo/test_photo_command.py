import re
import subprocess
import sys

import numpy as np
import pytest
import trimesh
from photo_scenes import cut_out_snowman, overlap, snowman_photo
from PIL import Image

import unvoxel
from unvoxel.cli import main


@pytest.fixture
def snowman(tmp_path):
    return cut_out_snowman(tmp_path / "snow man.png")


def run(*arguments):
    return main([str(argument) for argument in arguments])


@pytest.mark.pretrained
def test_a_snowman_is_round_upright_and_red(snowman, tmp_path):
    assert run("photo", snowman, "-o", tmp_path / "out.glb", "--height", 0.4) == 0
    mesh = trimesh.load_mesh(tmp_path / "out.glb")  # Y is up.
    assert np.allclose(mesh.bounds[:, 1], [0, 0.4], atol=1e-5) and np.allclose(
        mesh.bounds[:, ::2].sum(0), 0, atol=1e-5
    )
    assert 0.7 < mesh.extents[0] / mesh.extents[2] < 1.4
    colours = mesh.visual.to_color().vertex_colors.astype(int)
    assert (colours[:, 0] > 2 * colours[:, 1]).all()


@pytest.mark.pretrained
def test_a_bad_photo_does_not_stop_the_rest(snowman, tmp_path, capsys):
    (tmp_path / "broken.jpg").write_text("no photo")
    assert run("photo", tmp_path, "-o", f"{tmp_path}/out/", "--format", "ply", "--faces", 500) == 1
    assert "broken.jpg: This is not a JPEG" in capsys.readouterr().err
    assert [path.name for path in (tmp_path / "out").iterdir()] == ["snow man.ply"]
    assert 400 < len(trimesh.load_mesh(tmp_path / "out/snow man.ply").faces) <= 500


@pytest.mark.pretrained
def test_the_blocks_can_be_upscaled_later(snowman, tmp_path):
    assert run("photo", snowman, "-o", tmp_path / "blocks.npy") == 0
    assert run("photo", snowman, "-o", tmp_path / "blocks.glb", "--blocks") == 0
    grid, mesh = unvoxel.load(tmp_path / "blocks.npy"), unvoxel.load(tmp_path / "blocks.glb")
    assert np.array_equal(grid.filled, mesh.filled) and 1 < len(grid.palette.colours) - 1 <= 24


@pytest.mark.pretrained
def test_each_mark_gives_a_file_and_corrections_go_to_the_last(tmp_path):
    image, masks = snowman_photo((110, 250, 70), (370, 200, 40))
    image.save(tmp_path / "pair.webp")
    marks = ["--box", 35, 110, 185, 325, "--box", 325, 120, 415, 245, "--include", 110, 250]
    assert run("photo", tmp_path / "pair.webp", "-o", tmp_path / "cut.png", *marks) == 0
    first, second = (np.array(Image.open(tmp_path / f"cut_{number}.png"))[..., 3] > 0 for number in (1, 2))
    assert overlap(first, masks[0]) > 0.93 and second[masks[1]].mean() > 0.95 and second[250, 110]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["photo", "--height", "0"], "height cannot be"),
        (["photo", "--photo-model", "general"], "kind upscaler.*Choose photo"),
        (["photo", "--model", "photo"], "kind photo.*Choose general"),
        (["upscale", "--model", "photo"], "kind photo.*Choose general"),
        (["photo", "--format", "png"], "would replace an input"),
    ],
)
def test_refusals(snowman, capsys, arguments, message):
    assert run(*arguments, snowman, "-o", snowman.parent) == 1
    assert re.search(message, capsys.readouterr().err)


def test_upscaling_needs_nothing_of_the_pretrained_models():
    script = (
        "import sys, numpy, unvoxel.cli, unvoxel.worker.tasks; unvoxel.upscale(numpy.ones((2, 2, 2), bool));"
        "sys.exit(bool({'transformers', 'huggingface_hub'} & set(sys.modules)))"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_photo_without_the_extra_says_how_to_get_it(snowman, monkeypatch, capsys):
    for name in ("transformers", "huggingface_hub"):
        monkeypatch.setitem(sys.modules, name, None)
    assert run("photo", snowman, "-o", snowman.with_suffix(".glb")) == 1
    assert 'pip install ".[photos]"' in capsys.readouterr().err
