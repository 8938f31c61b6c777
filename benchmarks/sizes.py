"""Upscaling from 8³ to 256³ blocks, beside Remesh + Smooth and the paper's networks."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import torch

import unvoxel
from benchmarks.bench import NONE, Bench, Table, duration, memory
from benchmarks.models import scene
from unvoxel.models.store import save_model
from unvoxel.upscaling.paper import PaperUpscaler

_SIDES = (8, 16, 32, 64, 126, 256)
# Slow jobs are left out on models longer than these, to keep the run short.
_PAPER_SIDE, _WARM_SIDE = 64, 126


def table(bench: Bench) -> Table:
    yield [
        "Scene",
        "Remesh + Smooth",
        "Paper's networks",
        "API, `faces=0`",
        "API",
        "Panel",
        "Command line, cold",
        "Peak memory",
    ]
    paper = partial(unvoxel.upscale, model=str(_paper_model(bench)), fit="inside", faces=0)
    for side in (side for side in _SIDES if side <= bench.largest):
        yield _row(bench, side, paper, primed=side != _SIDES[0])


def _row(bench: Bench, side: int, paper: Callable[[Path], object], primed: bool) -> list[str]:
    name, model = f"{side}³", scene(bench, side)
    cold = bench.cold_command("upscale", model)
    ending = [duration(cold.seconds), memory(cold.peak_bytes)]
    if side > _WARM_SIDE:
        return [name, *[NONE] * 5, *ending]

    def warm(job: Callable[[], object]) -> str:
        return duration(bench.warm(job, primed))

    bench.panel.open(model)
    return [
        name,
        warm(bench.panel.remesh),
        warm(partial(paper, model)) if side <= _PAPER_SIDE else NONE,
        warm(partial(unvoxel.upscale, model, faces=0)),
        duration(bench.upscale_seconds(model)),
        warm(bench.panel.upscale),
        *ending,
    ]


def _paper_model(bench: Bench) -> Path:
    """Untrained, which costs the networks the same time, and set to carve little, as trained ones do."""
    model, path = PaperUpscaler(), bench.folder / "paper.safetensors"
    for network, bias in ((model.silhouette, 4), (model.depth, -4)):
        torch.nn.init.zeros_(network.head.weight)
        torch.nn.init.constant_(network.head.bias, bias)  # type: ignore[arg-type]
    save_model(model, path)
    return path
