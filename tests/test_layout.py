"""What import-linter, which holds the floors, does not look at."""

import ast
from pathlib import Path

ROOT = Path(__file__).parents[1]
FOLDERS = ("backend", "training", "blender_addon", "tools", "benchmarks", "examples")


def test_no_private_name_crosses_a_module():
    imported = [
        (path.relative_to(ROOT), alias.name)
        for folder in FOLDERS
        for path in (ROOT / folder).rglob("*.py")
        for node in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(node, ast.ImportFrom)
        for alias in node.names
    ]
    assert len(imported) > 1000
    assert [(path, name) for path, name in imported if name.startswith("_") and not name.endswith("__")] == []
