import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import bpy
import numpy as np
import pytest
from scenes import assert_overlays, poll_until, stairs, upscale


@pytest.fixture
def home(preferences, tmp_path):
    """The data folder of a computer with no backend."""
    preferences.python, preferences.home = "", str(tmp_path / "Données d'été")
    yield Path(preferences.home)
    shutil.rmtree(preferences.home, ignore_errors=True)


def restamp(environment, **changes):
    environment.stamp.write_text(json.dumps(json.loads(environment.stamp.read_text()) | changes))


@pytest.mark.skipif(not os.environ.get("UNVOXEL_TEST_WHEELS"), reason="needs the folder from `make wheels`")
def test_life_of_a_backend(addon, preferences, home, said, tmp_path):
    """One test, because every set-up compiles the kernels again."""
    runner, states = addon.session.runner, addon.process.environment.State
    preferences.wheels = shutil.copytree(os.environ["UNVOXEL_TEST_WHEELS"], str(tmp_path / "Räder #1"))
    environment = preferences.environment
    (home / "models").mkdir(parents=True)
    (home / "models/mine.txt").write_text("trained")

    bpy.ops.unvoxel.set_up(wait=False)
    poll_until(addon, lambda: runner.status.fraction > 0.05 or not runner.busy)
    assert runner.busy, said()
    bpy.ops.unvoxel.cancel()
    assert environment.state() is states.MISSING

    bpy.ops.unvoxel.set_up()
    assert "A network ran on" in said() and environment.state() is states.READY
    stairs()
    assert_overlays(upscale(), np.eye(4))
    assert runner.child.program.python.is_relative_to(home)

    # What a new add-on finds: another wheel's stamp, and that wheel's files.
    packages = next(environment.folder.glob("env/**/site-packages"))
    restamp(environment, wheel="older")
    (packages / "unvoxel/worker/__main__.py").write_text("older")
    wheels, preferences.wheels = preferences.wheels, ""
    bpy.ops.unvoxel.update()
    assert environment.state() is states.READY

    with pytest.raises(RuntimeError, match="Allow Online Access"):
        bpy.ops.unvoxel.repair()
    assert environment.state() is states.READY

    # With other pins, only what differs is installed: torch's wheel is of no use now.
    restamp(environment, requirements="older")
    for folder in list(packages.glob("tqdm*")):
        shutil.rmtree(folder)
    next(Path(wheels).glob("torch-*.whl")).write_bytes(b"")
    preferences.wheels = wheels
    bpy.ops.unvoxel.set_up(wait=False)
    poll_until(addon, lambda: not runner.busy or (runner.job and "trial run" in runner.job.title))
    assert runner.busy and (packages / "tqdm").exists(), said()
    bpy.ops.unvoxel.cancel()
    shutil.rmtree(wheels)

    bpy.ops.unvoxel.remove()
    assert sorted(path.name for path in home.rglob("*")) == ["mine.txt", "models"]
    assert environment.state() is states.MISSING


def test_jobs_ask_for_set_up_first(home):
    stairs()
    with pytest.raises(RuntimeError, match="Press Set Up"):
        bpy.ops.unvoxel.upscale()


def test_nothing_is_downloaded_while_blender_is_offline(home):
    with pytest.raises(RuntimeError, match="Allow Online Access"):
        bpy.ops.unvoxel.set_up()
    assert not home.exists()


def test_repair_starts_afresh_and_a_failure_is_explained(preferences, home, tmp_path):
    preferences.wheels = str(tmp_path)
    with pytest.raises(RuntimeError, match="no wheel of torch"):
        bpy.ops.unvoxel.set_up()
    (tmp_path / "torch-0.1-py3-none-any.whl").touch()
    leftover = preferences.environment.folder / "cache/broken"
    leftover.mkdir(parents=True)
    with pytest.raises(RuntimeError, match="Set-up failed.*The installer said"):
        bpy.ops.unvoxel.repair()
    assert not leftover.exists() and not preferences.environment.stamp.exists()


def test_set_up_refuses_a_disk_that_is_too_small(addon, preferences, home, tmp_path, monkeypatch):
    hardware = addon.process.hardware
    monkeypatch.setattr(hardware, "torch_build", lambda use_card: hardware.TorchBuild("cpu", "", 10**9))
    preferences.wheels = str(tmp_path)
    (tmp_path / "torch-0.1-py3-none-any.whl").touch()
    with pytest.raises(RuntimeError, match="GB free"):
        bpy.ops.unvoxel.set_up()


def test_state_follows_pins_device_and_python(addon, tmp_path):
    module = addon.process.environment
    processor, card = module.Environment(tmp_path, "cpu"), module.Environment(tmp_path, "cu130")
    processor.folder.mkdir()
    processor.mark_ready(refreshed=False)
    assert (processor.state(), card.state()) == (module.State.READY, module.State.NEEDS_DOWNLOAD)
    card.mark_ready(refreshed=False)
    processor.mark_ready(refreshed=True)
    assert processor.state() is card.state() is module.State.READY
    stamp = json.loads(card.stamp.read_text())
    for key, state in (("requirements", module.State.NEEDS_DOWNLOAD), ("python", module.State.NEEDS_REFRESH)):
        card.stamp.write_text(json.dumps(stamp | {key: "another"}))
        assert card.state() is state


def test_diagnostics_hold_the_doctors_report():
    bpy.ops.unvoxel.diagnostics()
    text = bpy.data.texts["Unvoxel Diagnostics"].as_string().partition("Recent output")[0]
    assert bpy.app.version_string in text and "Trial: a small ball became" in text and "FAILED" not in text


def test_diagnostics_work_without_a_backend(home):
    bpy.ops.unvoxel.diagnostics()
    assert f"{home}" in bpy.data.texts["Unvoxel Diagnostics"].as_string()


def test_a_backend_of_another_version_is_refused(addon, monkeypatch):
    monkeypatch.setitem(addon.process.environment.BUILD, "version", "0.0.1")
    stairs()
    with pytest.raises(RuntimeError, match="add-on is version 0.0.1"):
        bpy.ops.unvoxel.upscale()


def test_data_folder_is_the_backends(addon, preferences, monkeypatch):
    monkeypatch.delenv("UNVOXEL_HOME")
    script = "from unvoxel.models.store import data_folder; print(data_folder())"
    folder = subprocess.check_output([preferences.python, "-c", script], text=True)
    assert addon.process.environment.default_home() == Path(folder.strip())


def test_static_repository_lists_the_zip(extension):
    (entry,) = json.loads((extension.parent / "index.json").read_text())["data"]
    assert (entry["id"], entry["archive_url"]) == ("unvoxel", f"./{extension.name}")
    names = {"linux": "linux-x64", "darwin": "macos-arm64", "win32": "windows-x64"}
    assert entry["platforms"] == [names[sys.platform]]
