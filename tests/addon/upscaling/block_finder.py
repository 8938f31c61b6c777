"""Runs in the backend's Python. For each line, of a source's description and file, prints its blocks."""

import json
import sys

import numpy as np

from unvoxel import load
from unvoxel.worker.upscale_tasks import source_mesh

for description, path in map(json.loads, sys.stdin):
    with np.load(path) as arrays:
        blocks = load(source_mesh(description, dict(arrays)))
    glows = {label: material.emission for label, material in blocks.palette.materials.items()}
    looks = [[*blocks.palette.colours[at].tolist(), glows.get(at, 0)] for at in blocks.labels[blocks.filled]]
    print(json.dumps([np.argwhere(blocks.filled).tolist(), looks, blocks.notes]), flush=True)
