"""Damaged files give blocks or a message: never another error, a hang or a huge allocation."""

import io
import os
import re
import subprocess
import sys
from pathlib import Path

import mesh_files
import numpy as np
import pytest
import voxel_files

from unvoxel import UnvoxelError, load
from unvoxel.blocks.to_mesh import block_mesh
from unvoxel.core.parts import Part, placements
from unvoxel.formats.glb_writer import write_glb
from unvoxel.formats.read import read_scene
from unvoxel.options import Options

ROUNDS = 250
MEMORY_CAP, SECONDS_CAP = 3 * 2**30, 120
EXTREMES = [0, 1, -1, 2, 6, 255, 4096, 2**31 - 1, -(2**31)]
WORDS = [b"0", b"-1", b"99999999999", b"1e308", b"1e-300", b"nan", b"[]", b"{}", b"null", b'"x"', b"0.5", b""]


def samples():
    rng = np.random.default_rng(0)
    grid = rng.integers(0, 2, (4, 4, 4, 1), np.uint8) * np.uint8([9, 8, 7, 255])
    npy, glb = io.BytesIO(), io.BytesIO()
    np.save(npy, grid)
    write_glb(glb, [Part("sample", block_mesh(load(grid[:2, :2, :2])))], 10)
    return {
        "scene.vox": voxel_files.busy_vox(),
        "plain.qb": voxel_files.qb([((0, 0, 0), grid[:2, :2]), ((1, 2, 3), grid[:1])]),
        "packed.qb": voxel_files.qb([((0, 0, 0), grid), ((1, 2, 3), grid[:1])], compressed=True),
        "grid.binvox": voxel_files.binvox(grid[..., 3] > 0),
        "grid.npy": npy.getvalue(),
        "l.obj": mesh_files.l_obj("usemtl paint\n", " 1 0 0").encode(),
        "text.ply": mesh_files.l_ply("ascii"),
        "binary.ply": mesh_files.l_ply("binary_little_endian"),
        "square.gltf": mesh_files.square_gltf().encode(),
        "blocks.glb": glb.getvalue(),
    }


def damage(data, rng):
    data = bytearray(data)
    for _ in range(rng.integers(1, 3)):
        at, way = rng.integers(len(data) + 1), rng.integers(6)
        numbers = list(re.finditer(rb"\b\d+\b", bytes(data)))
        if way == 0:
            del data[at : at + rng.choice([1, 4, len(data)])]
        elif way == 1:
            data[at : at + 4] = voxel_files.ints(rng.choice(EXTREMES))
        elif way == 2 or not numbers:
            data[at : at + 1] = rng.bytes(1)
        else:
            data[slice(*numbers[rng.integers(len(numbers))].span())] = WORDS[rng.integers(len(WORDS))]
    return data


def fuzz(folder, rounds):
    """Runs in a process of its own, where memory can be capped."""
    import resource

    files = samples()
    for name, data in files.items():  # Libraries and compiled code load before the cap.
        (folder / name).write_bytes(data)
        read_scene(folder / name, Options())
    in_use = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (in_use + MEMORY_CAP, resource.RLIM_INFINITY))
    for name, data in files.items():
        refused = 0
        for seed in range(rounds):
            print(name, "seed", seed, flush=True)
            (folder / name).write_bytes(damage(data, np.random.default_rng(seed)))
            try:
                blocks = load(folder / name)
                if name.endswith((".vox", ".glb", ".gltf")):
                    assert placements(read_scene(folder / name, Options()).parts)
            except UnvoxelError as error:
                assert not isinstance(error.__cause__, MemoryError)
                refused += 1
            else:
                assert blocks.filled.any() and blocks.labels.max() < len(blocks.palette.colours)
                assert np.isfinite(blocks.transform).all()
        assert 0 < refused < rounds


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces a cap on address space")
def test_damaged_files(tmp_path):
    command = [sys.executable, __file__, tmp_path, os.environ.get("UNVOXEL_FUZZ_ROUNDS", str(ROUNDS))]
    run = subprocess.run(command, capture_output=True, text=True, timeout=SECONDS_CAP)
    assert run.returncode == 0, run.stdout[-100:] + run.stderr


if __name__ == "__main__":
    fuzz(Path(sys.argv[1]), int(sys.argv[2]))
