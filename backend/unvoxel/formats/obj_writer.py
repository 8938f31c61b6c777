"""Writes Wavefront OBJ, with vertex colours or with a material and its texture."""

import re
from contextlib import ExitStack
from pathlib import Path

import numpy as np

from unvoxel.core.mesh import Surface, with_normals
from unvoxel.core.seal import BLANK_SEAL, sealed
from unvoxel.formats.export_mesh import split, write_rows


def side_files(path: Path) -> tuple[Path, Path]:
    """A textured `name.obj` comes with `name.obj.mtl` and `name.obj.png`, which spares a source's own."""
    # The format has no quoting: a space or # in a name is read as its end by many programs.
    name = re.sub(r"[\s#\\]", lambda found: f"_{ord(found[0]):x}", path.name)
    return path.with_name(f"{name}.mtl"), path.with_name(f"{name}.png")


def write_obj(path: Path, surface: Surface) -> None:
    mesh, (mtl, png) = split(with_normals(surface)), side_files(path)
    vertex = b"v" + (b" %.9g" if mesh.vertices.dtype == np.float32 else b" %.17g") * 3
    # The stack replaces none of the files unless all were written.
    with ExitStack() as stack:
        file = stack.enter_context(sealed(path))
        file.write(f"# {BLANK_SEAL}\n".encode())
        if surface.texture is None:
            colours = surface.palette.colours[mesh.labels] / 255
            write_rows(file, vertex + b" %.4f %.4f %.4f\n", np.hstack([mesh.vertices, colours]))
        else:
            file.write(f"mtllib {mtl.name}\nusemtl baked\n".encode(errors="surrogateescape"))
            write_rows(file, vertex + b"\n", mesh.vertices)
        for row, values in ((b"vt %.7f %.7f\n", mesh.uvs), (b"vn %.5f %.5f %.5f\n", mesh.normals)):
            if values is not None:
                write_rows(file, row, values)
        corner = b" %d//%d" if mesh.uvs is None else b" %d/%d/%d"
        write_rows(file, b"f" + corner * 3 + b"\n", (mesh.faces + 1).repeat(corner.count(b"%"), 1))
        file.flush()

        if surface.texture is not None:
            from PIL import Image

            material = stack.enter_context(sealed(mtl))
            text = f"# {BLANK_SEAL}\nnewmtl baked\nKd 1 1 1\nmap_Kd {png.name}\n"
            material.write(text.encode(errors="surrogateescape"))
            material.flush()
            Image.fromarray(surface.texture).save(stack.enter_context(sealed(png)), "PNG")
