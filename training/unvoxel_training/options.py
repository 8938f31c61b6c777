"""Every option of training, defined once for the panel, the command line and the API."""

from dataclasses import dataclass

from unvoxel.options import Checked, Options, option, shared_option
from unvoxel.photo.options import PhotoOptions

MACHINE_OPTIONS = ("device", "pretrained", "download")  # They may change when a run goes on.


@dataclass(frozen=True)
class TrainOptions(Checked):
    """How to train. An option left at None comes from the recipe, or has the default that its help gives."""

    minutes: float | None = option(
        None,
        float,
        "Minutes",
        "Time to spend learning, 10 by default. Preparing the meshes and scoring come on top",
        low=0.001,
        high=100_000,
        metavar="M",
    )
    scratch: bool = option(
        False, bool, "From Scratch", "Start from random weights, not from the shipped model's"
    )
    architecture: str | None = option(
        None, str, "Architecture", "By default the shipped model's. Any other starts from scratch"
    )
    up: str | None = shared_option(Options, "up")
    device: str = shared_option(Options, "device")
    pretrained: str | None = shared_option(PhotoOptions, "pretrained")
    download: bool = shared_option(PhotoOptions, "download")
