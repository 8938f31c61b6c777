"""Builds the extension's zips, and a static repository that Blender can install them from."""

import argparse
import hashlib
import json
import platform
import shutil
import subprocess
import sys
import tempfile
import zipfile
from dataclasses import fields
from importlib.util import find_spec
from pathlib import Path

from unvoxel.drawings.options import SHEET, VIEWS, ViewOptions
from unvoxel.models.store import ARCHITECTURES, SHIPPED, SUFFIX, read_card
from unvoxel.options import Options
from unvoxel.photo.options import PhotoOptions
from unvoxel.pictures.picture import SUFFIXES
from unvoxel_training.options import TrainOptions

ROOT = Path(__file__).parents[1]
UV = "uv==0.14.0"
WHEEL_TAGS = {
    "linux-x64": "manylinux_2_17_x86_64",
    "macos-arm64": "macosx_11_0_arm64",
    "windows-x64": "win_amd64",
}
THIS_PLATFORM = {"Linux": "linux-x64", "Darwin": "macos-arm64", "Windows": "windows-x64"}[platform.system()]


def build(platforms: list[str], output: Path) -> list[Path]:
    output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as temporary:
        _pip("wheel", "--no-deps", "--wheel-dir", temporary, ROOT)
        (wheel,) = Path(temporary).glob("*.whl")
        return [_build_zip(name, wheel, Path(temporary, name), output) for name in platforms]


def _build_zip(name: str, wheel: Path, stage: Path, output: Path) -> Path:
    version = wheel.name.split("-")[1]
    shutil.copytree(ROOT / "blender_addon", stage, ignore=shutil.ignore_patterns("__pycache__"))
    manifest = stage / "blender_manifest.toml"
    manifest.write_text(f'version = "{version}"\nplatforms = ["{name}"]\n{manifest.read_text()}')
    bundle = stage / "bundle"
    (bundle / "bin").mkdir(parents=True)
    _unpack_uv(name, bundle)
    description = {
        "version": version,
        "wheel": _digest(Path(shutil.copy(wheel, bundle))),
        "requirements": _digest(Path(shutil.copy(ROOT / "requirements/backend.txt", bundle))),
        "models": {kind: _shipped(kind) for kind in ARCHITECTURES},
        "options": _described(Options),
        "photo_options": _described(PhotoOptions),
        "view_options": _described(ViewOptions),
        "views": {"sheet": SHEET} | {name: about for name, (_, _, about) in VIEWS.items()},
        "train_options": _described(TrainOptions),
        "architectures": {kind: list(names) for kind, names in ARCHITECTURES.items()},
        "photo_suffixes": SUFFIXES,
    }
    (bundle / "build.json").write_text(json.dumps(description, indent=1))
    path = output / f"unvoxel-{version}-{name}.zip"
    _blender_ext("build", "--source-dir", stage, "--output-filepath", path)
    _blender_ext("validate", path)
    return path


def _described(options: type) -> list[dict[str, object]]:
    return [
        {"name": each.name, "default": each.default, **each.metadata, "kind": each.metadata["kind"].__name__}
        for each in fields(options)
    ]


def _shipped(kind: str) -> list[str]:
    return sorted(path.stem for path in SHIPPED.glob(f"*{SUFFIX}") if read_card(path)["kind"] == kind)


def _unpack_uv(name: str, bundle: Path) -> None:
    with tempfile.TemporaryDirectory() as temporary:
        _pip("download", UV, "--no-deps", "--platform", WHEEL_TAGS[name], "--dest", temporary)
        with zipfile.ZipFile(next(Path(temporary).glob("*.whl"))) as wheel:
            for member in wheel.namelist():
                file_name = member.rpartition("/")[2]
                if member.endswith(("scripts/uv", "scripts/uv.exe")):
                    (bundle / "bin" / file_name).write_bytes(wheel.read(member))
                elif file_name.startswith("LICENSE"):
                    (bundle / f"uv-{file_name}").write_bytes(wheel.read(member))


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


def _pip(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", "pip", "--quiet", *arguments], check=True)


def _blender_ext(*arguments: str | Path) -> None:
    """Blender's own packaging tool, which comes inside the bpy wheel."""
    bpy = find_spec("bpy")
    assert bpy and bpy.origin, "the build needs bpy; see requirements/dev.txt"
    tool = next(Path(bpy.origin).parent.glob("*/scripts/addons_core/bl_pkg/cli/blender_ext.py"))
    subprocess.run([sys.executable, tool, *arguments], check=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--output", type=Path, default=ROOT / "dist")
    parser.add_argument("--this-platform", action="store_true", help="build only the zip for this computer")
    arguments = parser.parse_args()
    build([THIS_PLATFORM] if arguments.this_platform else list(WHEEL_TAGS), arguments.output)
    _blender_ext("server-generate", "--repo-dir", arguments.output, "--html")


if __name__ == "__main__":
    main()
