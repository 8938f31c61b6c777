import atexit
import os
import subprocess
import sys
from functools import cache

import pytest

_finished = []


@cache
def _has_pretrained_models():
    script = (
        "import torch; from unvoxel.models.pretrained import DINO, SAM, PretrainedModels;"
        "models = PretrainedModels(torch.device('cpu'), download=False); models.load(DINO); models.load(SAM)"
    )
    python = os.environ.get("UNVOXEL_TEST_PYTHON", sys.executable)
    return subprocess.run([python, "-c", script], capture_output=True).returncode == 0


def pytest_runtest_setup(item):
    needs_download = item.get_closest_marker("pretrained") and "UNVOXEL_TEST_DOWNLOAD" not in os.environ
    if needs_download and not _has_pretrained_models():
        pytest.skip("needs the pretrained models, or UNVOXEL_TEST_DOWNLOAD=1 to fetch their 244 MB")


def pytest_sessionfinish(session):
    _finished.append(session)


@atexit.register
def _leave_before_blender_hangs():
    """Blender as a module can wait for ever on one of its threads while the process ends.

    This is registered before the tests' own exit handlers, and so runs after them.
    """
    if _finished and "bpy" in sys.modules:
        sys.stdout.flush()
        sys.stderr.flush()
        os._exit(int(_finished[0].exitstatus))


@pytest.fixture(scope="session", autouse=True)
def _steady_examples():
    """Hypothesis also draws numbers that it finds in loaded source, so any edit would change its cases."""
    with pytest.MonkeyPatch.context() as patch:
        if providers := sys.modules.get("hypothesis.internal.conjecture.providers"):
            patch.setattr(providers, "_get_local_constants", providers.Constants)
        yield


@pytest.fixture(scope="session", autouse=True)
def _own_data_folder(tmp_path_factory):
    """Keeps the tests away from the user's trained models and installed backend."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("UNVOXEL_HOME", str(tmp_path_factory.mktemp("home")))
        yield
