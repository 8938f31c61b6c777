"""Writes Wavefront OBJ: a group for each part, with vertex colours or a material and its texture."""

import re
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import numpy as np

from unvoxel.core.images import png_of
from unvoxel.core.joining import check_multiplied
from unvoxel.core.mesh import Surface, placed, with_normals
from unvoxel.core.palette import Material
from unvoxel.core.parts import Part, named_apart, placements
from unvoxel.core.seal import BLANK_SEAL, sealed
from unvoxel.formats.export_mesh import split, write_rows

# By their keys in a material file, what the names of the images end in.
_IMAGES = {"map_Kd": "", "map_Ke": ".glow", "map_Pm": ".metal", "map_Pr": ".roughness", "map_Bump": ".normal"}
# The format has no quoting: a space or # in a name is read as its end by many programs.
_ENDS_A_NAME = re.compile(r"[\s#\\\x00-\x1f]")


def side_files(path: Path) -> list[Path]:
    """A textured `name.obj` comes with `name.obj.mtl`, `name.obj.png` and maps, sparing a source's own."""
    name = _ENDS_A_NAME.sub(lambda found: f"_{ord(found[0]):x}", path.name)
    return [path.with_name(name + end) for end in (".mtl", *(f"{end}.png" for end in _IMAGES.values()))]


def named_for_obj(parts: Sequence[Part[Surface]]) -> list[Part[Surface]]:
    """Each by one word of its own, as readers would join parts of one name."""
    return named_apart([replace(part, name=_ENDS_A_NAME.sub("_", part.name)) for part in parts])


def write_obj(path: Path, parts: Sequence[Part[Surface]]) -> None:
    """What is seen at frame 0, of parts that are `named_for_obj`. All have the same texture, or none."""
    check_multiplied(parts)
    seen, (mtl, *pngs) = placements(parts), side_files(path)
    texture, first = seen[0][1].texture, 1
    # The stack replaces none of the files unless all were written.
    with ExitStack() as stack:
        file = stack.enter_context(sealed(path))
        file.write(f"# {BLANK_SEAL}\n".encode())
        if texture is not None:
            file.write(f"mtllib {mtl.name}\n".encode(errors="surrogateescape"))
        for name, surface, world in seen:
            if len(seen) > 1:
                file.write(f"o {name}\ng {name}\n".encode(errors="replace"))
            first += _write_mesh(file, placed(surface, world), first)
        file.flush()
        if texture is not None:
            _write_material(stack, mtl, dict(zip(_IMAGES, pngs, strict=True)), seen[0][1])


def _write_material(stack: ExitStack, mtl: Path, pngs: dict[str, Path], surface: Surface) -> None:
    images = {
        "map_Kd": surface.texture,
        "map_Ke": surface.maps.get("glow"),
        "map_Bump": surface.maps.get("normal"),
    }
    if (both := surface.maps.get("metal_roughness")) is not None:
        images |= {"map_Pr": both[..., 1], "map_Pm": both[..., 2]}
    material = surface.palette.materials.get(surface.labels[0], Material())
    lines = [f"# {BLANK_SEAL}", "newmtl baked", "Kd 1 1 1", "Ke" + f" {material.emission:g}" * 3]
    lines += [f"Pm {material.metallic:g}", f"Pr {material.roughness:g}"]
    files = {pngs[key]: png_of(image) for key, image in images.items() if image is not None}
    lines += [f"{key} {png.name}" for key, png in pngs.items() if png in files]
    for path, data in (files | {mtl: "\n".join([*lines, ""]).encode(errors="surrogateescape")}).items():
        file = stack.enter_context(sealed(path))
        file.write(data)
        file.flush()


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
