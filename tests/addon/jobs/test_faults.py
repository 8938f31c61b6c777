"""Each fault gives a message, leaves nothing behind and loses nothing, and the next job works."""

import os
import signal
import struct
import subprocess
import sys
import time
from pathlib import Path

import bpy
import numpy as np
import pytest
from scenes import (
    CELLS,
    EXAMPLES,
    assert_overlays,
    cube_mesh,
    link,
    poll_until,
    results,
    select,
    stairs,
    upscale,
)

linux = pytest.mark.skipif(sys.platform != "linux", reason="finds and limits processes through Linux's calls")


def worker_of(leash):
    (worker,) = Path(f"/proc/{leash}/task/{leash}/children").read_text().split()
    return int(worker)


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    except (FileNotFoundError, ProcessLookupError):
        return False


@pytest.fixture
def worker(addon):
    """The process number of a warm worker. A model is selected; afterwards, upscaling it must work."""
    stairs("Warm-up")
    bpy.data.objects.remove(upscale())
    source = stairs()
    yield worker_of(addon.session.runner.child.process.pid)
    assert not results() and source.visible_get()
    assert_overlays(upscale(), np.eye(4))


def start_frozen(addon, worker):
    """Starts a job that the worker cannot finish."""
    os.kill(worker, signal.SIGSTOP)
    bpy.ops.unvoxel.upscale(wait=False)
    poll_until(addon, lambda: addon.session.runner.sent and addon.session.runner.job)
    return addon.session.runner.child.scratch


@linux
@pytest.mark.parametrize("with_its_leash", [False, True])
def test_backend_killed(addon, worker, said, with_its_leash):
    scratch = start_frozen(addon, worker)
    if with_its_leash:
        addon.session.runner.child.process.kill()
    os.kill(worker, signal.SIGKILL)
    addon.session.wait()
    assert "was killed" in said() and not scratch.exists()


@linux
def test_backend_hangs(addon, worker, preferences, said):
    preferences.patience = 1.5
    scratch = start_frozen(addon, worker)
    addon.session.wait()
    assert "did not answer" in said() and not is_running(worker) and not scratch.exists()
    preferences.property_unset("patience")


@linux
def test_cancel(addon, worker, said):
    scratch = start_frozen(addon, worker)
    bpy.ops.unvoxel.cancel()
    assert said() == "Cancelled." and not is_running(worker) and not scratch.exists()


@linux
def test_backend_out_of_memory(addon, worker):
    import resource

    used = int(Path(f"/proc/{worker}/statm").read_text().split()[0]) * resource.getpagesize()
    resource.prlimit(worker, resource.RLIMIT_AS, (used + 100_000_000, -1))
    bpy.context.scene.unvoxel.auto_block_size, bpy.context.scene.unvoxel.block_size = False, 0.01
    with pytest.raises(RuntimeError, match="ran out of memory"):
        bpy.ops.unvoxel.upscale()
    resource.prlimit(worker, resource.RLIMIT_AS, (-1, -1))
    bpy.context.scene.unvoxel.auto_block_size = True


@linux
@pytest.mark.filterwarnings("ignore:.*ZipFile.__del__")  # NumPy 1 leaves its archive open when a write fails.
@pytest.mark.parametrize("file", ["input.npz", "output.npz"])
def test_full_disk(addon, worker, file):
    path = addon.session.runner.child.scratch / file
    path.unlink(missing_ok=True)
    path.symlink_to("/dev/full")
    with pytest.raises(RuntimeError, match="No space left on device"):
        bpy.ops.unvoxel.upscale()
    assert not path.is_symlink()


@linux
def test_blender_killed(extension, preferences, tmp_path):
    script = """
import sys, time
from pathlib import Path
from tools.scratch_blender import install
addon = install(Path(sys.argv[1]), Path(sys.argv[2]))
import bpy
addon.preferences.preferences().python = sys.argv[3]
bpy.ops.unvoxel.import_voxels(filepath="examples/mug.vox")
child = addon.session.runner.child
print("\\nleash", child.process.pid, child.scratch, flush=True)
time.sleep(120)
"""
    command = [sys.executable, "-c", script, extension, tmp_path, preferences.python]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, cwd=EXAMPLES.parent) as blender:
        _, leash, scratch = next(line for line in blender.stdout if line.startswith("leash")).split(
            maxsplit=2
        )
        worker, scratch = worker_of(leash), Path(scratch.strip())
        assert scratch.is_dir()
        os.kill(worker, signal.SIGSTOP)  # So it cannot notice anything itself.
        blender.kill()
    deadline = time.monotonic() + 30
    while (is_running(leash) or is_running(worker)) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not is_running(leash) and not is_running(worker) and not scratch.exists()


def test_source_deleted_during_the_job(addon, said):
    source = stairs()
    source.location = (3, 0, 0)
    bpy.ops.unvoxel.upscale(wait=False)
    matrix = source.matrix_world.copy()
    bpy.data.objects.remove(source)
    addon.session.wait()
    assert '"Stairs" was deleted during the job' in said()
    assert_overlays(results()[0], matrix)


