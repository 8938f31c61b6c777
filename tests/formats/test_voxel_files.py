"""Voxel files give the blocks that their editors show."""

import itertools
import struct
import zlib

import numpy as np
import pytest
import voxel_files as build
from voxel_files import RAINBOW

from unvoxel import UnvoxelError, load
from unvoxel.core.palette import Material
from unvoxel.core.transforms import transformed

DOT = build.model((1, 1, 1), (0, 0, 0, 1))
ROOT = build.transform(0, 1, {})


@pytest.fixture
def read(tmp_path):
    def read(data, name="model.vox", **options):
        (tmp_path / name).write_bytes(data)
        return load(tmp_path / name, **options)

    return read


def world(blocks):
    """Each block's colour, by its centre in the source's space."""
    centres = transformed(np.argwhere(blocks.filled) + 0.5, blocks.transform)
    colours = blocks.palette.colours[blocks.labels[blocks.filled]]
    return dict(zip(map(tuple, centres.tolist()), map(tuple, colours.tolist()), strict=True))


def colour(index):
    return tuple(RAINBOW[index - 1, :3].tolist())


def test_a_lone_model_stands_centred_on_the_ground(read):
    data = build.vox(build.model((4, 6, 8), (0, 0, 0, 1), (3, 1, 2, 255)), build.palette(), version=150)
    assert world(read(data, "ÜBER 城.VOX")) == {(-1.5, -2.5, 0.5): colour(1), (1.5, -1.5, 2.5): colour(255)}


def test_block_size_gives_the_blocks_their_side_in_metres(read):
    data = build.vox(build.model((4, 6, 8), (3, 1, 2, 255)), build.palette())
    assert world(read(data, block_size=0.5)) == {(0.75, -0.75, 1.25): colour(255)}
    for source in (read(data, block_size=0.5), np.ones((1, 1, 1), bool)):
        assert load(source, block_size=0.5).block_size == pytest.approx(0.5)


def test_options_that_do_not_apply_are_named(read, tmp_path):
    assert read(build.vox(DOT), resolution=8).notes == (
        "The option resolution has no effect on voxel files.",
    )
    np.save(tmp_path / "dot.npy", np.ones((1, 1, 1), bool))
    assert load(tmp_path / "dot.npy", frame=2).notes == ("The option frame has no effect on .npy files.",)
    assert len(load(np.ones((1, 1, 1), bool), frame=2, resolution=8).notes) == 2


def teardown_model(size, stream):
    return build.chunk(b"SIZE", build.ints(*size)) + build.chunk(b"TDCZ", build.ints(*size) + stream)


def test_teardown_models_are_unpacked_with_x_running_fastest(read):
    cells = bytearray(300 * 2 * 3)
    cells[1], cells[299 + 300 * (1 + 2 * 2)] = 7, 9
    data = build.vox(teardown_model((300, 2, 3), zlib.compress(cells)), build.palette())
    assert world(read(data)) == {(-148.5, -0.5, 0.5): colour(7), (149.5, 0.5, 2.5): colour(9)}


@pytest.mark.parametrize(
    ("size", "stream", "message"),
    [
        ((2, 2, 2), zlib.compress(b"1" * 7), "cut short"),
        ((2, 2, 2), b"junk", "unpacked"),
        ((4000,) * 3, b"", "limit"),
    ],
)
def test_bad_teardown_models(read, size, stream, message):
    with pytest.raises(UnvoxelError, match=message):
        read(build.vox(teardown_model(size, stream)))


def test_default_palette(read):
    wanted = {
        1: "ffffff",
        2: "ffffcc",
        7: "ffccff",
        215: "000033",
        216: "ee0000",
        237: "0000dd",
        255: "111111",
    }
    blocks = read(build.vox(build.model((7, 1, 1), *((x, 0, 0, index) for x, index in enumerate(wanted)))))
    assert [bytes(rgb).hex() for rgb in world(blocks).values()] == list(wanted.values())


def test_the_order_of_the_palette_on_screen_changes_nothing(read):
    order = build.chunk(b"IMAP", bytes(range(255, -1, -1)))
    assert list(world(read(build.vox(DOT, build.palette(), order))).values()) == [colour(1)]


