"""Real files, from the voxel-art folder inside the one that UNVOXEL_TEST_DATA names."""

import os
from pathlib import Path

import numpy as np
import pytest

from unvoxel import UnvoxelError, load
from unvoxel.blocks.to_mesh import block_mesh
from unvoxel.core.colour import GREY
from unvoxel.formats.read import MESH_SUFFIXES, VOXEL_SUFFIXES
from unvoxel.formats.write import write_surface

pytestmark = pytest.mark.skipif("UNVOXEL_TEST_DATA" not in os.environ, reason="UNVOXEL_TEST_DATA is not set")
ART = Path(os.environ.get("UNVOXEL_TEST_DATA", ""), "voxel-art")


def test_every_model_gives_blocks_or_says_why_not():
    refused = {}
    paths = [path for path in ART.rglob("*") if path.suffix in (*VOXEL_SUFFIXES, *MESH_SUFFIXES, ".fbx")]
    for path in paths:
        try:
            assert load(path).filled.any()
        except UnvoxelError as error:
            refused[path.name] = str(error)
    assert "no voxels" in refused.pop("Idu_Template.vox")
    assert set(refused) == {path.name for path in paths if path.suffix == ".fbx"}
    assert all("Blender" in message for message in refused.values())


@pytest.mark.parametrize("kind", ["glb", "obj", "ply"])
def test_characters_come_back_from_a_mesh_file(tmp_path, kind):
    paths = sorted(ART.glob("mmmm/vox/chr_*.vox"))
    assert paths
    for path in paths:
        blocks = load(path)
        write_surface(tmp_path / f"blocks.{kind}", block_mesh(blocks), blocks.transform)
        found = load(tmp_path / f"blocks.{kind}")
        np.testing.assert_allclose(found.transform, blocks.transform, atol=1e-5)
        np.testing.assert_array_equal(found.filled, blocks.filled)


def test_a_magicavoxel_export_has_its_blocks_and_colours():
    tree = load(ART / "aframe-exports/tree.obj")
    assert (tree.labels.shape, len(tree.palette.colours), tree.notes) == ((45, 45, 38), 13, ())


def test_blocky_and_smooth_gltf():
    snow_man, spider = (load(ART / f"luanti-gltf/gltf_{name}.gltf") for name in ("snow_man", "spider"))
    assert snow_man.fit == "keep" and "missing" in snow_man.notes[0]
    assert snow_man.palette.colours[1:].tolist() == [list(GREY)]
    assert spider.fit == "inside" and "not blocky" in spider.notes[0]
