"""A device that computes on the CPU but is as strict as a GPU, and keeps count of what is asked of it."""

from functools import cache
from importlib.resources import files

import torch
import yaml
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves, tree_map_only

GPU = torch.device("meta")
aten = torch.ops.aten


class OnGpu(torch.Tensor):
    """Says that it is on GPU, and holds its values where NumPy cannot reach them."""

    __torch_function__ = torch._C._disabled_torch_function_impl

    def __new__(cls, held):
        with torch.inference_mode(held.is_inference()):
            self = cls._make_wrapper_subclass(
                cls, held.shape, held.stride(), held.storage_offset(), dtype=held.dtype, device=GPU
            )
        self.held = held
        return self

    @classmethod
    def __torch_dispatch__(cls, *_):
        raise AssertionError("used outside StandInGpu")


class StandInGpu(TorchDispatchMode):
    def __init__(self):
        super().__init__()
        self.operations = []  # Those that ran on GPU
        self.downloads = []  # The size in bytes of each read, for which the host would wait

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        kwargs = kwargs or {}
        with self:
            if (result := operation.decompose(*args, **kwargs)) is not NotImplemented:
                return result
        tensors = [leaf for leaf in tree_leaves((args, kwargs)) if isinstance(leaf, torch.Tensor)]
        from_gpu = any(isinstance(tensor, OnGpu) for tensor in tensors)
        to_gpu = kwargs["device"] == GPU if kwargs.get("device") else from_gpu
        if not (from_gpu or to_gpu):
            return operation(*args, **kwargs)
        if operation is not aten._to_copy.default:
            strays = [tensor for tensor in tensors if not isinstance(tensor, OnGpu) and tensor.ndim]
            assert not strays, f"{operation} mixes devices"
        self.operations.append(operation)
        if not to_gpu or operation is aten._local_scalar_dense.default:
            self.downloads.append(args[0].held.nbytes)
        held, named = tree_map_only(OnGpu, lambda tensor: tensor.held, (args, kwargs))
        result = operation(*held, **named | ({"device": "cpu"} if "device" in named else {}))
        if not to_gpu:
            return result
        dtypes = {leaf.dtype for leaf in tree_leaves(result) if isinstance(leaf, torch.Tensor)}
        assert dtypes.isdisjoint({torch.float64, torch.uint16, torch.uint32}), f"{operation} gives {dtypes}"
        return args[0] if held and result is held[0] else tree_map_only(torch.Tensor, OnGpu, result)


def has_kernel(operation, backend):
    """Whether torch's own table of operations lists one for "CUDA" or "MPS"."""
    entry = _table()[operation.name().removeprefix("aten::")]
    if "structured_delegate" in entry:
        entry = _table()[entry["structured_delegate"]]
    keys = {key.strip() for keys in entry.get("dispatch", {}) for key in keys.split(",")}
    keys |= {"CUDA"} if "ufunc_inner_loop" in entry else set()
    return backend in keys or any(key.startswith("CompositeExplicit") for key in keys)


@cache
def _table():
    text = (files("torchgen") / "packaged/ATen/native/native_functions.yaml").read_text(encoding="utf-8")
    return {entry["func"].split("(")[0]: entry for entry in yaml.load(text, yaml.CSafeLoader)}
