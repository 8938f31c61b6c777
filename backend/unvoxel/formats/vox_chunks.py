"""Parses the chunks of a MagicaVoxel file."""

import itertools
import math
import zlib
from dataclasses import dataclass, field

import numpy as np

from unvoxel.core.errors import UnvoxelError
from unvoxel.core.limits import MAX_CELLS, MAX_PARTS, check_count, check_grid
from unvoxel.core.palette import Material
from unvoxel.formats.cursor import Cursor, cut_short, damaged


@dataclass(frozen=True)
class Model:
    size: np.ndarray  # (3,) int
    voxels: np.ndarray  # (N, 4) unsigned: x, y, z, colour index


@dataclass(frozen=True)
class Node:
    """A transform (poses and one child), a group (children) or a shape (models)."""

    hidden: bool
    layer: int = -1
    children: tuple[int, ...] = ()
    poses: dict[int, tuple[np.ndarray, np.ndarray]] = field(default_factory=dict)  # By frame: (3, 3), (3,)
    models: dict[int, int] = field(default_factory=dict)  # By frame
    name: str = ""
    loops: bool = False


def default_palette() -> np.ndarray:
    """(256, 3) uint8: a colour cube without black, then ramps of red, green, blue and grey."""
    cube = list(itertools.product(range(255, -1, -51), repeat=3))[:-1]
    levels = [17 * step for step in range(14, 0, -1) if step % 3]
    ramps = [np.outer(levels, tint) for tint in ((1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 1))]
    return np.concatenate([[(0, 0, 0)], cube, *ramps]).astype(np.uint8)


@dataclass
class Chunks:
    models: list[Model] = field(default_factory=list)
    nodes: dict[int, Node] = field(default_factory=dict)
    hidden_layers: set[int] = field(default_factory=set)
    colours: np.ndarray = field(default_factory=default_palette)  # (256, 3) uint8, by colour index
    materials: dict[int, Material] = field(default_factory=dict)  # By colour index


def parse_vox(data: bytes) -> Chunks:
    """Chunks for cameras, rendering and the palette's order on screen (IMAP) do not affect the blocks."""
    file = Cursor(data)
    if file.take(4) != b"VOX ":
        raise UnvoxelError("This is not a MagicaVoxel file. Save it as .vox from MagicaVoxel.")
    _version, name, own_size, children_size = file.unpack("i4sii")
    if name != b"MAIN":
        raise damaged("it has no MAIN chunk")
    file.take(own_size)
    if children_size > len(file.rest):
        raise cut_short()
    scene, size, unpacked = Chunks(), None, 0
    # Some exporters understate MAIN's length, so the chunks run to the end of the file.
    for count in itertools.count():
        if len(file.rest) < 12 or not any(file.rest[:4]):
            break
        check_count(count, 5 * MAX_PARTS, "chunks")
        name, own_size, _ = file.unpack("4sii")
        chunk = Cursor(file.take(own_size))
        if name == b"SIZE":
            size = chunk.array("<i4", 3).astype(np.int64)
            check_grid(size.clip(0))
        elif name == b"XYZI":
            if size is None or size.min() < 0:
                raise damaged("a model has no size")
            voxels = chunk.array("u1", 4 * chunk.integer()).reshape(-1, 4)
            scene.models.append(Model(size, voxels if voxels[:, 3].all() else voxels[voxels[:, 3] > 0]))
        elif name == b"TDCZ":
            size = chunk.array("<i4", 3).astype(np.int64).clip(0)
            check_grid(size)
            check_count(unpacked := unpacked + int(size.prod()), MAX_CELLS, "cells in compressed models")
            scene.models.append(Model(size, _unpacked_voxels(chunk, size)))
        elif name == b"RGBA":
            scene.colours[1:] = chunk.array("u1", 4 * 255).reshape(-1, 4)[:, :3]
        elif name in (b"nTRN", b"nGRP", b"nSHP"):
            index = chunk.integer()
            scene.nodes[index] = _node(name, chunk)
        elif name == b"LAYR":
            index = chunk.integer()
            if _dictionary(chunk).get(b"_hidden") == b"1":
                scene.hidden_layers.add(index)
        elif name in (b"MATL", b"MATT"):
            index = chunk.integer()
            scene.materials[index] = _material(
                _dictionary(chunk) if name == b"MATL" else _old_settings(chunk)
            )
    return scene


