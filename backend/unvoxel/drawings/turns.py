"""The eight ways to turn and mirror an upright shape, done to its views."""

import torch
from torch import Tensor

TURNS = 8  # Bit 0 mirrors x, bit 1 mirrors y, and bit 2 then swaps the two.


def turned(views: Tensor, turn: int) -> Tensor:
    """`views` are (3, sides, ..., S, S). Where there are two sides, they change places in a mirror."""
    side, front, top = views
    if turn & 1:
        side, front, top = side.flip(0), front.flip(-2), top.flip(-2)
    if turn & 2:
        side, front, top = side.flip(-2), front.flip(0), top.flip(-1)
    return torch.stack([front, side, top.mT] if turn & 4 else [side, front, top])


def turned_back(views: Tensor, turn: int) -> Tensor:
    return turned(turned(views, turn & 4), turn & 3)
