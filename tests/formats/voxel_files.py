"""Builds voxel files byte by byte, from their specifications."""

import itertools
import struct

import numpy as np

RAINBOW = np.random.default_rng(0).integers(0, 256, (256, 4), np.uint8)  # Row i is colour index i + 1.


def ints(*values):
    return struct.pack(f"<{len(values)}i", *values)


def chunk(name, content=b""):
    return name + ints(len(content), 0) + content


def dictionary(**pairs):
    words = [str(word).encode() for key, value in pairs.items() for word in (f"_{key}", value)]
    return ints(len(pairs)) + b"".join(ints(len(word)) + word for word in words)


def vox(*chunks, version=200):
    body = b"".join(chunks)
    return b"VOX " + ints(version) + b"MAIN" + ints(0, len(body)) + body


def model(size, *voxels):
    return chunk(b"SIZE", ints(*size)) + chunk(b"XYZI", ints(len(voxels)) + np.uint8(voxels).tobytes())


def palette():
    return chunk(b"RGBA", RAINBOW.tobytes())


def transform(node, child, *frames, layer=0, **attributes):
    head = ints(node) + dictionary(**attributes) + ints(child, -1, layer, len(frames))
    return chunk(b"nTRN", head + b"".join(dictionary(**frame) for frame in frames))


def group(node, *children):
    return chunk(b"nGRP", ints(node) + dictionary() + ints(len(children), *children))


def shape(node, **models_by_frame):
    models = b"".join(ints(index) + dictionary(f=frame[1:]) for frame, index in models_by_frame.items())
    return chunk(b"nSHP", ints(node) + dictionary() + ints(len(models_by_frame)) + models)


def layer(index, **attributes):
    return chunk(b"LAYR", ints(index) + dictionary(**attributes) + ints(-1))


def material(index, **settings):
    return chunk(b"MATL", ints(index) + dictionary(**settings))


def qb(matrices, bgra=False, right_handed=True, compressed=False):
    """`matrices` are pairs of a position and an (X, Y, Z, 4) RGBA grid, in Qubicle's axes."""
    data = ints(257, bgra, right_handed, compressed, 0, len(matrices))
    for position, grid in matrices:
        data += b"\x03\xe9t\xe9" + ints(*grid.shape[:3], *position)
        for plane in grid[..., [2, 1, 0, 3] if bgra else slice(None)].transpose(2, 1, 0, 3):
            for word, run in itertools.groupby(cell.tobytes() for cell in plane.reshape(-1, 4)):
                length = len(list(run))
                data += ints(2, length) + word if compressed and length > 1 else word * length
            data += ints(6) * compressed
    return data


def binvox(grid, translate="1 2 3", scale=2):
    runs = [(value, len(list(run))) for value, run in itertools.groupby(grid.transpose(0, 2, 1).ravel())]
    size = len(grid)
    header = f"#binvox 1\ndim {size} {size} {size}\ntranslate {translate}\nscale {scale}\ndata\n"
    return header.encode() + np.uint8(runs).tobytes()


def busy_vox():
    """One of every kind of chunk."""
    return vox(
        model((3, 2, 4), (0, 0, 0, 1), (2, 1, 3, 2), (1, 1, 1, 3)),
        model((1, 1, 1), (0, 0, 0, 9)),
        transform(0, 1, {}),
        group(1, 2, 4),
        transform(2, 3, {"r": 17, "t": "4 -2 7"}, {"f": 3, "t": "1 1 1"}),
        shape(3, f0=0, f2=1),
        transform(4, 3, {"t": "9 9 9"}, layer=1),
        layer(1, hidden=0),
        palette(),
        material(2, type="_emit", emit=0.5, flux=2),
        chunk(b"MATT", struct.pack("<iifif", 3, 1, 0.5, 2, 0.25)),
    )