def _unpacked_voxels(chunk: Cursor, size: np.ndarray) -> np.ndarray:
    """Teardown keeps every cell's colour index, with x running fastest, as a zlib stream."""
    try:
        cells = Cursor(zlib.decompressobj().decompress(chunk.rest, size.prod() + 1))
    except zlib.error as error:
        raise damaged(f"a compressed model cannot be unpacked ({error})") from error
    grid = cells.array("u1", size.prod()).reshape(size[::-1])
    z, y, x = np.indices(grid.shape, np.uint16, sparse=True)
    filled = grid > 0
    return np.column_stack([values[filled] for values in np.broadcast_arrays(x, y, z, grid)])


def _dictionary(chunk: Cursor) -> dict[bytes, bytes]:
    strings = [bytes(chunk.take(chunk.integer())) for _ in range(2 * chunk.integer())]
    return dict(zip(strings[::2], strings[1::2], strict=True))


def _integers(text: bytes, count: int) -> list[int]:
    try:
        values = [int(word) for word in text.split()]
    except ValueError:
        values = []
    if len(values) != count or max(map(abs, values)) >= 2**31:
        raise damaged(f"{text[:40]!r} stands where {count} whole numbers should")
    return values


def _frame(attributes: dict[bytes, bytes], default: int) -> int:
    return _integers(attributes[b"_f"], 1)[0] if b"_f" in attributes else default


def _node(name: bytes, chunk: Cursor) -> Node:
    attributes = _dictionary(chunk)
    hidden, loops = (attributes.get(key) == b"1" for key in (b"_hidden", b"_loop"))
    if name == b"nGRP":
        return Node(hidden, children=tuple(chunk.array("<i4", chunk.integer()).tolist()))
    if name == b"nSHP":
        models = [(chunk.integer(), _dictionary(chunk)) for _ in range(chunk.integer())]
        return Node(
            hidden, models={_frame(keys, i): model for i, (model, keys) in enumerate(models)}, loops=loops
        )
    child, _, layer, count = chunk.unpack("4i")
    frames = [_dictionary(chunk) for _ in range(count)]
    poses = {
        _frame(keys, i): (_rotation(keys.get(b"_r", b"4")), np.array(_integers(keys.get(b"_t", b"0 0 0"), 3)))
        for i, keys in enumerate(frames)
    }
    return Node(
        hidden,
        layer,
        (child,),
        poses,
        name=attributes.get(b"_name", b"").decode(errors="replace"),
        loops=loops,
    )


def _rotation(text: bytes) -> np.ndarray:
    """(3, 3) from a byte: two bits each for the first two rows' columns, then three sign bits."""
    (bits,) = _integers(text, 1)
    columns = [bits & 3, bits >> 2 & 3]
    columns.append(3 - sum(columns))
    if sorted(columns) != [0, 1, 2]:
        raise damaged(f"{bits} is not a rotation")
    return np.eye(3, dtype=np.int64)[columns] * [[-1 if bits >> bit & 1 else 1] for bit in (4, 5, 6)]


def _old_settings(chunk: Cursor) -> dict[bytes, bytes]:
    """A MATT chunk in the words of the MATL chunk that replaced it."""
    kind, weight, present = chunk.unpack("ifi")
    settings = {
        b"_type": {1: b"_metal", 2: b"_glass", 3: b"_emit"}.get(kind, b""),
        b"_weight": b"%f" % weight,
    }
    for bit, key in enumerate((b"_plastic", b"_rough", b"_spec", b"_ior")):
        if present >> bit & 1:
            settings[key] = b"%f" % chunk.unpack("f")[0]
    return settings


def _material(settings: dict[bytes, bytes]) -> Material:
    def number(*keys: bytes, default: float = 0.0, high: float = 1.0) -> float:
        text = next((settings[key] for key in keys if key in settings), None)
        try:
            # Exporters on machines with a decimal comma write one.
            value = default if text is None else float(text.replace(b",", b"."))
        except ValueError:
            raise damaged(f"a material holds {text!r} where a number should be") from None
        return min(max(value, 0.0), high) if math.isfinite(value) else default

    kind = settings.get(b"_type")
    if kind not in (b"_metal", b"_glass", b"_emit", b"_blend"):
        return Material()

    # Sliders keep their values when the type changes, so only those of this type count.
    def amount(*keys: bytes, of: bytes) -> float:
        return number(*keys, b"_weight") if kind == of else number(*keys) if kind == b"_blend" else 0.0

    transmission = amount(b"_trans", b"_alpha", of=b"_glass")
    return Material(
        metallic=amount(b"_metal", of=b"_metal"),
        roughness=number(b"_rough", default=0.1),
        emission=amount(b"_emit", of=b"_emit") * 2 ** number(b"_flux", high=5),
        transmission=transmission,
        ior=1 + number(b"_ior", default=0.3, high=2) if transmission else Material.ior,
    )
