"""These tests drive the built and installed extension in bpy, through the real backend.

UNVOXEL_TEST_PYTHON names the Python that has the backend, if it is not the one that runs them.
"""

import atexit
import os
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
BACKEND_PYTHON = os.environ.get("UNVOXEL_TEST_PYTHON", sys.executable)
# Chosen before the tests' modules import bpy, which reads it once.
PROFILE = Path(tempfile.mkdtemp(prefix="Prófil mit Lücke "))
os.environ["BLENDER_USER_RESOURCES"] = str(PROFILE)
atexit.register(shutil.rmtree, PROFILE, ignore_errors=True)

import bpy  # noqa: E402 (which also brings bmesh and mathutils)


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
    bpy.ops.wm.read_homefile(use_empty=True)
    preferences = installed.preferences.preferences()
    for name in installed.preferences.Preferences.__annotations__:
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


@pytest.fixture
def settle(addon):
    """A function that does the timers' work until Live has caught up, and counts the jobs that it sent."""
    watching, runner = addon.upscaling.live.watching, addon.session.runner

    def settle(
        until=lambda: not (runner.tasks or any(each.is_behind for each in watching.followers.values())),
    ):
        jobs, deadline = [], time.monotonic() + 300
        bpy.context.view_layer.update()
        while True:
            watching.tick()
            addon.session.poll()
            if runner.job and not any(job is runner.job for job in jobs):
                jobs.append(runner.job)
            if until():
                return len(jobs)
            assert time.monotonic() < deadline, "it never happened"
            time.sleep(0.002)

    return settle
