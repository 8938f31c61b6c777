import shutil
import struct
import time
import webbrowser
from pathlib import Path
from urllib.request import urlopen

import bpy
import numpy as np
import pytest
from scenes import RED, assert_overlays, cube_mesh, link, material, stairs, upscale

SHIPPED = Path(__file__).parents[3] / "backend/unvoxel/weights"


@pytest.fixture(autouse=True)
def home(preferences, tmp_path):
    preferences.home = str(tmp_path / "Données")
    return Path(preferences.home)


@pytest.fixture
def told(addon):
    return lambda: "\n".join(message.text for message in addon.session.training.messages)


def plan(**choices):
    for name, value in choices.items():
        setattr(bpy.context.scene.unvoxel_train, name, value)


def new_collection(name):
    """Objects that are added from now on go into it."""
    collection = bpy.data.collections.new(name)
    bpy.context.scene.collection.children.link(collection)
    layer = bpy.context.view_layer
    layer.active_layer_collection = layer.layer_collection.children[name]
    plan(source="collection", collection=collection)
    return layer.active_layer_collection


def toys():
    layer_collection = new_collection("Toys")
    bpy.ops.mesh.primitive_torus_add(major_segments=16, minor_segments=6)
    bpy.ops.mesh.primitive_cone_add(vertices=12, depth=5)
    bpy.ops.mesh.primitive_cylinder_add(vertices=12, radius=0.15)
    return layer_collection


def train_until(addon, condition):
    deadline, queue = time.monotonic() + 600, addon.session.training
    while not condition(queue.runner.status):
        assert queue.runner.busy and time.monotonic() < deadline, queue.messages
        queue.poll()
        time.sleep(0.002)


def read_ply(path):
    """Its (V, 3) vertices and (V, 3) colours."""
    header, body = path.read_bytes().split(b"end_header\n")
    count = int(header.split(b"element vertex ")[1].split()[0])
    row = struct.Struct("<3d4B" if b"double x" in header else "<3f4B")
    rows = np.array(list(row.iter_unpack(body[: row.size * count])))
    return rows[:, :3], rows[:, 3:6]


def test_a_collection_trains_a_model_through_a_stop_and_another_file(addon, preferences, told, monkeypatch):
    queue = addon.session.training
    toys()
    bpy.ops.mesh.primitive_cone_add(vertices=12, depth=5)
    bpy.data.collections["Toys"].objects.link(bpy.data.objects.new("Hollow", bpy.data.meshes.new("Nothing")))
    plan(minutes=0.02)
    bpy.ops.unvoxel.train(wait=False)
    train_until(addon, lambda status: status.stage == "Preparing examples")
    trainer = queue.runner.child
    bpy.ops.wm.read_homefile(use_empty=True)
    stairs()
    bpy.ops.unvoxel.upscale(wait=False)
    addon.session.poll(), addon.session.poll()
    bpy.ops.unvoxel.cancel()
    assert trainer.alive and not bpy.ops.unvoxel.repair.poll()

    train_until(addon, lambda status: status.score and status.fraction > 0.3)
    assert 50 < queue.runner.status.general_score <= 100 and queue.runner.status.forecast > 0
    bpy.ops.unvoxel.stop_training()
    (run,) = addon.training.tasks.stopped_runs()
    assert not trainer.alive and run.name == "Toys" and 0 < run.fraction < 1
    assert "Toys" not in preferences.environment.models()

    bpy.ops.unvoxel.resume_training(name="Toys", wait=False)
    assert_overlays(upscale(), np.eye(4))
    queue.wait()
    assert "the general one" in told() and "• Cone.001: It is a copy of Cone." in told()
    assert not addon.training.tasks.stopped_runs() and queue.poll() is None
    opened = []
    monkeypatch.setattr(webbrowser, "open", lambda address: opened.append(urlopen(address).read()) or True)
    bpy.ops.unvoxel.open_report(name="Toys")
    assert b"Toys" in opened[0]
    assert preferences.environment.models()[-1] == "Toys" not in preferences.environment.models("photo")
    bpy.ops.unvoxel.use_model(name="Toys")
    assert bpy.context.scene.unvoxel.model == "Toys"
    bpy.ops.unvoxel.update()
    assert_overlays(bpy.context.object, np.eye(4))
    assert bpy.context.object.unvoxel.settings.model == "Toys"


