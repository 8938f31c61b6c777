"""Every option of From Views, defined once for the panel, the command line and the API."""

from dataclasses import dataclass

from unvoxel.options import Options, check_options, option, shared_option

# Each view's directions to the right and upwards, as in Blender's own views, and its description.
VIEWS = {
    "front": ((1, 0, 0), (0, 0, 1), "The drawing of the front, seen from -Y"),
    "side": ((0, 1, 0), (0, 0, 1), "The drawing from +X, in which the object faces left"),
    "top": ((1, 0, 0), (0, 1, 0), "The drawing from above, with the front at the bottom"),
    "back": ((-1, 0, 0), (0, 0, 1), "The drawing from +Y. Beside one of the front, it gives only colours"),
}


@dataclass(frozen=True)
class ViewOptions:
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
    seed: int = option(
        0, int, "Variation", "0 is the best guess. Other numbers vary what no drawing shows", low=0, high=9999
    )
    faces: int | None = shared_option(Options, "faces")
    views_model: str = option("views", str, "Views Model", "Name of a views model, or the path of its file")
    device: str = shared_option(Options, "device")

    def __post_init__(self) -> None:
        check_options(self)


@dataclass(frozen=True)
class MapOptions:
    """How to turn a folder of the 20 cameras' depth maps or silhouettes into a shape."""

    resolution: int | None = option(
        None,
        int,
        "Resolution",
        "Blocks along the longest side of a folder's shape; by default 64",
        low=2,
        high=512,
    )
    seed: int = shared_option(ViewOptions, "seed")
    faces: int | None = shared_option(Options, "faces")
    views_model: str = shared_option(ViewOptions, "views_model")
    device: str = shared_option(Options, "device")

    def __post_init__(self) -> None:
        check_options(self)

    @property
    def own_model(self) -> str | None:
        """The shipped model is for drawings, so by default the maps are fused as they are."""
        return None if self.views_model == MapOptions.views_model else self.views_model
