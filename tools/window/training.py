"""The tour's part on training. It follows docs/tutorial.md, with one minute of learning."""

import bpy

from tools.window import hands
from tools.window.hands import EXAMPLES, Action
from tools.window.tour import Tour


def train(tour: Tour) -> Action:
    queue = tour.addon.session.training
    yield from tour.clear()
    yield from tour.unfold("Train")
    yield from tour.shot("train-empty", 420)
    with bpy.context.temp_override(edit_text=bpy.data.texts.load(str(EXAMPLES / "make_stools.py"))):
        bpy.ops.text.run_script()
    hands.look_at((0.9, 3.3, 0), 7.5)
    plan = bpy.context.scene.unvoxel_train
    plan.source, plan.collection, plan.minutes = "collection", bpy.data.collections["Stools"], 1
    tour.addon.session.redraw()
    yield from tour.shot("train")
    yield from hands.click("unvoxel.train")
    yield from hands.until(
        lambda: queue.runner.status.fraction > 0.4 or not queue.runner.busy, 900, every=0.5
    )
    assert queue.runner.busy, queue.messages
    yield from tour.shot("training", 316)
    yield from hands.click("unvoxel.stop_training")
    yield from tour.shot("train-stopped", 420)
    yield from hands.click("unvoxel.resume_training")

    stool = bpy.data.objects["Test Stool"]
    stool.select_set(True)
    bpy.context.view_layer.objects.active = stool
    bpy.data.collections["Stools"].hide_viewport = True
    hands.look_at((0.1, 0.1, 0.3), 1.7)
    yield from tour.unfold("Upscale", "Train")
    yield from hands.click("unvoxel.upscale")
    yield from tour.idle()
    assert tour.visible() == ["Test Stool Smooth"] and queue.runner.busy
    yield from tour.shot("stool-general")

    yield from hands.until(lambda: not queue.runner.busy, 900, every=0.5)
    print(*(message.text for message in queue.messages), sep="\n", flush=True)
    yield from hands.click("unvoxel.use_model")
    assert bpy.context.object.unvoxel.settings.model == "Stools"
    yield from hands.click("unvoxel.update")
    yield from tour.idle()
    yield from tour.shot("trained")


def models(tour: Tour) -> Action:
    yield from tour.unfold("Models")
    yield from tour.shot("models", 242)
    yield from hands.click("unvoxel.remove_model", from_right=True)
    yield from tour.shot("remove-model", at_rest=False)
    yield from hands.press("RET")
    yield from hands.until(lambda: not tour.addon.preferences.preferences().environment.own_models())
    yield from tour.unfold("Upscale", "Models")
    yield from tour.shot("model-missing", 560)
