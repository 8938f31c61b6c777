"""What runs inside Blender: a new user's first minutes. A new panel adds its part here."""

import sys
from pathlib import Path

import bpy

from tools.scratch_blender import install
from tools.window import backend, drawings, hands, live, photos, training, upscaling
from tools.window.tour import Tour

PARTS = (
    *(photos.photos, upscaling.drop, upscaling.cancel, upscaling.upscale, upscaling.undo),
    *(upscaling.keep_blocky, upscaling.game_asset, upscaling.quads, upscaling.hand_work),
    *(live.warm_click, live.live),
    *(training.train, training.models, drawings.from_views, backend.error, backend.preferences),
)


def start() -> None:
    bpy.context.preferences.view.show_splash = bpy.context.preferences.view.use_save_prompt = False
    hands.perform(_run(*sys.argv[sys.argv.index("--") + 1 :]))


def _run(extension: str, python: str, output: str, *only: str) -> hands.Action:
    tour = Tour(install(Path(extension), Path(bpy.utils.resource_path("USER"))), python, Path(output))
    yield from backend.set_up(tour)
    for part in PARTS:
        if not only or part.__name__ in only:
            tour.stalls.take()
            yield from part(tour)
            print(f"ok: {part.__name__}, longest stall {tour.stalls.take():.3f} s", flush=True)
