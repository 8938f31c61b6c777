"""Listing, importing, exporting and removing the user's models."""

from pathlib import Path

import pytest

from unvoxel.cli import main
from unvoxel.models.store import list_models, report_path

SMALL = Path(__file__).parents[1] / "training/stored/upscaler-1.safetensors"


@pytest.fixture(autouse=True)
def _no_models_yet(tmp_path, monkeypatch):
    monkeypatch.setenv("UNVOXEL_HOME", str(tmp_path / "home"))


def models(*arguments):
    return main(["models", *map(str, arguments)])


def test_a_model_is_imported_listed_exported_and_removed(tmp_path, capsys):
    name = "Stühle $(v1.2) & more"
    assert models("import", SMALL, "--name", name) == 0
    assert models() == 0 and f"\n{name}\n" in capsys.readouterr().out
    assert name in list_models("upscaler") and name not in list_models("photo")
    assert models("export", name, tmp_path) == 0
    assert (tmp_path / f"{name}.safetensors").read_bytes() == SMALL.read_bytes()
    report_path(name).touch()
    assert models("remove", name) == 0
    assert name not in list_models() and not report_path(name).exists()


def test_nothing_is_replaced_and_shipped_models_stay(tmp_path, capsys):
    (tmp_path / "taken.safetensors").write_text("someone's work")
    assert models("import", SMALL, "--name", "mine") == 0
    for arguments, message in [
        (("import", SMALL, "--name", "MINE"), "already"),
        (("import", SMALL, "--name", "general"), "already"),
        (("export", "mine", tmp_path / "taken"), "exists already"),
        (("remove", "general"), "part of Unvoxel"),
        (("remove", tmp_path / "taken.safetensors"), "There is no model"),
    ]:
        assert models(*arguments) == 1 and message in capsys.readouterr().err
    assert (tmp_path / "taken.safetensors").read_text() == "someone's work"
    assert {"general", "mine"} <= set(list_models())


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda data: data[:-100], "damaged"),
        (lambda data: data[:-2000] + bytes(1000) + data[-1000:], "weights have changed"),
        (lambda data: data.replace(b'format_version\\": 1', b'format_version\\": 9'), "newer"),
        (lambda data: data.replace(b'"unvoxel"', b'"another"'), "not an Unvoxel model"),
    ],
)
def test_a_bad_file_is_not_imported(tmp_path, capsys, spoil, message):
    (tmp_path / "bad.safetensors").write_bytes(spoil(SMALL.read_bytes()))
    assert models("import", tmp_path / "bad.safetensors") == 1
    assert message in capsys.readouterr().err and "bad" not in list_models()
