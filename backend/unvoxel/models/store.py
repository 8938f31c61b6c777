"""Model files: one .safetensors each, with a card in its metadata. Nothing is unpickled."""

import json
import os
import re
import zlib
from collections.abc import Callable
from copy import deepcopy
from functools import lru_cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import platformdirs
from safetensors import SafetensorError, safe_open

from unvoxel.core.errors import UnvoxelError, is_out_of_memory
from unvoxel.core.files import replacing
from unvoxel.core.progress import Progress
from unvoxel.core.seal import is_replaceable

# Listing models and reading cards must not wait for torch.
if TYPE_CHECKING:
    import torch

Done = TypeVar("Done")
FORMAT_VERSION = 1
SUFFIX = ".safetensors"
SHIPPED = Path(__file__).parent.parent / "weights"
FIRST_UPSCALER = SHIPPED / "earlier" / f"general{SUFFIX}"  # The first release's, for its unfinished runs.
# By kind; the first of each is the default.
ARCHITECTURES = {
    "upscaler": {
        "sparse": "unvoxel.upscaling.sparse:SparseUpscaler",
        "compact": "unvoxel.upscaling.compact:CompactUpscaler",
        "paper": "unvoxel.upscaling.paper:PaperUpscaler",
    },
    "photo": {
        "aligned": "unvoxel.photo.aligned:AlignedModel",
        "paper": "unvoxel.photo.paper:PaperPhotoModel",
    },
    "views": {
        "aligned": "unvoxel.drawings.aligned:AlignedViews",
        "paper": "unvoxel.multiview.paper:PaperViews",
    },
}
_SHIPPED_NAMES = {"upscaler": "general", "photo": "photo", "views": "views"}


def data_folder() -> Path:
    """Where Unvoxel keeps what belongs to the user."""
    return Path(os.environ.get("UNVOXEL_HOME") or platformdirs.user_data_dir("unvoxel", appauthor=False))


def shipped_model(kind: str) -> Path:
    return SHIPPED / f"{_SHIPPED_NAMES[kind]}{SUFFIX}"


def check_name(name: str) -> None:
    """Refuse a name that could not be a file's on every system."""
    reserved = re.fullmatch(r"(con|prn|aux|nul|com\d|lpt\d)(\..*)?", name, re.IGNORECASE)
    if reserved or not re.fullmatch(r'(?![. ])[^\x00-\x1f<>:"/\\|?*]{1,60}', name):
        raise UnvoxelError(
            f'{name!r} cannot name a model. Use 1 to 60 characters, none of <>:"/\\|?*, no dot or space in '
            "front, and not a name that Windows keeps for a device."
        )


def report_path(name: str) -> Path:
    """Where the report on a model's training is, if it was trained on this computer."""
    check_name(name)
    return data_folder() / "models" / f"{name}.html"


def new_model_path(name: str) -> Path:
    """Where a new model of this name belongs. Refuses a name that is taken or cannot be a file's."""
    if name.casefold() in map(str.casefold, list_models()):
        raise UnvoxelError(f"There is a model called {name} already. Choose another name.")
    if not is_replaceable(report := report_path(name)):
        raise UnvoxelError(f"{report} is in the way of the model's report. Move it, or choose another name.")
    return report.with_suffix(SUFFIX)


def _named_models() -> dict[str, Path]:
    models: dict[str, Path] = {}
    for folder in (SHIPPED, data_folder() / "models"):
        for path in sorted(folder.glob(f"*{SUFFIX}")):
            models.setdefault(path.stem, path)
    return models


def list_models(kind: str | None = None) -> list[str]:
    """The names of the shipped models, then the user's; only those of one `kind` if it is given."""
    return [name for name, path in _named_models().items() if kind is None or _kind_of(path) == kind]


def find_model(name_or_path: str | Path, kind: str | None = "upscaler") -> Path:
    """The file of a model of this `kind`; None takes any."""
    path = _named_models().get(str(name_or_path), Path(name_or_path))
    if not path.is_file():
        fault = f"There is no model {name_or_path}"
    elif kind and (found := _kind_of(path)) not in (kind, None):
        fault = f"The model {name_or_path} is of the kind {found}, and this needs the kind {kind}"
    else:
        return path
    raise UnvoxelError(f"{fault}. Choose {', '.join(list_models(kind))} or a {SUFFIX} file.")


