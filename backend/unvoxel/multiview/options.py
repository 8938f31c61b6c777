"""Every option for a folder of 20 views."""

from dataclasses import dataclass

from unvoxel.options import Checked, Options, option, shared_option


@dataclass(frozen=True)
class MapOptions(Checked):
    """How to turn a folder of the 20 cameras' depth maps or silhouettes into a shape."""

    resolution: int | None = option(
        None,
        int,
        "Resolution",
        "Blocks along the longest side of a folder's shape; by default 64",
        low=2,
        high=512,
    )
    seed: int = option(
        0, int, "Variation", "0 is the best guess. Other numbers vary what no drawing shows", low=0, high=9999
    )
    faces: int | None = shared_option(Options, "faces")
    views_model: str = option("views", str, "Views Model", "Name of a views model, or the path of its file")
    device: str = shared_option(Options, "device")
