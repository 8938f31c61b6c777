"""Reads the materials of a glTF file."""

from typing import Any

import numpy as np

from unvoxel.blocks.source import FAINTEST, SourceMaterial
from unvoxel.core.palette import Material, blended
from unvoxel.formats.gltf_document import Document
from unvoxel.formats.linked_files import PLAIN_GREY, glow_map, read_texture

Entry = dict[str, Any]


class Materials:
    """Decodes each texture once. What is missing goes in `notes`."""

    def __init__(self, document: Document) -> None:
        self.notes: list[str] = []
        self._document = document
        self._textures: dict[int, np.ndarray | None] = {}

    def read(self, kind: int | None, painted: bool) -> SourceMaterial:
        """`painted` says that the faces have vertex colours."""
        blank = SourceMaterial() if painted else PLAIN_GREY
        if kind is None:
            return blank
        entry = self._document.json["materials"][kind]
        base, mode = _base(entry), entry.get("alphaMode", "OPAQUE")
        red, green, blue = map(float, base.get("baseColorFactor", (1, 1, 1))[:3])
        texture = None
        if link := base.get("baseColorTexture"):
            texture = self._texture(link["index"])
            if texture is None:
                red, green, blue = blank.colour
            elif mode == "OPAQUE":
                texture = texture[..., :3]
        glow, cutoff = self._glow(entry), float(entry.get("alphaCutoff", 0.5)) if mode == "MASK" else FAINTEST
        alpha = float([*base.get("baseColorFactor", (1, 1, 1)), 1][3]) if mode == "BLEND" else 1
        properties = blended(_properties(entry, glow is not None), alpha)
        return SourceMaterial((red, green, blue), texture, properties, glow, cutoff)

    def _glow(self, entry: Entry) -> np.ndarray | None:
        colour, link = (
            np.array(entry.get("emissiveFactor", (0, 0, 0)), float).reshape(3),
            entry.get("emissiveTexture"),
        )
        if not colour.max() > 0:
            return None
        texture = self._texture(link["index"]) if link else None
        return None if link and texture is None else glow_map(colour, texture)

    def _texture(self, index: int) -> np.ndarray | None:
        if index not in self._textures:
            document, texture = self._document, self._document.json["textures"][index]
            source = texture.get("source", _extension(texture, "EXT_texture_webp").get("source"))
            image = {} if source is None else document.json["images"][source]
            uri = image.get("uri", "")
            name = uri if uri and not uri.startswith("data:") else image.get("name", f"number {index + 1}")
            linked = document.linked(uri) if uri else None
            file = bytes(document.view(image["bufferView"])) if "bufferView" in image else linked
            self._textures[index] = read_texture(file, name, self.notes)
        return self._textures[index]


def main_texture(document: Document, kind: int | None) -> Entry:
    """The reference to the texture whose coordinates a material's faces get, if there is one."""
    entry = {} if kind is None else document.json["materials"][kind]
    return _base(entry).get("baseColorTexture") or entry.get("emissiveTexture", {})


def _extension(entry: Entry, name: str) -> Entry:
    return entry.get("extensions", {}).get(name, {})


def _base(entry: Entry) -> Entry:
    """The metallic-roughness settings, or the older specular-glossiness ones in their words."""
    older = _extension(entry, "KHR_materials_pbrSpecularGlossiness")
    if not older:
        return entry.get("pbrMetallicRoughness", {})
    diffuse, specular = older.get("diffuseFactor", (1, 1, 1))[:3], older.get("specularFactor", (0, 0, 0))
    factors = {} if "specularGlossinessTexture" in older else older
    # A metal has a black diffuse colour, and shows its own as the specular one.
    is_metal = "specularFactor" in factors and max(diffuse) < 0.05 and max(specular) > 0.3
    return {
        "baseColorFactor": specular if is_metal else diffuse,
        "baseColorTexture": None if is_metal else older.get("diffuseTexture"),
        "metallicFactor": float(is_metal),
        "roughnessFactor": 1 - factors.get("glossinessFactor", 1 - Material.roughness),
    }


def _properties(entry: Entry, glows: bool) -> Material:
    # A factor that scales a texture says little by itself, and exporters omit the ones they never set.
    factors = {} if "metallicRoughnessTexture" in _base(entry) else _base(entry)
    values = [
        factors.get("metallicFactor", float("roughnessFactor" in factors)),
        factors.get("roughnessFactor", Material.roughness),
        glows * _extension(entry, "KHR_materials_emissive_strength").get("emissiveStrength", 1),
        _extension(entry, "KHR_materials_transmission").get("transmissionFactor", 0),
        _extension(entry, "KHR_materials_ior").get("ior", Material.ior),
    ]
    return Material(*np.asarray_chkfinite(values, float).tolist())