def test_an_excluded_collection_is_written_as_it_would_look(addon, home, tmp_path):
    layer_collection = new_collection("Props")
    image = bpy.data.images.new("Green", 4, 4)
    image.generated_color = (0, 1, 0, 1)
    image.save(filepath=str(tmp_path / "green.png"))
    textured, shader = material()
    node = textured.node_tree.nodes.new("ShaderNodeTexImage")
    node.image = bpy.data.images.load(str(tmp_path / "green.png"))
    textured.node_tree.links.new(node.outputs["Color"], shader.inputs["Base Color"])
    parts = [link(name, cube_mesh()) for name in ("../Table", "Lamp", "Cutter", "Box")]
    table, lamp, cutter, box = parts
    table.modifiers.new("Array", "ARRAY").count = 3
    table.active_material, lamp.active_material = material(RED)[0], textured
    lamp.parent = cutter.parent = table
    lamp.location.z, cutter.location.y, cutter.hide_render = 1, 9, True
    table.rotation_euler.z, table.scale = 0.5, (2, 1, 1)
    box.rotation_euler.x, box.scale.y = np.pi / 2, 4
    for obj in parts:
        layer_collection.collection.objects.link(obj)
        bpy.context.scene.collection.objects.unlink(obj)
    layer_collection.exclude = True
    plan(kind="photo")
    bpy.ops.unvoxel.train(wait=False)
    runner = addon.session.training.runner
    train_until(addon, lambda _: runner.job and runner.job.request["task"] == "train")
    assert runner.job.request["options"]["download"] is False
    bpy.ops.unvoxel.stop_training()

    files = sorted(home.rglob("*.ply"))
    assert [path.name for path in files] == ["1 .._Table.ply", "2 Box.ply"] and len(bpy.data.scenes) == 1
    (vertices, colours), (upright, _) = map(read_ply, files)
    assert np.ptp(vertices, axis=0) == pytest.approx([6, 1, 2], abs=1e-4)
    assert np.ptp(upright, axis=0) == pytest.approx([1, 1, 4], abs=1e-4)
    assert np.allclose(np.unique(colours, axis=0), [(0, 255, 0), RED], atol=8) and not node.image.has_data
    assert addon.training.tasks.stopped_runs()[0].fraction is None
    bpy.ops.unvoxel.discard_training(name="Props")
    assert not addon.training.tasks.stopped_runs()


def test_a_run_that_cannot_start_says_why_and_leaves_nothing(addon, told, tmp_path):
    with pytest.raises(RuntimeError, match="Choose the folder"):
        bpy.ops.unvoxel.train()
    toys()
    for name, message in (("General", "called General already"), ("../up", "cannot name a model")):
        plan(model_name=name)
        with pytest.raises(RuntimeError, match=message):
            bpy.ops.unvoxel.train()
    plan(model_name="")
    bpy.ops.unvoxel.train(wait=False)
    train_until(addon, lambda status: status.title == "Reading 2 of 3")
    bpy.ops.wm.read_homefile(use_empty=True)
    addon.session.training.wait()
    assert "another file opened" in told() and not addon.training.tasks.stopped_runs()


def test_models_come_and_go_but_outlast_the_backend(preferences, home, tmp_path):
    environment = preferences.environment
    file = shutil.copy(SHIPPED / "photo.safetensors", tmp_path / "mugs.safetensors")
    bpy.ops.unvoxel.import_model(filepath=str(file))
    with pytest.raises(RuntimeError, match="called mugs already"):
        bpy.ops.unvoxel.import_model(filepath=str(file))
    with pytest.raises(RuntimeError, match="exists already"):
        bpy.ops.unvoxel.export_model(name="mugs", filepath=str(file))
    bpy.ops.unvoxel.export_model(name="mugs", filepath=str(tmp_path / "copy"))
    assert (tmp_path / "copy.safetensors").read_bytes() == file.read_bytes()
    environment.python.parent.mkdir(parents=True)
    bpy.ops.unvoxel.remove()
    assert not environment.folder.exists() and environment.models("photo") == ["photo", "mugs"]
    bpy.ops.unvoxel.remove_model(name="mugs")
    assert not environment.own_models()
