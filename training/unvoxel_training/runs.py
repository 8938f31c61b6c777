"""The record of a run that has not finished, from which it can go on. Reading it needs no torch."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from unvoxel.core.errors import UnvoxelError
from unvoxel.core.files import replacing
from unvoxel.models.store import check_name, data_folder

_RECORD = "run.json"
_VERSION = 1


@dataclass(frozen=True)
class Run:
    name: str
    kind: str
    folder: str  # Of the meshes.
    validation: str | None
    work: str | None  # Where prepared data and checkpoints are kept, if not in the run's folder.
    recipe: dict[str, Any]
    up: str | None
    machine: dict[str, Any] = field(compare=False)  # The options that say where it runs.
    fraction: float = field(default=0.0, compare=False)
    version: int = _VERSION

    def write(self) -> None:
        with replacing(run_folder(self.name) / _RECORD) as file:
            file.write(json.dumps(asdict(self)).encode())


def run_folder(name: str) -> Path:
    """Holds all that a run needs until it ends, and is then deleted."""
    check_name(name)
    return data_folder() / "training" / f"{name}.run"


def find_run(name: str) -> Run | None:
    path = run_folder(name) / _RECORD
    if not path.exists():
        return None
    try:
        record = json.loads(path.read_bytes())
        if record["version"] > _VERSION:
            raise UnvoxelError(f"The run {name} was begun by a newer Unvoxel. Update Unvoxel, or discard it.")
        return Run(**record)
    except (ValueError, TypeError, KeyError) as error:
        raise UnvoxelError(f"The record of the run {name} is damaged. Discard the run.") from error


def unfinished_runs() -> list[Run]:
    """Stopped and running ones alike. One whose record cannot be read is listed too, to be discarded."""
    runs = []
    for record in sorted((data_folder() / "training").glob(f"*.run/{_RECORD}")):
        try:
            runs.append(find_run(record.parent.stem))
        except UnvoxelError:
            runs.append(Run(record.parent.stem, "unknown", "", None, None, {}, None, {}))
    return [run for run in runs if run]


@contextmanager
def claimed(name: str) -> Iterator[None]:
    """Keeps other programs off a run. The system lets go of it if this one is killed."""
    lock = FileLock(run_folder(name).with_suffix(".lock"), blocking=False)
    try:
        lock.acquire()
    except Timeout as error:
        raise UnvoxelError(f"{name} is being trained by another program. Stop that one first.") from error
    except OSError as error:
        raise UnvoxelError(f"Could not write in {data_folder()}: {error.strerror}.") from error
    try:
        for draft in run_folder(name).rglob(".unvoxel-*.part"):  # Left by a program that was killed.
            draft.unlink()
        yield
    finally:
        lock.release()
        if not run_folder(name).exists():
            Path(lock.lock_file).unlink(missing_ok=True)


def discard(name: str) -> None:
    """Delete an unfinished run, with its checkpoints. A folder that was given as `work` stays."""
    if not run_folder(name).exists():
        raise UnvoxelError(f"There is no unfinished run called {name}. `unvoxel runs` lists them.")
    with claimed(name):
        delete_run(name)


def delete_run(name: str) -> None:
    """The record goes last, so that files never stay behind unlisted."""
    for part in run_folder(name).iterdir():
        if part.is_dir():
            shutil.rmtree(part)
    shutil.rmtree(run_folder(name))
