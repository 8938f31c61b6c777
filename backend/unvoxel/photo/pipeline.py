"""From a photo to objects: cut out, guess, stand upright, upscale, paint and arrange."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from unvoxel.blocks.from_array import blocks_from_array
from unvoxel.blocks.grid import Blocks
from unvoxel.blocks.to_mesh import block_mesh
from unvoxel.core.files import check_output, identities
from unvoxel.core.mesh import Surface, placed
from unvoxel.core.progress import Progress, part
from unvoxel.formats.write import write_grid, write_surface
from unvoxel.models.device import choose_device
from unvoxel.models.pretrained import PretrainedModels
from unvoxel.models.store import find_model, ready_model, run_model
from unvoxel.options import Options
from unvoxel.photo.arrange import arrange, base_of
from unvoxel.photo.mirror import mirror_plane
from unvoxel.photo.model import Guess
from unvoxel.photo.options import PhotoOptions
from unvoxel.photo.outline import OutlinedUpscaler
from unvoxel.photo.paint import painted, painted_blocks
from unvoxel.photo.stand import Standing, stand
from unvoxel.photo.viewpoint import Viewpoint
from unvoxel.pictures.cutout import Cutout
from unvoxel.surface.mesher.shells import drop_small_shells
from unvoxel.upscaling.pipeline import upscale_blocks

SCALE = 4  # The blocks are small, and a guess has no finer detail to show.
_SOFTNESS = 0.6  # Simplifying would otherwise sharpen a guess's unevenness into edges.
_CRUMB = 0.002  # Of the object's volume.


@dataclass(frozen=True)
class PhotoObject:
    """An object made from a photo."""

    surface: Surface  # In blocks, with the middle of its base at the origin.
    transform: np.ndarray  # (4, 4) to metres, among the other objects of its photo
    standing: Standing
    outline_iou: float  # Of the mesh from the photo's camera with the cut-out, from 0 to 1.
    source_path: Path | None = None

    @cached_property
    def mesh(self) -> Surface:
        """In metres with Z up, standing on the ground."""
        return placed(self.surface, self.transform)

    @property
    def cutout(self) -> Cutout:
        return self.standing.viewpoint.cutout

    @cached_property
    def blocks(self) -> Blocks:
        """The coarse shape, coloured."""
        return painted_blocks(blocks_of(self.standing), self.standing)

    @property
    def notes(self) -> tuple[str, ...]:
        mask = self.cutout.mask
        edges = np.concatenate([mask[0], mask[-1], mask[:, 0], mask[:, -1]])
        cut_off = np.count_nonzero(edges) > 0.15 * self.cutout.frame[2]
        return self.surface.notes + ("The object reaches past the photo, so it ends there.",) * cut_off

    def save(self, path: str | Path) -> None:
        """Write a .glb, .ply, .obj or .stl file, or the blocks as a .npy grid of RGBA."""
        check_output(Path(path), identities([self.source_path] if self.source_path else []))
        if Path(path).suffix.lower() == ".npy":
            colours = np.insert(self.blocks.palette.colours, 3, 255, axis=1)
            write_grid(path, colours[self.blocks.labels] * self.blocks.filled[..., None])
        else:
            write_surface(path, self.surface, self.transform)


def make_objects(
    cutouts: Sequence[Cutout], options: PhotoOptions, progress: Progress, source_path: Path | None = None
) -> list[PhotoObject]:
    """The objects of one photo, as they stood in it. `progress` may raise to cancel."""
    model = find_model(options.photo_model, "photo")
    progress("Guessing the shape", 0.0)
    guesses = pretrained_for(options, progress).run(
        lambda on: [ready_model(model, on.device).guess(cutout, on) for cutout in cutouts]
    )
    standings, surfaces = [], []
    for number, cutout in enumerate(cutouts):
        step = part(progress, number / len(cutouts), (number + 1) / len(cutouts))
        standings.append(standing_for(guesses[number], cutout, options.mirror))
        surfaces.append(surface_of(standings[-1], options, step))
    bounds = [np.stack([surface.vertices.min(0), surface.vertices.max(0)]) for surface in surfaces]
    return [
        PhotoObject(
            replace(surface, vertices=surface.vertices - base_of(box)),
            transform,
            standing,
            standing.viewpoint.overlap(standing.upright(surface.vertices), surface.faces),
            source_path,
        )
        for standing, surface, box, transform in zip(
            standings, surfaces, bounds, arrange(standings, bounds, options.height), strict=True
        )
    ]


def standing_for(guess: Guess, cutout: Cutout, mirror: str | None = None) -> Standing:
    camera, mirror_x = mirror_plane(guess, cutout, mirror) if mirror else (guess.camera, None)
    return stand(guess.field, Viewpoint(cutout, camera), mirror_x)


def blocks_of(standing: Standing) -> Blocks:
    return replace(blocks_from_array(standing.filled), fit="inside")


def outlined_upscaler(standing: Standing, options: PhotoOptions) -> OutlinedUpscaler:
    return OutlinedUpscaler(ready_model(find_model(options.model), choose_device(options.device)), standing)


def surface_of(standing: Standing, options: PhotoOptions, progress: Progress) -> Surface:
    blocks = blocks_of(standing)
    if options.blocks:
        return block_mesh(painted_blocks(blocks, standing))
    upscaling = Options(
        scale=SCALE, softness=_SOFTNESS, faces=options.faces, model=options.model, device=options.device
    )
    surface = run_model(
        lambda model: upscale_blocks(
            blocks, upscaling, part(progress, 0.1, 0.7), OutlinedUpscaler(model, standing)
        ),
        find_model(options.model),
        options.device,
        progress,
    )
    progress("Painting", 0.7)
    return painted(_without_crumbs(surface, _CRUMB * np.count_nonzero(standing.filled)), standing)


def _without_crumbs(surface: Surface, least: float) -> Surface:
    """Cutting to the outline can part the tip of a thin strap from the rest."""
    vertices, faces = drop_small_shells(surface.vertices, surface.faces, least)
    if len(faces) == len(surface.faces):
        return surface
    return replace(surface, vertices=vertices, faces=faces, labels=surface.labels[: len(faces)], normals=None)


def pretrained_for(options: PhotoOptions, progress: Progress) -> PretrainedModels:
    return PretrainedModels(choose_device(options.device), options.pretrained, options.download, progress)
