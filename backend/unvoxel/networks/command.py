"""`unvoxel models`."""

import argparse

from unvoxel.errors import UnvoxelError
from unvoxel.terminal import say


def add_models(parser: argparse.ArgumentParser) -> None:
    parser.set_defaults(run=_models)


def _models(_: argparse.Namespace) -> None:
    from unvoxel.networks.store import find_model, list_models, read_card

    for name in list_models():
        path = find_model(name, None)
        say(f"{name}\n  file: {path} ({path.stat().st_size / 2**20:.1f} MiB)")
        try:
            card = read_card(path)
        except UnvoxelError as error:
            card = {"error": str(error)}
        for key, value in card.items():
            if isinstance(value, dict):
                value = ", ".join(f"{part} {figure}" for part, figure in value.items())
            lines = str(value).strip().splitlines()
            if lines:
                say(f"  {key}: {lines[0]}{' ...' if len(lines) > 1 else ''}")
