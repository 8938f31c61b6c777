"""A model's scores on many meshes."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from unvoxel.core.errors import UnvoxelError
from unvoxel.models.pretrained import PretrainedModels
from unvoxel_training.data.sources import Source
from unvoxel_training.evaluation.trial import Scores
from unvoxel_training.kinds import method_for
from unvoxel_training.watch import Watch


def score_meshes(
    model: Any,
    library: PretrainedModels,
    sources: Sequence[Source],
    watch: Watch,
    further: bool = True,
    thorough: bool = False,
) -> dict[Path, Scores]:
    """The scores of each mesh that can be used. `watch` hears of the others."""
    rows, fault = {}, ""
    for done, source in enumerate(sources, 1):
        assert source.path
        try:
            trial = method_for(model.kind).trial(model, library, source, thorough)
            rows[source.path] = trial.scores | (trial.further() if further else {})
        except UnvoxelError as error:
            fault = watch.skip(source.path, error)
        watch.advance(done / len(sources))
    if not rows:
        raise UnvoxelError(f"None of the meshes could be scored. The last one's fault: {fault}")
    return rows
