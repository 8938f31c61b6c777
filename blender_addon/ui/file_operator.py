"""What every operator that takes files has in common, whether they are chosen or dropped."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import bpy
from bpy import props

from ..errors import UnvoxelError
from ..preferences import absolute_path
from .task_operator import TaskOperator


def file_filter(extensions: Iterable[str]) -> Any:
    """An operator's `filter_glob`."""
    return props.StringProperty(default=";".join(f"*{each}" for each in extensions), options={"HIDDEN"})


class FileOperator(TaskOperator):
    filepath: props.StringProperty(subtype="FILE_PATH", options={"HIDDEN", "SKIP_SAVE"})
    directory: props.StringProperty(subtype="DIR_PATH", options={"HIDDEN", "SKIP_SAVE"})
    files: props.CollectionProperty(type=bpy.types.OperatorFileListElement, options={"HIDDEN", "SKIP_SAVE"})

    def invoke(self, context: bpy.types.Context, event: bpy.types.Event) -> set[str]:
        self.wait = False
        if self.filepath or self.files:  # Dropped.
            return self.execute(context)
        context.window_manager.fileselect_add(self)
        return {"RUNNING_MODAL"}

    def chosen_paths(self) -> list[Path]:
        """The files, or their folder if none was picked."""
        names = [str(Path(self.directory, file.name)) for file in self.files if file.name]
        if not (names or self.filepath or self.directory):
            raise UnvoxelError("Choose a file first.")
        return [absolute_path(name) for name in names or [self.filepath or self.directory]]
