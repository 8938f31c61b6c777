"""Every option of From Views, defined once for the panel, the command line and the API."""

from dataclasses import dataclass

from unvoxel.multiview.options import MapOptions
from unvoxel.options import Checked, Options, option, shared_option
from unvoxel.pictures.options import PretrainedOptions

# Each view's directions to the right and upwards, as in Blender's own views, and its description.
VIEWS = {
    "front": ((1, 0, 0), (0, 0, 1), "The drawing of the front, seen from -Y"),
    "side": ((0, 1, 0), (0, 0, 1), "The drawing from +X. One that faces right is flipped"),
    "top": ((1, 0, 0), (0, 1, 0), "The drawing from above, with the front at the bottom"),
    "back": ((-1, 0, 0), (0, 0, 1), "The drawing from +Y. Beside one of the front, it gives only colours"),
}
SHEET = "One picture that holds several views"


@dataclass(frozen=True)
class ViewOptions(Checked):
    """How to turn drawings into an object."""

    height: float = option(
        1.0, float, "Height", "Of the object, in metres", low=1e-4, high=1e4, metavar="METRES"
    )
    holes: str | None = option(
        None,
        str,
        "Holes",
        "Which blank areas within a figure go through it. every: lines are wires. "
        "inner: those that do not lie along the outline. By default each is judged by its look",
        choices=("every", "inner", "never"),
    )
    blocks: bool = option(False, bool, "Blocks Only", "Give coarse blocks, to fix by hand and upscale")
    pixel_art: bool = option(
        True, bool, "Pixel Art", "Make a block of each pixel, if the drawings are pixel art"
    )
    slab: int | None = option(
        None,
        int,
        "Slab",
        "Makes a lone view's blocks a slab of this thickness. By default they are rounded",
        low=1,
        high=256,
    )
    seed: int = shared_option(MapOptions, "seed")
    faces: int | None = shared_option(Options, "faces")
    views_model: str = shared_option(MapOptions, "views_model")
    device: str = shared_option(Options, "device")
    pretrained: str | None = shared_option(PretrainedOptions, "pretrained")
    download: bool = shared_option(PretrainedOptions, "download")
