"""Each feature through each door, cold and warm."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import cycle
from typing import Any

from PIL import Image, ImageOps

import unvoxel
from benchmarks.bench import Bench, Table, duration, memory, timed
from benchmarks.models import EXAMPLES, MUG
from unvoxel.pictures.picture import photo_files
from unvoxel_training.data.sources import spread


@dataclass(frozen=True)
class Feature:
    name: str
    command: str
    call: str  # Of the API.
    click: Callable[..., object]
    inputs: list[tuple[str, ...]]  # Positional arguments, which the warm runs take in turn.
    options: dict[str, Any]  # As keywords, and as flags.


def table(bench: Bench) -> Table:
    doors = [f"{door}, {state}" for door in ("Panel", "Command line", "API") for state in ("cold", "warm")]
    yield ["Feature", *doors, "Peak memory"]
    for feature in _features(bench):
        yield [feature.name, *_row(bench, feature)]


def _features(bench: Bench) -> Iterator[Feature]:
    """The panel is ready for each as it is yielded."""
    panel = bench.panel
    upscales: dict[str, dict[str, Any]] = {
        "Upscale": {},
        "Simplify to 500 faces": {"faces": 500},
        "Bake a texture": {"texture": True},
    }
    for name, options in upscales.items():
        panel.open(MUG, **options, auto_faces="faces" not in options)
        yield Feature(name, "upscale", "upscale", lambda _: panel.upscale(), [(str(MUG),)], options)

    panel.open()
    yield Feature("Photo", "photo", "from_photo", panel.photo, list(_unseen_photos(bench)), {})

    panel.open()
    drawings = {view: str(EXAMPLES / f"penguin-{view}.png") for view in ("front", "side")}
    yield Feature("Views", "views", "from_views", lambda: panel.views(drawings), [()], drawings)


def _unseen_photos(bench: Bench) -> Iterator[tuple[str]]:
    """One for each run, as a process remembers what it saw in a photo. Each is cropped a pixel more."""
    photos = spread(photo_files([bench.photos]), bench.repeats) if bench.photos else [EXAMPLES / "toys.jpg"]
    for number, photo in zip(range(1 + 3 * bench.repeats), cycle(photos)):
        path = bench.folder / f"photo{number}.jpg"
        ImageOps.crop(ImageOps.exif_transpose(Image.open(photo)).convert("RGB"), number).save(
            path, quality=95
        )
        yield (str(path),)


def _row(bench: Bench, feature: Feature) -> Iterator[str]:
    inputs = cycle(feature.inputs)
    first = next(inputs)

    def warm(job: Callable[..., object]) -> str:
        return duration(bench.warm(lambda: job(*next(inputs)), primed=True))

    def call(*arguments: str) -> None:
        getattr(unvoxel, feature.call)(*arguments, **feature.options)

    flags = [f"--{name}" if value is True else f"--{name}={value}" for name, value in feature.options.items()]
    call(*first)  # Also compiles and downloads what the feature needs, which a cold run should not count.
    bench.panel.stop_backend()
    yield duration(timed(lambda: feature.click(*first)))
    yield warm(feature.click)
    cold = bench.cold_command(feature.command, *first, *flags)
    yield duration(cold.seconds)
    yield warm(lambda *arguments: bench.command(feature.command, *arguments, *flags))
    script = f"import unvoxel; unvoxel.{feature.call}(*{first}, **{feature.options})"
    yield duration(bench.cold("-c", script).seconds)
    yield warm(call)
    yield memory(cold.peak_bytes)
