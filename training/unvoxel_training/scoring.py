"""Scoring a model on many meshes, and beside the shipped one while it learns and at the end."""

import time
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from unvoxel.core.errors import UnvoxelError
from unvoxel.models.pretrained import PretrainedModels
from unvoxel.models.store import in_working_precision, ready_model, shipped_model
from unvoxel_training.data.sources import Source, spread
from unvoxel_training.evaluation.trial import Scores, mean_scores
from unvoxel_training.kinds import method_for
from unvoxel_training.status import Tracker

_FOLLOWED = 10  # Meshes that are scored while the model learns.
_COMPARED = 40  # Meshes that are scored at the end.
_REST = 20  # Learning goes on this many times as long as a scoring took before the next one.
# By score: what it measures, and the least gain that shows in a result. Errors gain by falling.
_VISIBLE = {"iou": ("shape", 1.0), "shading_error": ("shading", -0.5)}


def score_meshes(
    model: Any,
    pretrained: PretrainedModels,
    meshes: list[Source],
    tracker: Tracker,
    further: bool = True,
    thorough: bool = False,
) -> dict[Path, Scores]:
    """The scores of each mesh that can be used. `tracker` hears of the others."""
    rows, fault = {}, ""
    for done, mesh in enumerate(meshes, 1):
        assert mesh.path
        try:
            trial = method_for(model.kind).trial(model, pretrained, mesh, thorough)
            rows[mesh.path] = trial.scores | (trial.further() if further else {})
        except UnvoxelError as error:
            fault = tracker.skip(mesh.path, error)
        tracker.advance(done / len(meshes))
    if not rows:
        raise UnvoxelError(f"None of the meshes could be scored. The last one's fault: {fault}")
    return rows


@dataclass(frozen=True)
class Comparison:
    """Each validation mesh's scores, by the new model and by the shipped one."""

    new: dict[Path, Scores]
    general: dict[Path, Scores]  # Empty if no shipped model can do the same task here.

    def means(self) -> tuple[Scores, Scores]:
        return mean_scores(self.new.values()), mean_scores(self.general.values())

    def gains(self, name: str) -> np.ndarray:
        """(N,) the new score minus the general one, on the meshes that have both."""
        pairs = [(row, self.general.get(path, {})) for path, row in self.new.items()]
        return np.array([new[name] - old[name] for new, old in pairs if name in new and name in old])

    @property
    def better(self) -> bool:
        return bool(self._visibly(1)) and not self._visibly(-1)

    def verdict(self) -> str:
        (new, general), gains = self.means(), self.gains("iou")
        if not self.general:
            return f"No shipped model could be compared. It matches unseen shapes by {new['iou']:.1f}%."
        ahead, behind = self._visibly(1), self._visibly(-1)
        if ahead and behind:
            text = f"The new model is better than the general one in {ahead}, but worse in {behind}."
        elif ahead:
            text = f"The new model beats the general one in {ahead}."
        elif behind:
            text = f"The new model does not beat the general one: it is worse in {behind}."
        else:
            text = "There is no visible difference between the new model and the general one."
        text += (
            f" On shapes that it did not learn from, it matches the truth by {new['iou']:.1f}% against "
            f"{general['iou']:.1f}%, and is ahead on {np.count_nonzero(gains > 0)} of {len(gains)}."
        )
        if "shading_error" in new.keys() & general.keys():
            errors = new["shading_error"], general["shading_error"]
            text += " From hand-built blocks, its shading is off by {:.1f}° against {:.1f}°.".format(*errors)
        return text if ahead else f"{text} Keep to the general model, or add examples or minutes."

    def _visibly(self, sign: int) -> str:
        """In words, what the new model visibly gains in, or with a `sign` of -1 loses in."""
        gains = {word: self.gains(name) / least for name, (word, least) in _VISIBLE.items()}
        return " and ".join(word for word, each in gains.items() if len(each) and sign * each.mean() >= 1)


class Scorer:
    def __init__(
        self, model: Any, pretrained: PretrainedModels, meshes: list[Source], tracker: Tracker
    ) -> None:
        self._model, self.pretrained, self._watch = model, pretrained, tracker
        self.meshes = spread(meshes, _COMPARED)
        self._followed = spread(self.meshes, _FOLLOWED)
        self._general: dict[Path, Scores] = {}
        self._due = 0.0

    def working_model(self) -> Any:
        """A copy of the model as it will be once it is saved and loaded."""
        return in_working_precision(deepcopy(self._model).half().float().eval(), self.pretrained.device)

    def score_general(self) -> None:
        general = ready_model(shipped_model(self._model.kind), self.pretrained.device)
        if not method_for(general.kind).comparable(self._model, general, self.pretrained):
            return
        self._general = score_meshes(general, self.pretrained, self.meshes, self._watch)
        self._followed = [mesh for mesh in self._followed if mesh.path in self._general]
        rows = (self._general[mesh.path] for mesh in self._followed if mesh.path)
        self._watch.tell(general_score=mean_scores(rows).get("iou"))

    def follow(self) -> None:
        """Score a few meshes, unless that was done a short while ago."""
        started = time.perf_counter()
        if started < self._due or not self._followed:
            return
        rows = score_meshes(self.working_model(), self.pretrained, self._followed, self._watch.aside(), False)
        self._due = started + (1 + _REST) * (time.perf_counter() - started)
        self._watch.tell(score=mean_scores(rows.values())["iou"])

    def compare(self) -> Comparison:
        new = score_meshes(self.working_model(), self.pretrained, self.meshes, self._watch)
        scores = [mean_scores(rows.values()).get("iou") for rows in (new, self._general)]
        self._watch.tell(score=scores[0], general_score=scores[1])
        return Comparison(new, self._general)
