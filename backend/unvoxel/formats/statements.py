"""The lines of Wavefront's text formats."""

from collections.abc import Iterator
from pathlib import Path

from unvoxel.core.errors import UnvoxelError


def statements(path: Path) -> Iterator[tuple[int, str, str]]:
    """Line number, keyword and the rest of each line that says something. A backslash continues a line."""
    with path.open(encoding="utf-8-sig", errors="surrogateescape") as file:
        if "\0" in file.read(8):
            raise UnvoxelError(f"{path.name} is in UTF-16, or is not text. Save it with the encoding UTF-8.")
        file.seek(0)
        held: list[str] = []
        for number, line in enumerate(file, 1):
            if line.endswith("\\\n") and not line.startswith("#"):
                held.append(line[:-2])
                continue
            if held:
                line, held = " ".join([*held, line]), []
            if words := line.split(None, 1):
                yield number, words[0].lower(), words[1].rstrip() if len(words) > 1 else ""
