"""Writes the example models beside this file. Each is a few simple solids, sampled at block centres."""

import struct
from pathlib import Path

import numpy as np

Point = tuple[float, float, float]


class Model:
    """A grid to paint in. x and y are measured from its middle, z from the ground; the front faces -Y."""

    def __init__(self, width: int, depth: int, height: int) -> None:
        self.labels = np.zeros((width, depth, height), np.uint8)
        self.colours: list[str] = []
        self.materials: dict[int, dict[str, str]] = {}
        x, y, z = np.indices(self.labels.shape) + 0.5
        self.x, self.y, self.z = x - width / 2, y - depth / 2, z

    def add(self, where: np.ndarray, colour: str, **material: str) -> None:
        if colour not in self.colours:
            self.colours.append(colour)
        label = self.colours.index(colour) + 1
        self.labels[where] = label
        if material:
            self.materials[label] = {f"_{key}": value for key, value in material.items()}

    def paint(self, where: np.ndarray, colour: str, **material: str) -> None:
        self.add(where & (self.labels > 0), colour, **material)

    def cut(self, where: np.ndarray) -> None:
        self.labels[where] = 0

    def ball(self, centre: Point, radii: Point | float) -> np.ndarray:
        """(X, Y, Z) bool: an ellipsoid, with its mirror image across x = 0."""
        points = np.stack([abs(self.x), self.y, self.z], -1)
        return np.linalg.norm((points - centre) / radii, axis=-1) <= 1

    def rod(self, start: Point, end: Point, radius: float) -> np.ndarray:
        """(X, Y, Z) bool: a capsule, with its mirror image across x = 0."""
        points = np.stack([abs(self.x), self.y, self.z], -1) - start
        axis = np.subtract(end, start)
        along = np.clip(points @ axis / (axis @ axis), 0, 1)
        return np.linalg.norm(points - along[..., None] * axis, axis=-1) <= radius


def truck() -> Model:
    """Round wheels, a sloping windscreen, flat panels and lamps that glow."""
    model = Model(20, 38, 22)
    side, y, z = abs(model.x), model.y, model.z
    body = (side < 8) & (abs(y) < 18) & (z > 4) & (z < 13 + np.minimum(0, (y + 10) / 4))
    model.add(body, "e2553d")
    cab = (side < 8) & (z > 13) & (z < 21) & (y < 5) & (y > -9.5 + (z - 13) / 2)
    model.add(cab, "f6ecd9")
    glass = (z > 14) & (z < 19)
    model.paint(glass & (side < 7) & (y < -8.5 + (z - 13) / 2), "4f9fc4")
    model.paint(glass & (side > 7) & (y > -7.5 + (z - 13) / 2) & (y < 3), "4f9fc4")
    model.cut((side < 6) & (y > 6) & (y < 17) & (z > 10))
    model.add((np.hypot(model.x, y - 11.5) < 4.4) & (z > 10) & (z < 18), "c08a4b")
    model.paint((y > 6) & (side < 5) & (y < 17) & (abs(z - 15.5) < 0.6), "6b4a2e")
    model.add((side < 8) & (abs(y) > 17) & (z > 4) & (z < 6), "c9ced4")
    model.paint((y < -17) & (side < 3) & (z > 7) & (z < 10), "33363d")
    model.paint((y < -17) & (abs(side - 6) < 1) & (abs(z - 9) < 1), "ffe08a", type="_emit", emit="0.6")
    hub = np.hypot(abs(y) - 10, z - 5)
    model.cut((hub < 6.3) & (side > 5))
    model.add((hub < 5.1) & (side > 6), "33363d")
    model.add((hub < 1.5) & (side < 7), "33363d")
    model.paint((hub < 2.7) & (side > 9), "f6ecd9")
    return model


def robot() -> Model:
    """Limbs one or two blocks thick, one-block pupils and an aerial."""
    model = Model(27, 14, 36)
    side, y, z = abs(model.x), model.y, model.z
    model.add(model.rod((3, 0.5, 2), (3, 0.5, 10), 1.1), "59626e")
    model.add(model.ball((3.5, -1, 0), (2.9, 4.6, 3.4)), "f29e38")
    for start, end in [((5, 0.5, 17.5), (10, 0.5, 14.5)), ((10, 0.5, 14.5), (11, -2.5, 10.5))]:
        model.add(model.rod(start, end, 0.9), "59626e")
    model.add(model.ball((11, -2.5, 9.5), 2.3), "f29e38")
    model.add(model.ball((0, 0, 14), (6.3, 5.3, 6.3)), "3fb6ad")
    model.paint((np.hypot(side, z - 14.5) < 3.2) & (y < 0), "f6ecd9")
    model.paint((np.hypot(side, z - 14.5) < 1.5) & (y < 0), "f29e38")
    model.add(model.rod((0, 0.5, 28), (0, 0.5, 34), 0.5), "59626e")
    model.add(model.ball((0, 0.5, 34.5), 1.5), "e2553d")
    model.add((side < 9.5) & (np.hypot(y, z - 25) < 2.2), "f29e38")
    model.add((side / 7.7) ** 3 + abs(y / 6.2) ** 3 + abs((z - 25) / 5.3) ** 3 < 1, "3fb6ad")
    model.paint((np.hypot(side - 3, z - 26) < 2.1) & (y < 0), "ffffff")
    model.paint((np.hypot(side - 3, z - 25.5) < 0.5) & (y < 0), "22252b")
    model.paint((side < 2) & (abs(z - 22.5) < 0.5) & (y < 0), "22252b")
    return model


