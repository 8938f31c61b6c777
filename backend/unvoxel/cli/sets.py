"""`unvoxel upscale --atlas`: several inputs as one job."""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from unvoxel.cli.batch import Job, Made, is_folder, output_paths
from unvoxel.core.errors import UnvoxelError

_FORMATS = ("glb", "obj")  # Those that hold a texture.
_COPIES = "Each file holds a copy of the atlas. For one copy, name a file in place of the folder: -o pack.glb"


def set_job(inputs: list[Path], out: str, kind: str | None, options: dict[str, Any]) -> Job:
    """It writes a file for each input to a folder, or else all to one file."""
    targets = output_paths(inputs if is_folder(out) else inputs[:1], out, kind, _FORMATS)
    name, count = Counter(target.name.casefold() for target in targets).most_common(1)[0]
    if count > 1:
        raise UnvoxelError(f"{count} results would be named {name}. Rename their inputs.")

    def make() -> Iterator[Made]:
        from unvoxel import api
        from unvoxel.core.joining import face_count

        results = api.upscale_set(inputs, **options)
        counts = [face_count(result.parts) for result in results]
        notes = [
            [f"{path.name}: {note}" for note in each.notes]
            for path, each in zip(inputs, results, strict=True)
        ]
        if len(targets) == 1:
            summary = f"{len(results)} models with {sum(counts):,} triangles"
            yield Made(partial(api.save_set, results), summary, [note for each in notes for note in each])
            return
        notes[-1].append(_COPIES)
        for result, count, own in zip(results, counts, notes, strict=True):
            yield Made(result.save, f"{count:,} triangles", own)

    return Job(inputs, targets, make, textured=True)
