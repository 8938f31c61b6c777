"""Where the backend is installed, and whether it matches this add-on."""

import enum
import functools
import json
import os
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from .child import Program

BUNDLE = Path(__file__).parents[1] / "bundle"  # Written by tools/build_extension.py.
BUILD = json.loads((BUNDLE / "build.json").read_text(encoding="utf-8"))
MODEL_SUFFIX = ".safetensors"


class State(enum.Enum):
    MISSING = "not set up"
    NEEDS_DOWNLOAD = "made for another version or device"
    NEEDS_REFRESH = "will be updated before the next job"
    READY = "ready"


def default_home() -> Path:
    """The backend's own data folder. Blender's folder for an extension is too deep for Windows."""
    if chosen := os.environ.get("UNVOXEL_HOME"):
        return Path(chosen)
    if sys.platform == "win32":
        return Path(os.environ["LOCALAPPDATA"], "unvoxel")
    if sys.platform == "darwin":
        return Path.home() / "Library/Application Support/unvoxel"
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share", "unvoxel")


def card_of(model: Path) -> dict[str, Any]:
    """From the file's header. A damaged file counts as an upscaler, and using it says so."""
    try:
        return {"kind": "upscaler"} | _read_card(model, model.stat().st_mtime_ns)
    except (OSError, ValueError, KeyError, TypeError):
        return {"kind": "upscaler"}


@functools.lru_cache(maxsize=256)  # Panels ask each time that they are drawn.
def _read_card(model: Path, _changed: int) -> dict[str, Any]:
    with model.open("rb") as file:
        header = json.loads(file.read(min(int.from_bytes(file.read(8), "little"), 2**20)))
    return json.loads(header["__metadata__"]["unvoxel"])


@dataclass(frozen=True)
class Environment:
    """A virtual environment made from Blender's own Python, so that no other has to be fetched."""

    home: Path
    torch_index: str | None

    @property
    def folder(self) -> Path:
        """Holds all that set-up writes. Trained models lie beside it."""
        return self.home / f"blender-py{sys.version_info.major}{sys.version_info.minor}"

    @property
    def python(self) -> Path:
        return self.folder / "env" / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")

    @property
    def installer(self) -> Program:
        return Program(Path(sys.executable), (str(Path(__file__).with_name("installer.py")),), self.home)

    @property
    def stamp(self) -> Path:
        """Written last, once a network has run, so an interrupted set-up never looks complete."""
        return self.folder / "ready.json"

    def own_models(self) -> dict[str, dict[str, Any]]:
        """The card of each model that the artist trained or imported, by name."""
        return {path.stem: card_of(path) for path in sorted(self.home.glob(f"models/*{MODEL_SUFFIX}"))}

    def models(self, kind: str = "upscaler") -> list[str]:
        """The shipped models of a kind, then the artist's."""
        own = [name for name, card in self.own_models().items() if card["kind"] == kind]
        return BUILD["models"].get(kind, []) + own

    def state(self) -> State:
        try:
            stamp = json.loads(self.stamp.read_text())
        except (OSError, ValueError):
            return State.MISSING
        # Every build runs on the processor, so only a wish for a card can call for another.
        if stamp["requirements"] != BUILD["requirements"] or self.torch_index not in (
            "cpu",
            stamp["torch_index"],
        ):
            return State.NEEDS_DOWNLOAD
        # The Blender whose Python it was made from may have been uninstalled since.
        if stamp["wheel"] != BUILD["wheel"] or not Path(stamp["python"]).exists():
            return State.NEEDS_REFRESH
        return State.READY

    def can_upgrade(self) -> bool:
        """Whether it is complete and has the right build of PyTorch, but was made for other pins."""
        outdated = self.state() is State.NEEDS_DOWNLOAD
        return outdated and json.loads(self.stamp.read_text())["torch_index"] == self.torch_index

    def mark_ready(self, refreshed: bool) -> None:
        index = json.loads(self.stamp.read_text())["torch_index"] if refreshed else self.torch_index
        stamp = {"python": sys.executable, "torch_index": index}
        self.stamp.write_text(json.dumps(stamp | {key: BUILD[key] for key in ("requirements", "wheel")}))
