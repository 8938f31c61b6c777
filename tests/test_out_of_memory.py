"""Every network leaves a full GPU for the CPU, and a full computer gives a clear message."""

import errno
from pathlib import Path

import numpy as np
import pytest
import torch

import unvoxel
from unvoxel.cli import main
from unvoxel.core.errors import OUT_OF_MEMORY, UnvoxelError, is_out_of_memory
from unvoxel.models.store import find_model, load_model

EXAMPLES = Path(__file__).parents[1] / "examples"
CUBLAS = "CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling `cublasCreate(handle)`"
WINDOWS = "[enforce fail at alloc_cpu.cpp:121] data. DefaultCPUAllocator: not enough memory: you tried to"
JOBS = {
    "upscale": lambda **options: unvoxel.upscale(np.ones((3, 2, 2), bool), **options),
    "photo": lambda **options: unvoxel.from_photo(EXAMPLES / "toys.jpg", faces=300, **options)[0],
    "drawings": lambda **options: unvoxel.from_views(EXAMPLES / "penguin-front.png", faces=300, **options),
}


def fail_with(message):
    def fail(*_, **__):
        raise RuntimeError(message)

    return fail


def add_gpu(monkeypatch, message):
    """One that raises `message` as soon as a network moves to it."""
    move = torch.nn.Module.to

    def to(network, *where, **more):
        return (fail_with(message) if torch.device("cuda") in where else move)(network, *where, **more)

    monkeypatch.setattr(torch.nn.Module, "to", to)
    monkeypatch.setattr(torch.cuda, "is_available", lambda: True)
    monkeypatch.setattr(torch.cuda, "is_bf16_supported", lambda **_: False)


@pytest.mark.parametrize(
    "error",
    [
        MemoryError(),
        OSError(errno.ENOMEM, "Cannot allocate memory"),
        torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 20.00 MiB."),
        RuntimeError(CUBLAS),
        RuntimeError("cuDNN error: CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED"),
        RuntimeError("MPS backend out of memory (MPS allocated: 8.9 GB)"),
        RuntimeError("Invalid buffer size: 12.00 GiB"),
        RuntimeError(WINDOWS),
    ],
)
def test_each_allocators_words_are_known(error):
    assert is_out_of_memory(error)


def test_this_systems_own_words_are_known():
    with pytest.raises(RuntimeError) as caught:
        torch.empty(2**60, dtype=torch.uint8)
    assert is_out_of_memory(caught.value)


def test_a_file_name_is_no_lack_of_memory():
    assert not is_out_of_memory(FileNotFoundError(errno.ENOENT, "No such file", "out of memory.vox"))
    assert not is_out_of_memory(UnvoxelError("out of memory.vox is empty."))


@pytest.mark.parametrize("name", ["upscale", pytest.param("photo", marks=pytest.mark.pretrained), "drawings"])
def test_a_full_gpu_hands_over_to_the_cpu(monkeypatch, name):
    add_gpu(monkeypatch, CUBLAS)
    job, stages = JOBS[name], []
    found = job(progress=lambda stage, _: stages.append(stage))
    assert any("using the CPU" in stage for stage in stages)
    assert np.array_equal(found.mesh.vertices, job(device="cpu").mesh.vertices)


def test_other_faults_of_a_gpu_are_not_hidden(monkeypatch):
    add_gpu(monkeypatch, "CUDA error: an illegal memory access was encountered")
    with pytest.raises(RuntimeError, match="illegal"):
        JOBS["upscale"]()


@pytest.mark.parametrize(
    "given", [["upscale", "cube.npy"], ["views", "--top", EXAMPLES / "penguin-front.png"]]
)
def test_commands_explain_a_full_computer(monkeypatch, tmp_path, capsys, given):
    monkeypatch.chdir(tmp_path)
    np.save("cube.npy", np.ones((2, 2, 2), bool))
    monkeypatch.setattr(torch.nn.Module, "__call__", fail_with(WINDOWS))
    assert main([*map(str, given), "-o", "out.glb"]) == 1
    said = capsys.readouterr().err
    assert OUT_OF_MEMORY in said and "Traceback" not in said


def test_a_model_that_does_not_fit_is_not_called_damaged(monkeypatch):
    monkeypatch.setattr(torch.nn.Module, "load_state_dict", fail_with(WINDOWS))
    with pytest.raises(RuntimeError, match="not enough memory"):
        load_model(find_model("general"))