@pytest.mark.parametrize("columns", list(itertools.permutations(range(3))))
def test_nested_transforms_turn_models_about_their_middle(read, columns):
    voxels = [(0, 0, 0, 1), (2, 0, 0, 2), (0, 3, 0, 3), (0, 0, 4, 4)]
    quarter = np.array([[0, -1, 0], [1, 0, 0], [0, 0, 1]])  # Byte 17.
    for signs in range(8):
        turn = np.eye(3)[list(columns)] * [[-1 if signs >> row & 1 else 1] for row in range(3)]
        data = build.vox(
            build.model((3, 4, 5), *voxels),
            build.transform(0, 1, {"r": 17, "t": "100 0 0"}),
            build.group(1, 2),
            build.transform(2, 3, {"r": columns[0] | columns[1] << 2 | signs << 4, "t": "1 2 -3"}),
            build.shape(3, f0=0),
            build.palette(),
        )
        centres = (np.array(voxels)[:, :3] + 0.5 - (1, 2, 2)) @ turn.T + (1, 2, -3)
        wanted = {tuple(centre): colour(i + 1) for i, centre in enumerate(centres @ quarter.T + (100, 0, 0))}
        assert world(read(data)) == wanted


def test_instances_show_unless_they_or_their_layer_or_group_are_hidden(read):
    data = build.vox(
        DOT,
        ROOT,
        build.group(1, 2, 3, 4, 5, 6),
        build.transform(2, 9, {"t": "0 0 0"}),
        build.transform(3, 9, {"t": "5 0 0"}),
        build.transform(4, 9, {"t": "6 0 0"}, hidden=1),
        build.transform(5, 9, {"t": "7 0 0"}, layer=1),
        build.transform(6, 7, {"t": "8 0 0"}, hidden=1),
        build.group(7, 2),
        build.shape(9, f0=0),
        build.layer(1, hidden=1),
    )
    blocks = read(data)
    assert [x for x, _, _ in world(blocks)] == [0.5, 5.5]
    assert "3 of 5" in blocks.notes[0]


def test_animation_frames(read):
    other = build.model((1, 1, 1), (0, 0, 0, 2))
    keys = build.transform(0, 1, {"f": 0}, {"f": 4, "t": "8 0 0"})
    data = build.vox(DOT, other, keys, build.shape(1, f0=0, f3=1), build.palette())
    assert world(read(data, frame=2)) == {(4.5, 0.5, 0.5): colour(1)}
    assert world(read(data, frame=4)) == {(8.5, 0.5, 0.5): colour(2)}
    with pytest.raises(UnvoxelError, match="from 0 to 4"):
        read(data, frame=5)
    old = build.vox(build.chunk(b"PACK", build.ints(2)), DOT, other, build.palette(), version=150)
    assert list(world(read(old, frame=1)).values()) == [colour(2)]


@pytest.mark.parametrize(
    ("chunk", "wanted"),
    [
        (build.material(1, type="_emit", emit=0.5, flux=2, metal=1), Material(0, 0.1, emission=2)),
        (build.material(1, type="_metal", weight="0,75", rough=0.3), Material(0.75, 0.3)),
        (build.material(1, type="_glass", alpha=0.5, ior=0.25), Material(0, 0.1, 0, 0.5, 1.25)),
        (build.material(1, type="_diffuse", rough=0.1, emit=1), None),
        (build.chunk(b"MATT", struct.pack("<iifif", 1, 1, 0.5, 2, 0.25)), Material(0.5, 0.25)),
    ],
)
def test_materials(read, chunk, wanted):
    blocks = read(build.vox(DOT, chunk))
    assert blocks.palette.materials.get(blocks.labels.item()) == wanted


@pytest.mark.parametrize(("bgra", "right_handed", "compressed"), list(itertools.product((0, 1), repeat=3)))
def test_qubicle_matrices(read, bgra, right_handed, compressed):
    rng = np.random.default_rng(0)
    paints = np.uint8([(0, 0, 0, 0), (2, 0, 0, 255), (9, 80, 250, 3)])
    matrices = [
        ((-2, 1, 3), paints[rng.integers(0, 3, (6, 3, 4))]),
        ((0, 0, 4), paints[rng.integers(0, 2, (2, 5, 2))]),
    ]
    wanted = {}
    for position, grid in matrices:
        for cell in np.argwhere(grid[..., 3]):
            x, y, z = cell + position + 0.5
            wanted[x, -z if right_handed else z, y] = tuple(grid[tuple(cell)][:3])
    assert world(read(build.qb(matrices, bgra, right_handed, compressed), "model.qb")) == wanted


@pytest.mark.parametrize("up", [None, "z"])
def test_binvox_lies_over_its_mesh_with_z_up(read, up):
    grid = np.random.default_rng(0).random((4, 4, 4)) < 0.3
    blocks = read(build.binvox(grid), "model.binvox", up=up)
    wanted = {(x, y, z) if up else (x, -z, y) for x, y, z in (np.argwhere(grid) + 0.5) / 2 + (1, 2, 3)}
    assert set(world(blocks)) == wanted and blocks.fit == "inside"
    np.testing.assert_array_equal(blocks.transform[:3, :3], np.eye(3) / 2)


