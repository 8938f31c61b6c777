"""These tests drive the built and installed extension in bpy, through the real backend.

UNVOXEL_TEST_PYTHON names the Python that has the backend, if it is not the one that runs them.
"""

import atexit
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BACKEND_PYTHON = os.environ.get("UNVOXEL_TEST_PYTHON", sys.executable)
# Chosen before the tests' modules import bpy, which reads it once.
PROFILE = Path(tempfile.mkdtemp(prefix="Prófil mit Lücke "))
os.environ["BLENDER_USER_RESOURCES"] = str(PROFILE)
atexit.register(shutil.rmtree, PROFILE, ignore_errors=True)


@pytest.fixture(scope="session")
def extension(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dist")
    build = [BACKEND_PYTHON, "-m", "tools.build_extension", "--this-platform", "--output", folder]
    subprocess.run(build, check=True, cwd=ROOT)
    return next(folder.glob("*.zip"))


@pytest.fixture(scope="session")
def installed(extension):
    from tools import scratch_blender

    yield scratch_blender.install(extension, PROFILE)
    scratch_blender.disable()


@pytest.fixture(autouse=True)
def addon(installed):
    """The add-on's package, with an empty scene and default preferences. The backend stays warm."""
    import bpy

    bpy.ops.wm.read_homefile(use_empty=True)
    preferences = installed.preferences.preferences()
    for name in type(preferences).__annotations__:
        preferences.property_unset(name)
    preferences.python = BACKEND_PYTHON
    yield installed
    for queue in installed.session.QUEUES:
        queue.runner.cancel()


@pytest.fixture
def preferences(addon):
    return addon.preferences.preferences()


@pytest.fixture
def said(addon):
    """A function that gives the panel's messages as one text."""
    return lambda: "\n".join(message.text for message in addon.session.messages)
