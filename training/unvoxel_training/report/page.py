"""One self-contained page: the verdict, scores, pictures, curves and skipped files."""

import base64
import io
from collections.abc import Callable, Iterable, Sequence
from html import escape
from itertools import starmap
from pathlib import Path
from string import Template
from typing import Any

import numpy as np
from PIL import Image

from unvoxel.core.seal import BLANK_SEAL, sealed
from unvoxel.models.pretrained import PretrainedModels
from unvoxel.models.store import ready_model, report_path, shipped_model
from unvoxel_training.data.sources import Source
from unvoxel_training.kinds import method_for
from unvoxel_training.learning.stages import Curves
from unvoxel_training.report.curves import chart
from unvoxel_training.report.pictures import SIDE, marked_difference, picture
from unvoxel_training.runs import Run
from unvoxel_training.scoring import Comparison, Scorer

_SCORES = {
    "iou": "Match, %",
    "shading_error": "Shading error from hand-built blocks, degrees",
    "tilt_error": "Error in the camera's tilt, degrees",
}


def write_report(
    run: Run, scorer: Scorer, comparison: Comparison, curves: Curves, skipped: dict[Path, str]
) -> Path:
    def named(mesh: Path) -> str:
        return str(mesh.relative_to(run.folder) if mesh.is_relative_to(run.folder) else mesh)

    new, general, model = comparison.new, comparison.general, scorer.working_model()
    ranked = sorted(new, key=lambda mesh: -new[mesh]["iou"])
    cases = {ranked[len(ranked) // 2]: "Typical", ranked[-1]: "Worst", ranked[0]: "Best"}
    sources = {mesh.path: mesh for mesh in scorer.meshes}
    baseline, baseline_label = method_for(run.kind).baseline
    each_mesh = [
        [named(mesh), new[mesh].get(baseline), general.get(mesh, {}).get("iou"), new[mesh]["iou"]]
        for mesh in ranked
    ]
    left_out = _table(["File", "Reason"], ([named(mesh), why] for mesh, why in sorted(skipped.items())))
    page = Template(Path(__file__).with_suffix(".html").read_text("utf-8")).substitute(
        seal=BLANK_SEAL,
        name=escape(run.name),
        about=escape(_about(run, scorer.meshes)),
        better="better" * comparison.better,
        verdict=escape(comparison.verdict()),
        scores=_scores(run, comparison),
        difference=_difference(model, scorer, comparison, named) if general else "",
        cases="\n".join(
            _case(f"{cases[mesh]}: {named(mesh)}", model, scorer.pretrained, sources[mesh], mesh in general)
            for mesh in ranked
            if mesh in cases
        ),
        charts="\n".join(chart(name, curve) for name, curve in curves.items()),
        meshes=_table(["Match, %", baseline_label, "General model", run.name], each_mesh),
        skipped=f"<h2>Skipped files</h2>\n{left_out}" if skipped else "",
    )
    with sealed(path := report_path(run.name)) as file:
        file.write(page.encode(errors="backslashreplace"))
    return path


def _about(run: Run, meshes: list[Source]) -> str:
    recipe = run.recipe
    start = "trained from scratch" if recipe["scratch"] else "fine-tuned from the general model"
    length = f"{recipe['steps']:,} steps" if recipe["steps"] else f"{recipe['minutes']:g} minutes"
    unusual = {
        f" {m.path.suffix.lower()} files were read with {m.up.upper()} up." for m in meshes if m.path and m.up
    }
    about = f"Kind: {run.kind}. Architecture: {recipe['architecture']}, {start} for {length}."
    return about + "".join(sorted(unusual))


def _scores(run: Run, comparison: Comparison) -> str:
    new, general = comparison.means()
    baseline, label = method_for(run.kind).baseline
    rows = []
    for name in (name for name in _SCORES if name in new):
        gains = comparison.gains(name)
        change = (
            f"{gains.mean():+.1f} (from {gains.min():+.1f} to {gains.max():+.1f})" if len(gains) else None
        )
        plain = new.get(baseline.replace("iou", name, 1))
        rows.append([_SCORES[name], plain, general.get(name), new[name], change])
    return _table(["", label, "General model", run.name, "Change"], rows)


def _case(title: str, model: Any, pretrained: PretrainedModels, source: Source, compared: bool) -> str:
    return _row(title, _pictures(model, pretrained, source, compared))


def _difference(model: Any, scorer: Scorer, comparison: Comparison, named: Callable[[Path], str]) -> str:
    """The mesh whose two scores are furthest apart, and close-ups of where its two results differ most."""
    new, general = comparison.new, comparison.general
    path = max(
        sorted(new.keys() & general.keys()), key=lambda mesh: abs(new[mesh]["iou"] - general[mesh]["iou"])
    )
    source = next(mesh for mesh in scorer.meshes if mesh.path == path)
    _, *results = _pictures(model, scorer.pretrained, source, True).items()
    marked, box = marked_difference(results[0][1], results[1][1])
    close_ups = {
        caption: np.array(Image.fromarray(shown).resize((SIDE, SIDE), box=box)) for caption, shown in results
    }
    return _row(f"Where they differ most: {named(path)}", {"Differences in red": marked, **close_ups})


def _pictures(
    model: Any, pretrained: PretrainedModels, source: Source, compared: bool
) -> dict[str, np.ndarray]:
    """By caption: the input, the general model's result if it is `compared`, the new one's, and the truth."""
    models = {"General": ready_model(shipped_model(model.kind), pretrained.device)} if compared else {}
    trials = {
        name: method_for(model.kind).trial(each, pretrained, source, False)
        for name, each in (models | {"New": model}).items()
    }
    results = {f"{name} model, {trial.scores['iou']:.1f}%": trial.result for name, trial in trials.items()}
    shown = {"Input": trials["New"].given, **results, "Truth": trials["New"].truth}
    return {caption: picture(each) for caption, each in shown.items()}


def _row(title: str, pictures: dict[str, np.ndarray]) -> str:
    figures = "".join(starmap(_figure, pictures.items()))
    return f'<h3>{escape(title)}</h3>\n<div class="case">{figures}</div>'


def _figure(caption: str, pixels: np.ndarray) -> str:
    png = io.BytesIO()
    Image.fromarray(pixels).save(png, "PNG")
    data = base64.b64encode(png.getvalue()).decode()
    return (
        f'<figure><img alt="" src="data:image/png;base64,{data}"><figcaption>{caption}</figcaption></figure>'
    )


def _table(heads: Sequence[str], rows: Iterable[Sequence[str | float | None]]) -> str:
    def line(tag: str, cells: Sequence[str | float | None]) -> str:
        texts = (cell if isinstance(cell, str) else "" if cell is None else f"{cell:.1f}" for cell in cells)
        return f"<tr>{''.join(f'<{tag}>{escape(text)}</{tag}>' for text in texts)}</tr>"

    return "\n".join(["<table>", line("th", heads), *(line("td", row) for row in rows), "</table>"])
