"""Folders as people have them: what is read, which way up, and what is held out."""

import shutil

import numpy as np
import pytest
import trimesh
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from unvoxel.core.errors import UnvoxelError
from unvoxel_training.data.likeness import families, held_out, signature
from unvoxel_training.data.sources import mesh_files
from unvoxel_training.data.survey import split, surface_samples, survey
from unvoxel_training.status import Tracker

seeds = st.integers(0, 2**32 - 1)


def table(seed):
    """A top on four legs, standing on Z = 0."""
    width, depth, height = np.random.default_rng(seed).uniform(0.5, 2, 3)
    parts = [trimesh.creation.box((width, depth, 0.08)).apply_translation((0, 0, height))]
    for x, y in np.ndindex(2, 2):
        place = (0.9 * width * (x - 0.5), 0.9 * depth * (y - 0.5), height / 2)
        parts.append(trimesh.creation.box((0.05, 0.05, height)).apply_translation(place))
    return trimesh.util.concatenate(parts)


def signature_of(mesh):
    return signature(*surface_samples((mesh.vertices, mesh.faces)))


def save(mesh, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    mesh.export(path)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(seeds)
def test_a_turned_mirrored_stretched_and_remeshed_copy_is_of_the_same_family(seed):
    random, mesh = np.random.default_rng(seed), table(seed)
    copy = mesh.subdivide().apply_scale(random.uniform(0.96, 1.04, 3) * (-30, 30, 30))
    copy.vertices = Rotation.from_quat(random.normal(size=4)).apply(np.array(copy.vertices)) + 100
    one, two, other = families(np.array([*map(signature_of, (mesh, copy, trimesh.creation.capsule()))]))
    assert one == two != other


@settings(max_examples=30, deadline=None, derandomize=True)
@given(seeds, st.lists(st.integers(1, 4), min_size=4, max_size=60))
def test_a_split_keeps_families_whole_and_most_for_training(seed, sizes):
    random, labels = np.random.default_rng(seed), np.repeat(np.arange(len(sizes)), sizes)
    signatures = random.normal(size=(len(sizes), 20))[labels] + random.normal(0, 0.002, (len(labels), 20))
    held = held_out(signatures, seed)
    assert not set(labels[held]) & set(labels[~held])
    assert round(len(labels) / 6) <= held.sum() < len(labels) / 6 + 5


def test_a_messy_folder_gives_its_meshes_and_the_reason_for_each_other_file(tmp_path):
    folder, tracker = tmp_path / "tables", Tracker()
    shapenet = folder / "04379243" / "1a2b" / "models"
    save(table(0), shapenet / "model_normalized.obj")
    obj = shapenet / "model_normalized.obj"
    obj.write_text("mtllib gone.mtl\nusemtl oak\n" + obj.read_text())
    (shapenet / "model_normalized.solid.binvox").write_text("#binvox 1")
    modelnet = folder / "table" / "train" / "table_0001.off"
    save(table(1), modelnet)
    modelnet.write_text(modelnet.read_text().replace("OFF\n", "OFF", 1))
    leaky = table(2)
    leaky.faces = leaky.faces[2:]
    save(leaky, folder / "LEAKY.STL")
    shutil.copy(folder / "LEAKY.STL", folder / "leaky (2).stl")
    (folder / "._leaky.stl").write_bytes(b"\0\5\26\7")
    (folder / "empty.ply").touch()
    (folder / "cut.glb").write_bytes(table(3).export(file_type="glb")[:300])

    training, validation = split(folder, None, None, 0, tmp_path / "cache", tracker)
    used = {source.path.name for source in training + validation}
    assert used == {"model_normalized.obj", "table_0001.off", "LEAKY.STL"} and len(validation) == 1
    reasons = {path.name: reason for path, reason in tracker.skipped.items()}
    assert reasons.keys() == {"leaky (2).stl", "empty.ply", "cut.glb"}
    assert "copy of" in reasons["leaky (2).stl"] and "empty" in reasons["empty.ply"]


@pytest.mark.parametrize("suffix", [".obj", ".stl"])
@pytest.mark.parametrize("up", ["y", "z"])
def test_meshes_stand_upright_whichever_axis_their_files_have_up(tmp_path, suffix, up):
    turn = trimesh.transformations.rotation_matrix(-np.pi / 2 * (up == "y"), (1, 0, 0))
    for number in range(6):
        save(table(number).apply_transform(turn), tmp_path / "tables" / f"{number}{suffix}")
    sources = survey(mesh_files(tmp_path / "tables"), None, tmp_path / "cache", Tracker())
    assert len(sources) == 6
    for source in sources:
        vertices, _ = source.mesh(source.random())
        assert np.allclose([vertices.min(0), vertices.max(0)], table(int(source.path.stem)).bounds, atol=1e-5)


def test_doors_are_not_laid_on_their_backs(tmp_path):
    for number in range(6):
        handle = trimesh.creation.box((0.1, 0.03, 0.05)).apply_translation((0.2, 0, 0.04))
        save(
            trimesh.creation.box((0.8 + number / 10, 2, 0.05)) + handle, tmp_path / "doors" / f"{number}.obj"
        )
    for source in survey(mesh_files(tmp_path / "doors"), None, tmp_path / "cache", Tracker()):
        assert np.ptp(source.mesh(source.random())[0][:, 2]) == pytest.approx(2)


def test_one_shape_in_many_files_is_too_few(tmp_path):
    for suffix in ("ply", "stl", "off"):
        save(table(0), tmp_path / "tables" / f"table.{suffix}")
    with pytest.raises(UnvoxelError, match="two different shapes"):
        split(tmp_path / "tables", None, None, 0, tmp_path / "cache", Tracker())
