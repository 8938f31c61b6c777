"""The user's own models: adding, copying out and removing them. None is ever replaced."""

import os
import shutil
from pathlib import Path

from unvoxel.core.errors import UnvoxelError
from unvoxel.core.files import about, check_input, replacing
from unvoxel.core.seal import is_replaceable
from unvoxel.models.store import (
    SHIPPED,
    SUFFIX,
    data_folder,
    find_model,
    list_models,
    load_model,
    new_model_path,
    report_path,
)


def add_model(source: Path, name: str) -> Path:
    """Copy a model file into the user's models, under a name that is not in use."""
    target = new_model_path(name)
    _copy(source, target)
    return target


def import_model(path: str | Path, name: str | None = None) -> Path:
    """Add a model file, by default under its own name, once it has loaded without fault."""
    path = Path(path)
    name = path.stem if name is None else name
    new_model_path(name)
    with about(path):
        check_input(path)
    load_model(path)
    report_path(name).unlink(missing_ok=True)  # It would be about another model.
    return add_model(path, name)


def export_path(name: str, path: str | Path) -> Path:
    """The file that a model is exported to, if `path` is chosen. That may be a folder."""
    source, target = _listed(name), Path(path)
    if target.is_dir() or str(path).endswith(("/", "\\")):
        target /= source.name
    elif target.suffix != SUFFIX:
        target = target.with_name(target.name + SUFFIX)
    if target.resolve().parent in (SHIPPED.resolve(), (data_folder() / "models").resolve()):
        raise UnvoxelError(f"{target.parent} is where Unvoxel keeps its models. Choose another folder.")
    return target


def export_model(name: str, path: str | Path, replace: bool = False) -> Path:
    target = export_path(name, path)
    if target.exists() and not replace:
        raise UnvoxelError(f"{target} exists already. Choose another name.")
    _copy(_listed(name), target)
    return target


def remove_model(name: str) -> None:
    """Delete one of the user's models, and its report unless someone has changed that."""
    path = _listed(name)
    if path.parent == SHIPPED:
        raise UnvoxelError(f"{name} is part of Unvoxel. Only your own models can be removed.")
    with about(path):
        path.unlink()
        if is_replaceable(report := path.with_suffix(".html")):
            report.unlink(missing_ok=True)


def _listed(name: str) -> Path:
    """By name alone, as a path could lead to any file."""
    if name not in list_models():
        raise UnvoxelError(f"There is no model {name}. Choose {', '.join(list_models())}.")
    return find_model(name, None)


def _copy(source: Path, target: Path) -> None:
    with replacing(target) as file, source.open("rb") as original:
        shutil.copyfileobj(original, file)
        file.flush()
        os.fsync(file.fileno())
