"""The branches for other systems and for graphics cards, against stand-ins for what only they have."""

import ctypes
import importlib
import os
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import Mock

import pytest


@pytest.fixture
def installer(addon):
    return importlib.import_module(".installer", addon.process.__name__)


@pytest.mark.parametrize(
    ("platform", "cards", "index"),
    [
        ("linux", "", "cpu"),
        ("win32", "No devices were found", "cpu"),
        ("win32", "NVIDIA GeForce RTX 4070, 8.9, 581.15\n", "cu130"),
        ("linux", "NVIDIA GeForce RTX 3060, 8.6, 550.54.14\nQuadro K600, 3.0, 550.54.14\n", "cu126"),
        ("win32", "NVIDIA GeForce GTX 1080, 6.1, 581.15\n", "cu126"),
        ("win32", "NVIDIA GeForce RTX 5090, 12.0, 576.02\n", "cpu"),
        ("linux", "NVIDIA GeForce RTX 2060, 7.5, 510.47\n", "cpu"),
        ("linux", "GeForce GTX 780, 3.5, 470.256\n", "cpu"),
        ("darwin", "", None),
    ],
)
def test_torch_build_suits_the_card_and_driver(addon, platform, cards, index):
    assert addon.process.hardware.choose_build(platform, cards).index == index


@pytest.mark.parametrize(
    ("platform", "home", "python"),
    [
        ("win32", Path("C:/Local/unvoxel"), "env/Scripts/python.exe"),
        ("darwin", Path.home() / "Library/Application Support/unvoxel", "env/bin/python"),
    ],
)
def test_folders(addon, monkeypatch, platform, home, python):
    module = addon.process.environment
    monkeypatch.setattr(sys, "platform", platform)
    monkeypatch.delenv("UNVOXEL_HOME")
    monkeypatch.setenv("LOCALAPPDATA", "C:/Local")
    environment = module.Environment(module.default_home(), None)
    assert environment.home == home and environment.python == environment.folder / python


@pytest.mark.parametrize("index", ["cu126", None])
def test_online_install_asks_for_the_chosen_build_and_only_wheels(installer, index):
    request = {"folder": "/data", "refresh": False, "keep": False, "wheels": None, "torch_index": index}
    command = " ".join(map(str, installer.uv_commands(request, Path("uv"))[1]))
    assert "--only-binary :all:" in command and "--offline" not in command
    assert ("--torch-backend cu126" in command) if index else ("--torch-backend" not in command)


@pytest.mark.parametrize(
    ("path", "unlimited"),
    [
        ("C:/Users/Zoë B/x/../unvoxel", r"\\?\C:\Users\Zoë B\unvoxel"),
        (r"\\studio\share\unvoxel", r"\\?\UNC\studio\share\unvoxel"),
        (r"\\?\C:\unvoxel", r"\\?\C:\unvoxel"),
    ],
)
def test_windows_paths_are_freed_of_their_limit(installer, monkeypatch, path, unlimited):
    monkeypatch.setattr(sys, "platform", "win32")
    assert str(installer.unlimited(Path(path))) == unlimited


def test_children_can_find_blenders_runtime(addon, monkeypatch, tmp_path):
    (tmp_path / "blender.crt").mkdir()
    monkeypatch.setattr(sys, "executable", str(tmp_path / "4.2/python/bin/python.exe"))
    path = addon.process.child.search_path()
    assert path == f"{os.environ['PATH']}{os.pathsep}{tmp_path / 'blender.crt'}"


def test_windows_children_join_a_job_that_ends_with_the_leash(addon):
    leash = importlib.import_module(".leash", addon.process.__name__)
    kernel32 = Mock(**{"CreateJobObjectW.return_value": 7, "GetCurrentProcess.return_value": 9})
    leash.join_job(kernel32)
    job, kind, limits, size = kernel32.SetInformationJobObject.call_args.args
    assert (job.value, kind, size) == (7, 9, 144)
    assert ctypes.c_uint32.from_buffer(limits, 16).value == 0x2000
    assert [handle.value for handle in kernel32.AssignProcessToJobObject.call_args.args] == [7, 9]


def test_windows_pipes_are_read_only_as_far_as_they_are_filled(addon, monkeypatch):
    peek = Mock(side_effect=[(0, 0), (3, 0), BrokenPipeError])
    monkeypatch.setattr(sys, "platform", "win32")
    monkeypatch.setitem(sys.modules, "_winapi", SimpleNamespace(PeekNamedPipe=peek))
    monkeypatch.setitem(sys.modules, "msvcrt", SimpleNamespace(get_osfhandle=int))
    reader, writer = os.pipe()
    os.write(writer, b"abcdef")
    os.close(writer)
    with os.fdopen(reader, "rb", buffering=0) as pipe:
        assert [addon.process.child.read_waiting(pipe) for _ in range(3)] == [b"", b"abc", b""]
    assert addon.process.child.hidden_window() == 0x08000000
