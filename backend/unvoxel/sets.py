"""Results that share one texture, and one file."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from unvoxel.core.errors import UnvoxelError
from unvoxel.core.files import check_output, identities
from unvoxel.core.mesh import Surface
from unvoxel.core.parts import Part, with_models
from unvoxel.core.progress import Progress, unwatched
from unvoxel.formats.write import write_parts
from unvoxel.options import Options
from unvoxel.result import Result


def baked(results: Sequence[Result], options: Options, progress: Progress = unwatched) -> list[Result]:
    """The pipeline's results, all on one texture if the options ask for any."""
    notes = options.unused(("normal_map",) if options.palette else (), "a palette texture")
    notes += options.unused(() if options.lods else ("lod_count", "lod_ratio"), "a result without lods")
    if not options.is_textured:
        return [replace(result, notes=result.notes + notes) for result in results]
    from unvoxel.surface.texture.bake import bake_together  # Numba is slow to import.

    progress("Baking", 1.0)
    models = [model for result in results for model in result.models]
    surfaces = iter(bake_together(models, options))

    def renewed(result: Result) -> Result:
        scene = tuple(with_models(result.scene, lambda _: next(surfaces)))
        return replace(result, made=scene if scene else next(surfaces), notes=result.notes + notes)

    return [renewed(result) for result in results]


def save_set(results: Sequence[Result], path: str | Path) -> None:
    """Write the results of one `upscale_set` to one file, each named after its source."""
    if len({id(result.models[0].texture) for result in results}) != 1:
        raise UnvoxelError("These results do not share one texture. Make them with one call of upscale_set.")
    check_output(Path(path), identities(source for result in results for source in result.inputs))
    parts: list[Part[Surface]] = []
    for number, result in enumerate(results, 1):
        name, root = result.inputs[0].stem if result.inputs else f"Model {number}", len(parts)
        parts.append(Part(name, None if result.scene else result.mesh))
        parts += [
            replace(
                part, name=part.name or name, parent=root if part.parent is None else root + 1 + part.parent
            )
            for part in result.scene
        ]
    write_parts(path, parts, results[0].up, results[0].frame_rate)
