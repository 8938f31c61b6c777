"""Every option of the photo pipeline, defined once for the panel, the command line and the API."""

from dataclasses import dataclass

from unvoxel.options import Checked, Options, option, shared_option
from unvoxel.pictures.options import PretrainedOptions


@dataclass(frozen=True)
class PhotoOptions(Checked):
    """How to turn a photo into an object."""

    height: float = option(
        1.0,
        float,
        "Height",
        "Of the object in metres, or of the tallest from one photo",
        low=1e-4,
        high=1e4,
        metavar="METRES",
    )
    mirror: str | None = option(
        None,
        str,
        "Mirror",
        "For an object whose left and right are alike, copy the seen half to the other. "
        "Say whether the photo shows more of its front (or back), or of its side",
        choices=("front", "side"),
    )
    blocks: bool = option(False, bool, "Blocks Only", "Give the coarse blocks, to fix by hand and upscale")
    faces: int | None = shared_option(Options, "faces")
    photo_model: str = option("photo", str, "Photo Model", "Name of a photo model, or the path of its file")
    model: str = shared_option(Options, "model")
    device: str = shared_option(Options, "device")
    pretrained: str | None = shared_option(PretrainedOptions, "pretrained")
    download: bool = shared_option(PretrainedOptions, "download")
