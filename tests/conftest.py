import atexit
import os
import sys

import pytest

_finished = []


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
