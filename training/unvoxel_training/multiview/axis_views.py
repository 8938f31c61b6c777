"""The true six views of a mesh, and which of them a network is shown."""

import numpy as np
import torch
from torch import Tensor

from unvoxel.core.depth_buffer import depth_range
from unvoxel.multiview.model import FILL
from unvoxel_training.data.generated import Mesh

_FINE = 256  # Pixels, at least, of the pictures that are averaged down.
# The views drawn (side, front, top), and how often.
_SHEETS = torch.tensor([[1, 1, 0], [1, 1, 1], [1, 0, 1], [0, 1, 1], [1, 0, 0], [0, 1, 0], [0, 0, 1]])
_CHANCES = torch.tensor([0.56, 0.16, 0.05, 0.05, 0.08, 0.08, 0.02])


def true_views(mesh: Mesh, size: int) -> tuple[np.ndarray, np.ndarray]:
    """(3, S, S) coverage, and (3, 2, S, S) the mean reach of what is covered, in halves of the cube."""
    vertices, faces = mesh
    factor = -(-_FINE // size)
    fine, low, high = size * factor, vertices.min(0), vertices.max(0)
    points = (vertices - (low + high) / 2) * (0.9995 * FILL * fine / (high - low).max()) + fine / 2
    ranges = [depth_range(points[:, order], faces, fine, True) for order in ([1, 2, 0], [0, 2, 1], [0, 1, 2])]
    depths = torch.from_numpy(np.stack(ranges))  # (3, 2, fine, fine)
    # Half a fine pixel more on both sides, so that a sheet has the thickness of the voxels that it touches.
    reaches = ((depths - fine / 2) * torch.tensor([-1, 1])[:, None, None] + 0.5) / (fine / 2)
    coverage = torch.nn.functional.avg_pool2d((depths[:, :1] < np.inf).float(), factor)
    reaches = torch.nn.functional.avg_pool2d(reaches.nan_to_num(neginf=0), factor) / coverage.clamp(1e-6)
    return coverage[:, 0].numpy(), reaches.numpy()


def random_sheets(coverage: Tensor) -> Tensor:
    """(N, 3) bool, the views that are drawn of (N, 3, S, S). A lone view shows the longest side."""
    shown = (coverage > 0).cpu()
    spans = torch.stack([_span(shown.any(2)), _span(shown.any(3))]).amax(0)  # (N, 3)
    longest = (spans >= spans.amax(1, keepdim=True) - 1).long()
    choices = torch.multinomial(_CHANCES * (longest @ _SHEETS.T > 0), 1)[:, 0]
    return _SHEETS[choices].bool().to(coverage.device)


def _span(shown: Tensor) -> Tensor:
    """The length of what is shown along the last index, given that it is centred."""
    return shown.shape[-1] - 2 * shown.int().argmax(-1)