@pytest.mark.parametrize("order", "CF")
def test_numpy_grids_keep_their_shape_and_colours(tmp_path, order):
    grid = np.zeros((5, 6, 7, 4), np.uint8, order)
    grid[1, 2, 3], grid[2, 2, 3], grid[4, 4, 4] = (0, 0, 0, 1), (9, 8, 7, 255), (5, 5, 5, 0)
    np.save(tmp_path / "grid.npy", grid)
    blocks = load(tmp_path / "grid.npy")
    assert blocks.labels.shape == (5, 6, 7)
    assert world(blocks) == {(1.5, 2.5, 3.5): (0, 0, 0), (2.5, 2.5, 3.5): (9, 8, 7)}
    for dtype in (bool, np.uint8, ">i4", float):
        np.testing.assert_array_equal(load(blocks.filled.astype(dtype)).filled, blocks.filled)


@pytest.mark.parametrize(
    ("grid", "message"),
    [
        (np.array([[[{}]]]), "not a plain NumPy array"),
        (np.ones((4, 4), bool), r"shape \(4, 4\)"),
        (np.ones((2, 2, 2, 3), np.uint8), "RGBA"),
        (np.full((2, 2, 2), 0.3), "fractions"),
        (np.full((2, 2, 2), np.nan), "NaN"),
        (np.zeros((2, 2, 2), bool), "no blocks"),
        (np.ones((5000, 1, 1), bool), "limit"),
    ],
)
def test_unusable_grids(tmp_path, grid, message):
    np.save(tmp_path / "grid.npy", grid)
    with pytest.raises(UnvoxelError, match=message):
        load(tmp_path / "grid.npy")


def _doubling_scene():
    return build.vox(
        DOT, *(build.group(node, node + 1, node + 1) for node in range(60)), build.shape(60, f0=0)
    )


def _scattered_scene():
    far = build.transform(2, 3, {"t": "2000 2000 2000"})
    return build.vox(DOT, ROOT, build.group(1, 2, 3), far, build.shape(3, f0=0))


_HUGE_NPY = b"{'descr': '|b1', 'fortran_order': False, 'shape': (4000, 4000, 4000)}\n"
BAD_FILES = {
    "empty.vox": (b"", "is empty"),
    "picture.vox": (b"\x89PNG" + bytes(40), "not a MagicaVoxel file"),
    "cut.vox": (build.busy_vox()[:200], "cut short"),
    "blank.vox": (build.vox(build.palette()), "no voxels"),
    "hidden.vox": (build.vox(DOT, build.transform(0, 1, {}, hidden=1), build.shape(1, f0=0)), "hidden"),
    "loop.vox": (build.vox(DOT, ROOT, build.group(1, 0)), "contains itself"),
    "billions.vox": (build.vox(build.model((10**6,) * 3, (0, 0, 0, 1))), "limit"),
    "claims.vox": (build.vox(DOT[:24], build.chunk(b"XYZI", build.ints(2**31 - 1))), "cut short"),
    "doubling.vox": (_doubling_scene(), "more than 100,000 objects"),
    "scattered.vox": (_scattered_scene(), "2001 x 2001 x 2001 blocks"),
    "billions.qb": (build.ints(257, 0, 0, 1, 0, 1) + b"\0" + build.ints(4000, 4000, 4000, 0, 0, 0), "limit"),
    "billions.binvox": (b"#binvox 1\ndim 2000 2000 2000\ndata\n\1\1", "limit"),
    "cut.binvox": (b"#binvox 1\ndim 8 8 8\ndata\n\1\1", "cut short"),
    "billions.npy": (b"\x93NUMPY\1\0" + struct.pack("<H", len(_HUGE_NPY)) + _HUGE_NPY, "cut short"),
    "model.fbx": (b"Kaydara FBX Binary", "Blender"),
    "notes.txt": (b"hello", r"\.vox, \.qb"),
}


@pytest.mark.parametrize("name", BAD_FILES)
def test_bad_files_are_named_with_their_fault(read, name):
    data, message = BAD_FILES[name]
    with pytest.raises(UnvoxelError, match=f"{name}: .*{message}"):
        read(data, name)


def test_a_missing_file_and_a_folder(tmp_path):
    with pytest.raises(UnvoxelError, match="gone.vox: .*Check the path"):
        load(tmp_path / "gone.vox")
    with pytest.raises(UnvoxelError, match="not a file"):
        load(tmp_path)
