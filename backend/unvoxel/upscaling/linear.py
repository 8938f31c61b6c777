"""A linear layer for tables whose length differs from one model to the next."""

import torch
from torch import Tensor, nn
from torch.nn.functional import linear, pad

_LEAST_STEP = 64


class Linear(nn.Linear):
    """From (n, in) to (n, out).

    For bfloat16 on a CPU, torch compiles code for each new length, which takes longer than running it.
    So tables are padded to one of a few lengths.
    """

    def forward(self, rows: Tensor) -> Tensor:
        count, compiles = len(rows), self.weight.dtype == torch.bfloat16 or torch.is_autocast_enabled("cpu")
        spare = -count % max(_LEAST_STEP, 2 ** count.bit_length() // 8)
        if spare and compiles and rows.is_cpu:
            return linear(pad(rows, (0, 0, 0, spare)), self.weight, self.bias)[:count]
        return linear(rows, self.weight, self.bias)
