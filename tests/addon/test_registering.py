import subprocess
import sys

import bpy
from scenes import EXAMPLES

SCRIPT = """
import sys
from pathlib import Path
from tools.scratch_blender import install
addon = install(Path(sys.argv[1]), Path(sys.argv[2]))
import bpy
addon.preferences.preferences().python = sys.argv[3]
bpy.ops.unvoxel.import_voxels(filepath="examples/mug.vox")
print("\\nscratch", addon.session.runner.child.scratch, flush=True)
"""


def test_blender_exits_cleanly_with_the_add_on_on_and_its_backend_warm(extension, preferences, tmp_path):
    command = [sys.executable, "-c", SCRIPT, extension, tmp_path, preferences.python]
    done = subprocess.run(command, capture_output=True, text=True, cwd=EXAMPLES.parent, timeout=180)
    assert done.returncode == 0 and "\nscratch" in done.stdout, done.stderr
    assert "Traceback" not in done.stderr


def test_every_option_of_the_command_line_is_a_setting_or_accounted_for(addon):
    scene, options = bpy.context.scene, addon.options
    photo = scene.unvoxel_photos.photos.add()
    for definitions, holders, elsewhere in (
        (options.UPSCALING, [scene.unvoxel], {"up", "frame", "frame_rate"}),
        (options.PHOTOS, [scene.unvoxel_photos, photo], {"blocks"}),
        (options.DRAWINGS, [scene.unvoxel_views], set()),
        (options.TRAINING, [scene.unvoxel_train], {"architecture"}),
    ):
        sent = addon.preferences.computer_options(definitions)
        for holder in holders:
            sent |= options.backend_options(holder)
        assert definitions.keys() - sent.keys() == elsewhere
        for name in sent.keys() - {"download", "minutes"}:
            assert sent[name] == definitions[name]["default"]
