"""Our Muon against torch's."""

from copy import deepcopy

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from unvoxel_training.learning.optimisers import muon_and_adam


def step(layer, optimiser, seed):
    layer.weight.grad = torch.randn(layer.weight.shape, generator=torch.Generator().manual_seed(seed))
    optimiser.step()


@pytest.mark.parametrize("shape", [(12, 40), (40, 12), (16, 16)])
def test_it_goes_on_from_the_state_of_torchs_muon_as_that_would(shape):
    theirs = torch.nn.Linear(*shape)
    reference = torch.optim.Muon([theirs.weight], 0.01, 0.1, adjust_lr_fn="match_rms_adamw")
    step(theirs, reference, 0)
    ours, start = deepcopy(theirs), theirs.weight.detach().clone()
    muon, _ = muon_and_adam(ours, 0.01, 0.01, decay=0.1)
    muon.load_state_dict(muon.state_dict() | {"state": deepcopy(reference.state_dict()["state"])})
    for seed in (1, 2, 3):
        step(theirs, reference, seed)
        step(ours, muon, seed)
    assert (ours.weight - theirs.weight).norm() < 0.05 * (theirs.weight - start).norm()


def test_a_processor_without_bfloat16_works_in_float32_on_kernels_too(monkeypatch):
    class Recorder(TorchDispatchMode):
        def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
            result = operation(*args, **kwargs or {})
            dtypes.add(getattr(result, "dtype", torch.float32))
            return result

    monkeypatch.setattr(torch.backends.cpu, "get_cpu_capability", lambda: "AVX2")
    dtypes, layer = set(), torch.nn.Conv2d(4, 6, 3)
    start, (muon, _) = layer.weight.detach().clone(), muon_and_adam(layer, 1, 1)
    with Recorder():
        step(layer, muon, 0)
    assert dtypes == {torch.float32}
    strengths = torch.linalg.svdvals((layer.weight - start).flatten(1)) / (0.2 * 36**0.5)
    assert strengths.min() > 0.6 and strengths.max() < 1.25
