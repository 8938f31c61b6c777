"""Times every feature, and prints the tables of docs/performance.md. Keep the machine otherwise idle."""

import argparse
import os
import platform
import re
import time
import traceback
from collections.abc import Iterator
from contextlib import ExitStack
from functools import partial
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.bench import Bench, Table
from unvoxel.models.device import choose_device, describe_device, fast_dtype

PARTS = ("targets", "sizes", "features", "files", "mesher", "training")  # Modules that have a `table`.
PAGE = Path(__file__).parents[1] / "docs/performance.md"


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"Of {', '.join(PARTS)}. By default all")
    parser.add_argument("--meshes", type=Path, help="A folder of meshes, in place of generated ones")
    parser.add_argument("--photos", type=Path, help="A folder of photos, in place of examples/toys.jpg")
    parser.add_argument("--repeats", type=int, default=5, help="Of a warm job, at most (default: 5)")
    parser.add_argument("--largest", type=int, default=256, help="Side of the largest scene (default: 256)")
    parser.add_argument("--write", action="store_true", help="Also put the tables in docs/performance.md")
    args = parser.parse_args()
    if unknown := set(args.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()}")

    # Blender and the extension's build write to the standard output, which is for the tables alone.
    show = partial(print, file=os.fdopen(os.dup(1), "w", encoding="utf-8"), flush=True)
    os.dup2(2, 1)
    start = time.perf_counter()
    show(f"{_machine()}\n")
    with TemporaryDirectory() as folder, ExitStack() as stack:
        bench = Bench(Path(folder), stack, max(args.repeats, 1), args.largest, args.meshes, args.photos)
        for part in args.parts or PARTS:
            show(f"## {part.capitalize()}\n")
            lines = []
            for line in _markdown(import_module(f"benchmarks.{part}").table(bench)):
                show(line)
                lines.append(f"{line}\n")
            show()
            if args.write:
                _write(part, "".join(lines))
    show(f"This took {time.perf_counter() - start:.0f} s.")


def _markdown(rows: Table) -> Iterator[str]:
    headings = next(rows)
    yield f"| {' | '.join(headings)} |\n|{'---|' * len(headings)}"
    yield from (f"| {' | '.join(row)} |" for row in rows)


def _write(part: str, table: str) -> None:
    """Replace the first table under the part's heading."""
    before, heading, after = PAGE.read_text("utf-8").partition(f"\n## {part.capitalize()}\n")
    after = re.sub(r"(^\|.*\n)+", lambda _: table, after, count=1, flags=re.MULTILINE)
    PAGE.write_text(before + heading + after, "utf-8")


def _machine() -> str:
    device = choose_device("auto")
    precision = str(fast_dtype(device)).removeprefix("torch.")
    packages = ", ".join(f"{name} {version(name)}" for name in ("torch", "numba", "bpy"))
    return f"{platform.system()} {platform.machine()}; {describe_device(device)}, {precision}; {packages}."


if __name__ == "__main__":
    # Blender as a module may hang while Python shuts down, so the process ends without that.
    try:
        main()
    except (Exception, KeyboardInterrupt):
        traceback.print_exc()
        os._exit(1)
    os._exit(0)
