import pytest


@pytest.fixture(scope="session", autouse=True)
def _own_data_folder(tmp_path_factory):
    """Keeps the tests away from the user's trained models and installed backend."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("UNVOXEL_HOME", str(tmp_path_factory.mktemp("home")))
        yield