def _kind_of(path: Path) -> str | None:
    """None if the file cannot be read, which loading it will explain."""
    try:
        return read_card(path)["kind"]
    except UnvoxelError:
        return None


def read_card(path: Path) -> dict[str, Any]:
    """A model's format version, kind, architecture, configuration, credits and scores."""
    try:
        with safe_open(path, "numpy") as file:
            card = json.loads(file.metadata()["unvoxel"])
        newer = card["format_version"] > FORMAT_VERSION
        if not newer and card["kind"] not in ARCHITECTURES:
            raise KeyError("kind")
    except (OSError, SafetensorError, ValueError, KeyError, TypeError) as error:
        raise UnvoxelError(f"{path} is damaged or not an Unvoxel model. Choose another model.") from error
    if newer:
        raise UnvoxelError(f"{path} was made by a newer Unvoxel. Update Unvoxel to use it.")
    return card


def new_model(architecture: str, config: dict[str, Any], kind: str = "upscaler") -> Any:
    """Untrained networks of one kind."""
    module, name = ARCHITECTURES[kind][architecture].split(":")
    return getattr(import_module(module), name)(**config)


def load_model(path: Path) -> Any:
    """The networks of a file, on the CPU in float32."""
    import torch
    from safetensors.torch import load_file

    card = read_card(path)
    try:
        tensors = load_file(path)
        if card["checksum"] != _checksum(tensors):
            raise UnvoxelError(
                f"{path} is damaged: its weights have changed since they were saved. Copy it again."
            )
        with torch.device("meta"):  # So that a false configuration cannot claim memory.
            model = new_model(card["architecture"], card["config"], card["kind"])
        model.load_state_dict(tensors, assign=True)
    except (SafetensorError, RuntimeError, KeyError, TypeError, ValueError) as error:
        if is_out_of_memory(error):
            raise
        raise UnvoxelError(f"The weights in {path} do not match its card. Choose another model.") from error
    return model.float().eval()


def run_model(work: Callable[[Any], Done], model: Any, device: str, progress: Progress) -> Done:
    """`work` with a model's networks: on a GPU while that has the memory, and otherwise on the CPU.

    `model` is a file, for the `device` of that name, or networks that are on their device already.
    """
    from unvoxel.models.device import choose_device, with_cpu_fallback

    if isinstance(model, Path):
        return with_cpu_fallback(lambda on: work(ready_model(model, on)), choose_device(device), progress)
    own = next(model.parameters()).device
    return with_cpu_fallback(
        lambda on: work(model if on == own else in_working_precision(deepcopy(model), on)), own, progress
    )


def ready_model(path: Path, device: "torch.device") -> Any:
    """A model in the device's fastest precision, kept for the next job until its file changes."""
    return _ready_model(path.resolve(), path.stat().st_mtime_ns, device)


@lru_cache(maxsize=4)
def _ready_model(path: Path, _changed: int, device: "torch.device") -> Any:
    return in_working_precision(load_model(path), device)


def in_working_precision(model: Any, device: "torch.device") -> Any:
    from unvoxel.models.device import upscaler_dtype

    # The other kinds run once for each object, and their depths need the precision.
    return model.to(device, upscaler_dtype(device) if model.kind == "upscaler" else None)


def save_model(model: Any, path: Path, **about: Any) -> None:
    """Write the weights in half precision, with `about` (credits, scores) in the card."""
    from safetensors.torch import save

    card = {
        "format_version": FORMAT_VERSION,
        "kind": model.kind,
        "architecture": model.architecture,
        "config": model.config,
        **about,
    }
    tensors = {
        name: (tensor.half() if tensor.is_floating_point() else tensor).cpu().contiguous()
        for name, tensor in model.state_dict().items()
    }
    with replacing(path) as file:
        file.write(save(tensors, {"unvoxel": json.dumps(card | {"checksum": _checksum(tensors)})}))


def _checksum(tensors: dict[str, "torch.Tensor"]) -> int:
    """A file that was cut short shows it, but one whose download left a gap does not."""
    checksum = 0
    for name in sorted(tensors):
        checksum = zlib.crc32(tensors[name].numpy().ravel().data, checksum)
    return checksum
