import numpy as np
import pytest
import trimesh


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("UNVOXEL_HOME", str(tmp_path / "home"))
    return tmp_path / "home"


@pytest.fixture
def eggs(tmp_path):
    """A folder of four different smooth shapes, one in each of four formats."""
    folder = tmp_path / "meshes" / "nested"
    folder.mkdir(parents=True)
    for number, suffix in enumerate(["ply", "obj", "stl", "glb"]):
        egg = trimesh.creation.icosphere(2).apply_scale(np.array([1, 0.3 + number / 5, 0.6]))
        egg.export(folder / f"egg é {number}.{suffix}")
    return folder.parent


@pytest.fixture
def recipe(tmp_path):
    """Writes a recipe of the given lines. Without a config, for a small, quick compact upscaler."""

    def write(lines, config=None):
        if config is None:
            lines, config = (
                f"architecture = 'compact'\n{lines}",
                "view_width = 48\npolish_width = 48\nblocks = 1",
            )
        (tmp_path / "recipe.toml").write_text(f"{lines}\n[config]\n{config}")
        return tmp_path / "recipe.toml"

    return write
