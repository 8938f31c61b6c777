"""From blocky parts to smooth ones. Each is upscaled as if alone, but for seams and frames."""

import hashlib
import pickle
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from unvoxel.blocks.grid import Blocks
from unvoxel.blocks.model import Model, Scene, placed_grids
from unvoxel.blocks.seating import seated
from unvoxel.core.grids import exposed
from unvoxel.core.joining import face_count, joined
from unvoxel.core.mesh import Surface, placed
from unvoxel.core.parts import Part, models_of, moving, with_models
from unvoxel.core.progress import Progress, part, unwatched
from unvoxel.field.bounded import Field
from unvoxel.field.lookup import FieldLookup
from unvoxel.field.surroundings import Surroundings, settled
from unvoxel.options import Options
from unvoxel.result import Result
from unvoxel.surface.finish import finish
from unvoxel.surface.mesher.mesh import mesh
from unvoxel.surface.mesher.scale import meshing_scale
from unvoxel.surface.still import StillPart
from unvoxel.upscaling.frames import Reel, reels
from unvoxel.upscaling.model import STAGES
from unvoxel.upscaling.pipeline import predict_and_constrain, upscale_blocks
from unvoxel.upscaling.seams import (
    Chunk,
    CutSurroundings,
    chunk_sets,
    corner_in,
    cut_from,
    tile_axes,
    with_hollows_of,
    with_sequels,
    with_slopes,
)

_UNUSED_COLOUR = "No block has the colour"
_OVER_BUDGET = "The result has"


def upscale_scene(scene: Scene, options: Options, progress: Progress = unwatched) -> Result:
    """Its `blocks` are those of the first model."""
    seen, root, notes = placed_grids(scene.parts), scene.parts[0], scene.notes
    is_plain = not (root.name or any(moving(scene.parts))) and np.array_equal(root.transform, np.eye(4))
    if is_plain and root.model and len(scene.parts) == len(root.model.pieces) == 1:
        result = upscale_blocks(root.model.grids[0], options, progress)
        return replace(result, notes=tuple(dict.fromkeys(notes + result.notes)))
    uses, grids = Counter(id(grid) for grid, _ in seen), {id(grid): grid for grid, _ in seen}
    area = sum(uses[key] * _area(grid) for key, grid in grids.items()) if options.faces else 0
    surfaces = upscale_models(scene.parts, models_of(scene.parts), options, progress, area)
    smooth = iter(surfaces)
    parts = with_models(scene.parts, lambda _: next(smooth))
    notes += tuple(note for each in surfaces for note in each.notes if not note.startswith(_OVER_BUDGET))
    if options.faces and (count := face_count(parts)) > options.faces:
        notes += (
            f"{_OVER_BUDGET} {count:,} faces, not {options.faces:,}, so as to keep every part and gap.",
        )
    first = replace(seen[0][0], transform=seen[0][1])
    result = Result(
        tuple(parts),
        np.eye(4),
        tuple(dict.fromkeys(notes)),
        first,
        up=options.up,
        frame_rate=options.frame_rate,
    )
    return result if result.has_several_parts else replace(result, transform=first.transform)


def upscale_models(
    parts: Sequence[Part[Model]], wanted: Sequence[Model], options: Options, progress: Progress, area: int = 0
) -> list[Surface]:
    """Each `wanted` model in its own space, as it suits its place among the parts.

    The face budget is for so much `area`, or else for each model.
    """
    grids = {id(grid): grid for model in wanted for grid in model.grids}
    tiling = tile_axes(parts, options.tileable) if options.tileable else {}
    own_options = {
        id(grid): replace(
            _standing(_share(options, grid, area, model), grid, model),
            tileable=tiling.get(id(grid), options.tileable),
        )
        for model in wanted
        for grid in model.grids
    }
    work = _Work(own_options, progress, sum(grid.labels.size ** (2 / 3) for grid in grids.values()))
    for chunks in chunk_sets(parts) if not options.tileable and options.fit != "inside" else ():
        work.do_chunks(chunks, options)
    for reel in reels(parts):
        work.do_frames(reel)
    for grid in grids.values():
        work.do(grid)
    # A colour's style that one grid cannot use may well be used by another.
    notes = [set(work.surfaces[key].notes) for key in grids]
    untrue = {
        note for note in set.union(*notes) - set.intersection(*notes) if note.startswith(_UNUSED_COLOUR)
    }
    surfaces = [_assembled(model, work.surfaces) for model in wanted]
    return [
        replace(each, notes=tuple(note for note in each.notes if note not in untrue)) for each in surfaces
    ]


