"""The materials and images of a glTF file that is being written."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from unvoxel.core.colour import to_linear
from unvoxel.core.images import png_of
from unvoxel.core.mesh import Surface, is_closed
from unvoxel.core.palette import Material
from unvoxel.formats.glb_nodes import Json

_LINEAR, _CLAMP = 9729, 33071


class Look(NamedTuple):
    material: Material
    glow: tuple[float, ...] = ()  # Its linear colour. Vertex colours cannot tint it.
    is_two_sided: bool = False


def looks_of(surface: Surface) -> tuple[list[Look], np.ndarray]:
    """The distinct looks, and each face's (F,)."""
    palette, looks = surface.palette, {Look(Material()): 0}
    look_of_label = np.zeros(len(palette.colours), np.intp)
    for label, material in palette.materials.items():
        glow = (1.0, 1.0, 1.0) if "glow" in surface.maps else to_linear(palette.colours[label]).tolist()
        look = Look(material, tuple(glow) if material.emission else ())
        look_of_label[label] = looks.setdefault(look, len(looks))
    is_open = not is_closed(surface.faces)  # Viewers would hide the backs of plants and water.
    return [look._replace(is_two_sided=is_open) for look in looks], look_of_label[surface.labels]


def materials_of(looks: list[Look], surface: Surface, store: Callable[[bytes], int]) -> Json:
    """All use the images of this `surface`. `store` makes a buffer view."""
    images = {} if surface.texture is None else {"colour": surface.texture, **surface.maps}
    materials = [_material(look, {name: {"index": at} for at, name in enumerate(images)}) for look in looks]
    used = {
        "materials": materials,
        "extensionsUsed": sorted({key for material in materials for key in material.get("extensions", ())}),
        "images": [
            {"name": name, "bufferView": store(png_of(image)), "mimeType": "image/png"}
            for name, image in images.items()
        ],
        "samplers": [{"magFilter": _LINEAR, "wrapS": _CLAMP, "wrapT": _CLAMP}] * bool(images),
        "textures": [{"source": index, "sampler": 0} for index in range(len(images))],
    }
    return _without_empty(used)


def _material(look: Look, textures: Json) -> Json:
    material = look.material
    kinds = {
        "Glass": material.transmission,
        "Baked": textures,
        "Glow": material.emission,
        "Metal": material.metallic,
        "Paint": 1,
    }
    images = {
        "baseColorTexture": textures.get("colour"),
        "metallicRoughnessTexture": textures.get("metal_roughness"),
    }
    factors = {"metallicFactor": material.metallic, "roughnessFactor": material.roughness}
    extensions = {
        "KHR_materials_emissive_strength": material.emission > 1 and {"emissiveStrength": material.emission},
        "KHR_materials_transmission": material.transmission and {"transmissionFactor": material.transmission},
        "KHR_materials_ior": material.ior != Material.ior and {"ior": material.ior},
    }
    entry = {
        "name": next(filter(kinds.get, kinds)),
        "pbrMetallicRoughness": factors | _without_empty(images),
        "normalTexture": textures.get("normal"),
        "emissiveTexture": textures.get("glow"),
        "emissiveFactor": [channel * min(material.emission, 1) for channel in look.glow],
        "doubleSided": look.is_two_sided,
        "extensions": _without_empty(extensions),
    }
    return _without_empty(entry)


def _without_empty(entry: Json) -> Json:
    """The format forbids empty lists."""
    return {key: value for key, value in entry.items() if value}
