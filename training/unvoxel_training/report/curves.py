"""A stage's losses as a chart."""

import math
from html import escape

_WIDTH, _HEIGHT, _LEFT, _RIM = 300, 170, 50, 22


def chart(name: str, curve: list[tuple[float, float | None, float]]) -> str:
    """An SVG of the training and validation losses, with a dot on the checkpoint that was kept."""
    lines = {
        kind: [(point[0], loss) for point in curve if (loss := point[column]) and math.isfinite(loss)]
        for kind, column in (("training", 1), ("validation", 2))
    }
    losses = [loss for line in lines.values() for _, loss in line] or [0]
    low, high = min(losses), max(losses)

    def place(done: float, loss: float) -> tuple[float, float]:
        down = (high - loss) / (high - low or 1)
        return round(_LEFT + done * (_WIDTH - _LEFT - 8), 1), round(_RIM + down * (_HEIGHT - 2 * _RIM), 1)

    parts = [f'<text x="{_LEFT}" y="12" class="title">{escape(name)}</text>']
    for loss in (low, high):
        y = place(0, loss)[1]
        parts.append(f'<path d="M{_LEFT} {y}H{_WIDTH - 8}"/><text x="0" y="{y + 4}">{loss:.4g}</text>')
    for kind, line in lines.items():
        points = " ".join("{},{}".format(*place(*point)) for point in line)
        parts.append(f'<polyline class="{kind}" points="{points}"/>')
    if lines["validation"]:
        x, y = place(*min(lines["validation"], key=lambda point: point[1]))
        parts.append(f'<circle cx="{x}" cy="{y}" r="4"/>')
    return f'<svg viewBox="0 0 {_WIDTH} {_HEIGHT}" width="{_WIDTH}" role="img">{"".join(parts)}</svg>'