class _Work:
    """The surfaces of the grids that are wanted, each in its own blocks."""

    def __init__(self, options: dict[int, Options], progress: Progress, total: float) -> None:
        self.surfaces: dict[int, Surface] = {}
        self._options, self._progress, self._total, self._done = options, progress, total, 0.0
        self._by_content: dict[bytes, Surface] = {}

    def do(self, grid: Blocks) -> None:
        """Grids that are alike, as a terrain's torches are, are upscaled once."""
        if self._lacks(grid):
            options, progress = self._options[id(grid)], self._step(grid)
            content = hashlib.sha1(pickle.dumps([vars(grid) | {"transform": None}, options])).digest()
            if content not in self._by_content:
                result = upscale_blocks(grid, options, progress)
                self._by_content[content] = replace(result.surface, notes=result.notes)
            self.surfaces[id(grid)] = self._by_content[content]

    def do_chunks(self, chunks: Sequence[Chunk], options: Options) -> None:
        if not any(self._lacks(chunk.blocks) for chunk in chunks):
            return
        together = with_sequels(chunks)
        filled_up = settled(together, options)
        around = Surroundings.of(filled_up, options)
        field = FieldLookup(_field(around, options, self._step(None)))
        for chunk in (chunk for chunk in chunks if self._lacks(chunk.blocks)):
            blocks = settled(with_hollows_of(together, filled_up, chunk), options)
            own, corner = Surroundings.of(blocks, options), corner_in(together, chunk)
            stands = around.stands and corner[2] == around.origin[2]
            own = CutSurroundings(own.lattice, own.origin, own.locked, stands=stands, ends=chunk.ends)
            softness = 0.0 if own.locked is None else options.softness_for("blocks", "keep")
            share, progress = self._options[id(chunk.blocks)], self._step(chunk.blocks)
            dense = mesh(cut_from(field, own, corner, softness), meshing_scale(own, share))
            surface = with_slopes(
                finish(*dense, blocks, share, progress, ends=chunk.ends), field, chunk, corner
            )
            self.surfaces[id(chunk.blocks)] = replace(surface, notes=blocks.notes + surface.notes)

    def do_frames(self, reel: Reel) -> None:
        if not any(map(self._lacks, reel.grids)):
            return
        still, scale = StillPart(reel.still_cells()), 0
        for frame, grid in enumerate(reel.grids):
            if self._lacks(grid):
                options, progress = self._options[id(grid)], self._step(grid)
                blocks = settled(grid, options)
                own = Surroundings.of(blocks, options)
                scale = scale or meshing_scale(own, options)
                field = reel.steadied(frame, _field(own, options, progress))
                steady = partial(still.simplified, reel.corners[frame])
                surface = finish(*mesh(field, scale), blocks, options, part(progress, 0.5, 1), steady=steady)
                self.surfaces[id(grid)] = replace(surface, notes=blocks.notes + surface.notes)

    def _lacks(self, grid: Blocks) -> bool:
        return id(grid) in self._options and id(grid) not in self.surfaces

    def _step(self, grid: Blocks | None) -> Progress:
        start = self._done
        self._done += grid.labels.size ** (2 / 3) / self._total if grid else 0
        return part(self._progress, start, min(self._done, 1))


def _assembled(model: Model, surfaces: dict[int, Surface]) -> Surface:
    """Its pieces, from the `surfaces` of its grids."""
    pieces = []
    mains: dict[int, Blocks] = {}
    for piece, limb in zip(model.pieces, model.limbs or [0] * len(model.pieces), strict=True):
        if isinstance(piece, Blocks):
            surface = surfaces[id(piece)]
            mains.setdefault(limb, piece)
        elif limb not in mains:
            surface = piece.surface
        else:
            ground = placed(
                surfaces[id(mains[limb])], np.linalg.solve(piece.transform, mains[limb].transform)
            )
            surface = seated(piece, ground)
        pieces.append(placed(surface, piece.transform))
    return joined([*map(_as_limb, pieces, model.limbs)] or pieces)


def _as_limb(surface: Surface, limb: int) -> Surface:
    levels = tuple(_as_limb(level, limb) for level in surface.lods)
    return replace(surface, limbs=np.full(len(surface.vertices), limb, np.int32), lods=levels)


def _standing(options: Options, grid: Blocks, model: Model) -> Options:
    """Of a model's grids, only those that are upright and reach its lowest level have a base to keep flat."""
    if len(model.grids) == 1:
        return options
    frames = np.linalg.solve(grid.transform, [each.transform for each in model.grids])
    lows = frames[:, 2, 3] + (frames[:, 2, :3] * [each.labels.shape for each in model.grids]).clip(max=0).sum(
        1
    )
    is_upright = abs(frames[0, 2, :2]).max() < 0.01 * abs(frames[0, 2, 2])
    return options if is_upright and lows.min() > -0.5 else replace(options, flat_base=False)


def _share(options: Options, grid: Blocks, area: int, model: Model) -> Options:
    """With the grid's share of a face budget."""
    if not options.faces:
        return options
    return replace(
        options, faces=max(options.faces * _area(grid) // (area or sum(map(_area, model.grids))), 1)
    )


def _area(grid: Blocks) -> int:
    return int(np.count_nonzero(exposed(grid.filled)))


def _field(surroundings: Surroundings, options: Options, progress: Progress) -> Field:
    return predict_and_constrain(surroundings, options, progress, None, STAGES)
