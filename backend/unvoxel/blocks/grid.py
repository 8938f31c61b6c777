"""A coloured grid of blocks: what every input becomes."""

from dataclasses import dataclass, field

import numpy as np


@dataclass(frozen=True)
class Material:
    """How a palette entry reflects light, in the terms of glTF and Blender's Principled BSDF."""

    metallic: float = 0.0
    roughness: float = 0.6
    emission: float = 0.0  # Strength of light given off, in the entry's own colour.
    transmission: float = 0.0
    ior: float = 1.5


@dataclass(frozen=True)
class Palette:
    """What each label looks like. Row 0 stands for empty and is never shown."""

    colours: np.ndarray  # (P, 3) uint8, sRGB
    materials: dict[int, Material] = field(default_factory=dict)  # By label; the others are Material().


@dataclass(frozen=True)
class Blocks:
    """Block (i, j, k) spans i..i+1, j..j+1, k..k+1, with Z up and the front facing -Y."""

    labels: np.ndarray  # (X, Y, Z) uint16, rows of the palette; 0 is empty
    palette: Palette
    transform: np.ndarray = field(default_factory=lambda: np.eye(4))  # (4, 4), blocks to the source's space
    fit: str = "keep"  # The fit that suits how these blocks were made.
    locked: np.ndarray | None = None  # (X, Y, Z) bool, blocks that stay blocky
    notes: tuple[str, ...] = ()  # What the user should know about how the input was read.

    @property
    def filled(self) -> np.ndarray:
        """(X, Y, Z) bool."""
        return self.labels > 0
