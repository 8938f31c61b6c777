"""The command line replaces only its own, unchanged results, unless it is asked to."""

import json
import struct
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

import unvoxel
from unvoxel import api
from unvoxel.cli import main
from unvoxel.core.seal import BLANK_SEAL, is_replaceable, sealed
from unvoxel.models.store import report_path, shipped_model

PENGUIN = Path(__file__).parents[1] / "examples/penguin-front.png"
UPSCALE = ["upscale", "cube.npy", "--scale", "2"]
# Each with a file that it writes.
COMMANDS = {
    **{f"out.{kind}": [*UPSCALE, "-o", f"out.{kind}"] for kind in ("glb", "ply", "obj", "stl", "npy")},
    **{f"a_20b.obj.{kind}": [*UPSCALE, "--texture", "-o", "a b.obj"] for kind in ("mtl", "png")},
    "cut.png": ["photo", "disc.png", "-o", "cut.png"],
    "drawn.obj.png": ["views", "--front", str(PENGUIN), "--faces", "200", "-o", "drawn.obj"],
}


@pytest.fixture(autouse=True)
def _beside_inputs(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("UNVOXEL_HOME", str(tmp_path / "home"))
    np.save("cube.npy", np.ones((2, 2, 2), bool))
    disc = np.hypot(*np.indices((40, 40)) - 20) < 15
    Image.fromarray(np.uint8(disc[..., None] * (200, 0, 0, 255))).save("disc.png")


@pytest.mark.parametrize("name", COMMANDS)
def test_an_edited_result_is_spared_before_any_work_unless_asked(name, capsys, monkeypatch):
    command, path = COMMANDS[name], Path(name)
    assert main(command) == main(command) == 0
    original = path.read_bytes()
    edited = bytearray(original)
    edited[-30] ^= 1  # The header stays, and so does a seal at the end.
    for work in (edited, b"an artist's own file"):
        path.write_bytes(work)
        with monkeypatch.context() as patch:
            for call in ("load", "cut_out", "from_views"):
                patch.delattr(api, call)
            assert main(command) == 1 and path.read_bytes() == work
        said = capsys.readouterr().err
        assert name in said and "--overwrite" in said
    assert main([*command, "--overwrite"]) == 0 and path.read_bytes() == original


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.booleans(), st.binary(max_size=1500), st.data())
def test_any_change_breaks_a_seal(tmp_path_factory, in_header, content, data):
    path = tmp_path_factory.getbasetemp() / "sealed"
    with sealed(path) as file:
        file.write(b"header " + BLANK_SEAL.encode() * in_header + content)
    assert is_replaceable(path)
    whole = path.read_bytes()
    start = data.draw(st.integers(1, len(whole)))
    changed = whole[:start] + data.draw(st.binary(max_size=3)) + whole[start + data.draw(st.integers(0, 3)) :]
    path.write_bytes(changed)
    assert is_replaceable(path) == (changed == whole)


def test_results_of_the_first_release_are_replaced_where_they_name_their_maker():
    asset = {"version": "2.0", "generator": "Unvoxel"}
    scene = {"scene": 0, "scenes": [{"nodes": [0]}], "nodes": [{"name": "cube", "mesh": 0}], "meshes": []}
    for separators, code in (((",", ":"), 0), (None, 1)):  # The second was saved again by another program.
        text = json.dumps({"asset": asset, **scene}, separators=separators).encode()
        Path("out.glb").write_bytes(
            struct.pack("<4s3I4s", b"glTF", 2, 20 + len(text), len(text), b"JSON") + text
        )
        assert main(COMMANDS["out.glb"]) == code
    Path("out.stl").write_bytes(b"Unvoxel".ljust(80) + bytes(4))
    assert main(COMMANDS["out.stl"]) == 0


def test_a_file_that_is_saved_during_the_work_is_spared(monkeypatch):
    def upscale(*arguments, upscale=api.upscale, **options):
        Path("out.glb").write_text("just saved")
        return upscale(*arguments, **options)

    monkeypatch.setattr(api, "upscale", upscale)
    assert main(COMMANDS["out.glb"]) == 1 and Path("out.glb").read_text() == "just saved"


def test_an_input_is_spared_even_when_asked(capsys):
    Path("out.obj.png").write_bytes(PENGUIN.read_bytes())
    assert main(["views", "--front", "out.obj.png", "-o", "out.obj", "--overwrite"]) == 1
    assert "would replace an input" in capsys.readouterr().err


def test_an_empty_file_and_a_programs_result_are_replaced():
    Path("out.ply").touch()
    Path("out.glb").write_text("replaced, as the program asks")
    unvoxel.upscale("cube.npy", scale=2).save("out.glb")
    assert main(COMMANDS["out.ply"]) == main(COMMANDS["out.glb"]) == 0


def test_models_and_pages_in_a_reports_place_are_spared(capsys):
    export = ["models", "export", "views", "copy.safetensors"]
    assert [main(export), main(export), main([*export, "--overwrite"])] == [0, 1, 0]
    report_path("mine").parent.mkdir(parents=True)
    report_path("mine").write_text("my notes")
    for command in (["models", "import", str(shipped_model("views"))], ["train", "views", "."]):
        assert (
            main([*command, "--name", "mine"]) == 1 and "mine.html is in the way" in capsys.readouterr().err
        )
    assert report_path("mine").read_text() == "my notes"


@pytest.mark.parametrize(
    "page", ["my notes", '<!doctype html>\n<html lang="en">\n<title>a: training report</title>']
)
def test_removing_a_model_takes_only_its_own_report_along(page):
    assert main(["models", "import", str(shipped_model("views")), "--name", "a"]) == 0
    report_path("a").write_bytes(page.encode())
    assert main(["models", "remove", "a"]) == 0 and report_path("a").exists() == (page == "my notes")
