"""Turns the colours and materials of many palettes into the texels of a few maps, and one material."""

from collections.abc import Sequence
from dataclasses import astuple
from typing import NamedTuple

import numpy as np

from unvoxel.core.colour import to_linear, to_srgb
from unvoxel.core.palette import Material, Palette


class Looks(NamedTuple):
    """L distinct pairs of a colour and a material."""

    colours: np.ndarray  # (L, 3) uint8
    materials: np.ndarray  # (L, 5), the fields of Material

    @classmethod
    def of(cls, palettes: Sequence[Palette], used: Sequence[np.ndarray]) -> tuple["Looks", list[np.ndarray]]:
        """Of each palette's `used` labels. Also returns, for each palette, its labels' looks (P,) int32."""
        rows = [
            (*palette.colours[label].tolist(), *astuple(palette.materials.get(label, Material())))
            for palette, labels in zip(palettes, used, strict=True)
            for label in labels.tolist()
        ]
        distinct, found = np.unique(rows, axis=0, return_inverse=True)
        runs = np.split(found.ravel(), np.cumsum([len(labels) for labels in used]))
        tables = [np.zeros(len(palette.colours), np.int32) for palette in palettes]
        for table, labels, run in zip(tables, used, runs, strict=False):
            table[labels] = run
        return cls(distinct[:, :3].astype(np.uint8), distinct[:, 3:]), tables

    def values(self) -> dict[str, np.ndarray]:
        """(L, 3) linear, for the colour and for each map that the looks need."""
        metallic, roughness, emission = self.materials.T[:3]
        values = {"colour": to_linear(self.colours)}
        if emission.any():
            values["glow"] = values["colour"] * (emission / emission.max())[:, None]
        if self.vary_in_finish:  # Red is for occlusion, in the engines that pack all three.
            values["metal_roughness"] = np.column_stack([np.ones_like(metallic), roughness, metallic])
        return values

    @property
    def vary_in_finish(self) -> bool:
        return bool(np.ptp(self.materials[:, :2], axis=0).any())

    def material(self, own: Material) -> Material:
        """What multiplies the maps, on a face that had the material `own`."""
        metallic, roughness = (1.0, 1.0) if self.vary_in_finish else self.materials[0, :2].tolist()
        return Material(metallic, roughness, float(self.materials[:, 2].max()), *glass_of(own))


def glass_of(material: Material) -> tuple[float, float]:
    """All that the maps leave to the material, because engines draw glass in a pass of its own."""
    return material.transmission, material.ior if material.transmission else Material.ior


def encoded(name: str, values: np.ndarray) -> np.ndarray:
    """A map's linear `values` as uint8."""
    return np.rint(255 * values).astype(np.uint8) if name == "metal_roughness" else to_srgb(values)
