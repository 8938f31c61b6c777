"""Writes Wavefront OBJ: a group for each part, with vertex colours or a material and its texture."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

import numpy as np

from unvoxel.core.mesh import Surface, placed, with_normals
from unvoxel.core.parts import Part, placements
from unvoxel.core.seal import BLANK_SEAL, sealed
from unvoxel.formats.export_mesh import split, write_rows


def side_files(path: Path) -> tuple[Path, Path]:
    """A textured `name.obj` comes with `name.obj.mtl` and `name.obj.png`, which spares a source's own."""
    # The format has no quoting: a space or # in a name is read as its end by many programs.
    name = re.sub(r"[\s#\\]", lambda found: f"_{ord(found[0]):x}", path.name)
    return path.with_name(f"{name}.mtl"), path.with_name(f"{name}.png")


def write_obj(path: Path, parts: Sequence[Part[Surface]]) -> None:
    """What is seen at frame 0. The surfaces have no texture, or all the same one."""
    seen, (mtl, png) = placements(parts), side_files(path)
    texture, first, uses = seen[0][1].texture, 1, Counter[str]()
    # The stack replaces none of the files unless all were written.
    with ExitStack() as stack:
        file = stack.enter_context(sealed(path))
        file.write(f"# {BLANK_SEAL}\n".encode())
        if texture is not None:
            file.write(f"mtllib {mtl.name}\n".encode(errors="surrogateescape"))
        for name, surface, world in seen:
            if len(seen) > 1:  # Readers would join parts of one name.
                word = re.sub(r"[\s#\\]", "_", name)
                uses[word] += 1
                word += f".{uses[word] - 1:03}" * (uses[word] > 1)
                file.write(f"o {word}\ng {word}\n".encode(errors="replace"))
            first += _write_mesh(file, placed(surface, world), first)
        file.flush()

        if texture is not None:
            from PIL import Image

            material = stack.enter_context(sealed(mtl))
            text = f"# {BLANK_SEAL}\nnewmtl baked\nKd 1 1 1\nmap_Kd {png.name}\n"
            material.write(text.encode(errors="surrogateescape"))
            material.flush()
            Image.fromarray(texture).save(stack.enter_context(sealed(png)), "PNG")


def _write_mesh(file: BinaryIO, surface: Surface, first: int) -> int:
    """Its vertices are numbered from `first`. Returns how many there are."""
    mesh = split(with_normals(surface))
    vertex = b"v" + (b" %.9g" if mesh.vertices.dtype == np.float32 else b" %.17g") * 3
    if surface.texture is None:
        colours = surface.palette.colours[mesh.labels] / 255
        write_rows(file, vertex + b" %.4f %.4f %.4f\n", np.hstack([mesh.vertices, colours]))
    else:
        file.write(b"usemtl baked\n")
        write_rows(file, vertex + b"\n", mesh.vertices)
    for row, values in ((b"vt %.7f %.7f\n", mesh.uvs), (b"vn %.5f %.5f %.5f\n", mesh.normals)):
        if values is not None:
            write_rows(file, row, values)
    corner = b" %d//%d" if mesh.uvs is None else b" %d/%d/%d"
    write_rows(file, b"f" + corner * 3 + b"\n", (mesh.faces + first).repeat(corner.count(b"%"), 1))
    return len(mesh.vertices)
