"""Clicks through the add-on in a real Blender on a virtual screen, and saves the manual's screenshots."""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from tools.build_extension import ROOT, THIS_PLATFORM, build

WIDTH, HEIGHT = 1280, 860


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--blender", default="blender", help="the program, version 4.2 or newer")
    parser.add_argument("--output", type=Path, default=ROOT / "build/window")
    parser.add_argument("parts", nargs="*", help="only these parts of the tour, such as warm_click live")
    arguments = parser.parse_args()
    arguments.output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as temporary:
        (extension,) = build([THIS_PLATFORM], Path(temporary))
        screen = ["xvfb-run", "--auto-servernum", f"--server-args=-screen 0 {WIDTH}x{HEIGHT}x24"]
        window = ["--enable-event-simulate", "--window-geometry", "0", "0", str(WIDTH), str(HEIGHT)]
        script = f"import sys; sys.path.append({str(ROOT)!r}); import tools.window.script as s; s.start()"
        inputs = [str(extension), sys.executable, str(arguments.output.absolute()), *arguments.parts]
        python = ["--python-exit-code", "1", "--python-expr", script, "--", *inputs]
        run = subprocess.run(
            [*screen, arguments.blender, *window, *python],
            env=os.environ | {"BLENDER_USER_RESOURCES": temporary, "UNVOXEL_HOME": temporary},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
        )
    print(run.stdout)
    # Blender only prints an error in a panel's drawing, and carries on.
    sys.exit(run.returncode or "Traceback" in run.stdout)


if __name__ == "__main__":
    main()