def mug() -> Model:
    """A hollow that no side view sees into, a ring for a handle and a saucer."""
    model = Model(32, 28, 21)
    x, y, z = model.x + 2, model.y, model.z
    radius = np.hypot(x, y)
    rim = np.maximum(0, radius - 8.5) / 2.5
    model.add((radius < 14) & (z > rim) & (z < rim + 2), "f6ecd9")
    model.paint(radius > 12.6, "3d6fb6")
    wall = 7 + 3.2 * np.sqrt(np.clip((z - 2) / 12, 0, 1))
    model.add((np.hypot(np.hypot(x - 11.5, z - 13) - 4.4, y) < 1.7) & (radius > wall - 1), "3d6fb6")
    cup = (radius < wall) & (z > 2)
    model.add(cup, "3d6fb6")
    for turn in np.arange(6) * np.pi / 3 + np.pi / 6:
        dot = np.sqrt((x - 9.5 * np.cos(turn)) ** 2 + (y - 9.5 * np.sin(turn)) ** 2 + (z - 12) ** 2)
        model.paint(cup & (dot < 3), "f6ecd9")
    model.paint(cup & ((z > 19) | (radius < wall - 1.2)), "f6ecd9")
    model.cut((radius < wall - 2.2) & (z > 15))
    model.paint((radius < wall - 2.2) & (z > 14), "6b3f24")
    return model


def statue() -> Model:
    """A metal duck on a stepped plinth, whose two greys are meant to stay blocky."""
    model = Model(22, 26, 32)
    side, y, z = abs(model.x), model.y, model.z
    gold = {"type": "_metal", "metal": "0.8", "rough": "0.35"}
    model.add(model.ball((0, 1, 13.5), (7.3, 9.3, 6.3)), "f2bb3c", **gold)
    model.add(model.ball((6, 2.5, 14.5), (2.6, 5.6, 3.3)), "f2bb3c")
    model.add(model.rod((0, 7, 15), (0, 11, 19.5), 2.2), "f2bb3c")
    model.add(model.ball((0, -8.5, 22.5), (3.2, 4.2, 1.6)), "e8732e")
    model.add(model.ball((0, -3, 23.5), 5.5), "f2bb3c")
    model.paint((abs(side - 2.5) < 0.5) & (abs(z - 26) < 1) & (y < -6), "22252b")
    for step, colour in enumerate(["7d8591", "a9b0ba", "7d8591"]):
        inset = 2 * step
        model.add((side < 11 - inset) & (abs(y) < 13 - inset) & (z > 3 * step) & (z < 3 * step + 3), colour)
    return model


def vox_bytes(model: Model) -> bytes:
    """The model as a MagicaVoxel file of version 150."""

    def chunk(name: bytes, content: bytes, children: bytes = b"") -> bytes:
        return name + struct.pack("<ii", len(content), len(children)) + content + children

    def text(value: str) -> bytes:
        return struct.pack("<i", len(value)) + value.encode()

    cells = np.argwhere(model.labels)  # (N, 3)
    rows = np.column_stack([cells - cells.min(0), model.labels[model.labels > 0]]).astype(np.uint8)
    palette = b"".join(bytes.fromhex(colour + "ff") for colour in model.colours)
    chunks = [
        chunk(b"SIZE", struct.pack("<iii", *np.ptp(cells, axis=0) + 1)),
        chunk(b"XYZI", struct.pack("<i", len(rows)) + rows.tobytes()),
        chunk(b"RGBA", palette.ljust(1024, b"\0")),
    ]
    for label, material in model.materials.items():
        pairs = b"".join(text(key) + text(value) for key, value in material.items())
        chunks.append(chunk(b"MATL", struct.pack("<ii", label, len(material)) + pairs))
    return b"VOX " + struct.pack("<i", 150) + chunk(b"MAIN", b"", b"".join(chunks))


if __name__ == "__main__":
    for make in (truck, robot, mug, statue):
        Path(__file__).with_name(f"{make.__name__}.vox").write_bytes(vox_bytes(make()))
