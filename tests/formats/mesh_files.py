"""Small mesh files in the dialects that exporters write."""

import base64
import io
import json
import struct

import numpy as np
from PIL import Image

# An L, listed from a corner that a fan of triangles cannot cover it from.
OUTLINE = [(3, 0), (3, 1), (1, 1), (1, 2), (0, 2), (0, 0)]
L_VERTICES = [(x, y, z) for z in (0, 1) for x, y in OUTLINE]
L_FACES = [[5, 4, 3, 2, 1, 0], [6, 7, 8, 9, 10, 11]] + [
    [i, (i + 1) % 6, (i + 1) % 6 + 6, i + 6] for i in range(6)
]
L_BLOCKS = np.array([[1, 1], [1, 0], [1, 0]], bool)[..., None]


def png(pixels):
    file = io.BytesIO()
    Image.fromarray(np.uint8(pixels)).save(file, "PNG")
    return file.getvalue()


def l_obj(head="", colour=""):
    vertices = "".join(f"v {x} {y} {z}{colour}\n" for x, y, z in L_VERTICES)
    faces = "".join("f " + " ".join(f"{index + 1}/1" for index in face) + "\n" for face in L_FACES)
    return f"{head}{vertices}vt 0.75 0.5\n{faces}"


def l_ply(encoding):
    header = (
        f"ply\nformat {encoding} 1.0\nelement vertex 12\n"
        + "".join(f"property float {name}\n" for name in "xyzst")
        + "".join(f"property uchar {name}\n" for name in ("red", "green", "blue"))
        + "element face 8\nproperty list uchar uint vertex_indices\nend_header\n"
    )
    rows = [("5f3B", (*vertex, 0, 0, 3, 90, 200)) for vertex in L_VERTICES]
    rows += [(f"B{len(face)}I", (len(face), *face)) for face in L_FACES]
    if encoding == "ascii":
        return (header + "".join(" ".join(map(str, row)) + "\n" for _, row in rows)).encode()
    order = ">" if "big" in encoding else "<"
    return header.encode() + b"".join(struct.pack(order + layout, *row) for layout, row in rows)


def square_gltf(**changes):
    """A unit square as a strip, with positions and quantised UVs interleaved, under two nodes."""
    corners = [(0, 0), (1, 0), (0, 1), (1, 1)]
    data = b"".join(struct.pack("<3f2H", x, y, 0, 65535 * x, 65535 * (1 - y)) for x, y in corners)
    document = {
        "asset": {"version": "2.0"},
        "scenes": [{"nodes": [0]}],
        "nodes": [
            {"children": [1], "translation": [10, 0, 0], "rotation": [0, 0, 0.5**0.5, 0.5**0.5]},
            {"mesh": 0, "scale": [2, 3, 1]},
        ],
        "meshes": [
            {"primitives": [{"attributes": {"POSITION": 0, "TEXCOORD_0": 1}, "mode": 5, "material": 0}]}
        ],
        "materials": [{"pbrMetallicRoughness": {"baseColorTexture": {"index": 0}}}],
        "textures": [{"source": 0}],
        "images": [{"uri": "data:image/png;base64," + base64.b64encode(png([[(1, 2, 3)]])).decode()}],
        "accessors": [
            {"bufferView": 0, "componentType": 5126, "count": 4, "type": "VEC3"},
            {
                "bufferView": 0,
                "byteOffset": 12,
                "componentType": 5123,
                "count": 4,
                "type": "VEC2",
                "normalized": True,
            },
        ],
        "bufferViews": [{"buffer": 0, "byteLength": len(data), "byteStride": 16}],
        "buffers": [{"uri": "data:;base64," + base64.b64encode(data).decode(), "byteLength": len(data)}],
    }
    return json.dumps(document | changes)