def test_undo_during_the_job(addon):
    stairs()
    bpy.ops.ed.undo_push()
    bpy.context.object.location.x = 5
    bpy.ops.ed.undo_push()
    bpy.ops.unvoxel.upscale(wait=False)
    addon.session.poll()
    bpy.ops.ed.undo()
    addon.session.wait()
    assert bpy.data.objects["Stairs"].hide_get()
    assert_overlays(results()[0], np.eye(4))


@pytest.mark.parametrize("stages", [1, 2])
def test_undo_and_cancel_while_a_large_mesh_is_built(addon, monkeypatch, stages):
    drafts = addon.jobs.drafts
    monkeypatch.setattr(drafts, "AT_ONCE", 0)

    def build(stages):
        poll_until(addon, lambda: any(mesh.get(drafts.STAGE_KEY) == stages for mesh in bpy.data.meshes))

    stairs()
    bpy.ops.unvoxel.upscale(wait=False)
    build(stages)
    bpy.ops.unvoxel.cancel()
    assert bpy.data.meshes.keys() == ["Cubes"]
    bpy.ops.ed.undo_push()
    bpy.ops.unvoxel.upscale(wait=False)
    for stage in range(1, stages + 1):  # The undo removes the mesh, or takes it back to its first stage.
        build(stage)
        bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    addon.session.wait()
    assert_overlays(results()[0], np.eye(4))
    assert results()[0].data.name == "Stairs Smooth" and results()[0].data.has_custom_normals


def test_another_file_opened_during_the_job(addon, said, tmp_path):
    stairs()
    bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "other.blend"))
    bpy.ops.unvoxel.upscale(wait=False)
    addon.session.poll()
    bpy.ops.wm.open_mainfile(filepath=str(tmp_path / "other.blend"))
    addon.session.wait()
    assert "another file was opened" in said() and not results()
    assert_overlays(upscale(), np.eye(4))


@pytest.mark.parametrize(
    ("fault", "message"), [("empty", "no faces"), ("nan", "NaN"), ("flat", "scale is zero")]
)
def test_a_bad_mesh_is_named_and_the_others_are_done(fault, message):
    bad = link("Bad", bpy.data.meshes.new("Empty") if fault == "empty" else cube_mesh(CELLS))
    if fault == "nan":
        bad.data.attributes["position"].data.foreach_set(
            "vector", np.full(24 * len(CELLS), np.nan, np.float32)
        )
        bad.data.update()
    if fault == "flat":
        bad.scale.z = 0
    select(bad, stairs())
    with pytest.raises(RuntimeError, match=f"Bad: .*{message}"):
        bpy.ops.unvoxel.upscale()
    assert [obj.name for obj in results()] == ["Stairs Smooth"] and bad.visible_get()


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("cut.vox", (EXAMPLES / "mug.vox").read_bytes()[:5000], "damaged|cut short"),
        ("huge.binvox", b"#binvox 1\ndim 9999 9999 9999\ntranslate 0 0 0\nscale 1\ndata\n\1\1", "limit"),
        ("huge.qb", struct.pack("<6IB6I", 257, 0, 1, 1, 0, 1, 0, 9999, 9999, 9999, 0, 0, 0), "limit"),
    ],
    ids=["truncated", "huge binvox", "huge qb"],
)
def test_a_bad_file_is_named_and_the_others_come_in(tmp_path, name, content, message):
    (tmp_path / name).write_bytes(content)
    (tmp_path / "good.vox").write_bytes((EXAMPLES / "robot.vox").read_bytes())
    with pytest.raises(RuntimeError, match=f"{name}: .*({message})"):
        bpy.ops.unvoxel.import_voxels(directory=str(tmp_path), files=[{"name": name}, {"name": "good.vox"}])
    assert bpy.context.scene.objects.keys() == ["good"]


def test_too_many_triangles_are_refused_before_reading(addon):
    sources = addon.scene.sources
    with pytest.raises(sources.TooLargeError):
        sources.Reader([stairs()], budget=12 * len(CELLS) - 1)


def test_a_python_without_the_backend_is_explained(preferences, tmp_path):
    stairs()
    preferences.python = str(tmp_path / "nothing")
    with pytest.raises(RuntimeError, match="There is no Python at"):
        bpy.ops.unvoxel.upscale()
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path], check=True)
    preferences.python = str(tmp_path / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python"))
    with pytest.raises(RuntimeError, match="No module named 'unvoxel'"):
        bpy.ops.unvoxel.upscale()


def test_a_message_is_shown_in_the_panel_whose_job_it_is(addon, tmp_path):
    with pytest.raises(RuntimeError, match="none: (No such file|File not found)"):
        bpy.ops.unvoxel.add_photos(filepath=str(tmp_path / "none.png"))
    jobs = addon.session.jobs
    assert jobs.messages_for("photos") == jobs.messages != []
    stairs()
    bpy.ops.unvoxel.upscale(wait=False)
    assert jobs.working_for == "upscaling"
    jobs.wait()
    assert jobs.messages_for("upscaling") == jobs.messages != [] and not jobs.working_for
