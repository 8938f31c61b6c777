"""What results of every kind store in a .blend file."""

import bpy
from bpy import props

from .errors import UnvoxelError

# Raise it when a stored setting changes its meaning, and convert older records where they are read.
RECORD_VERSION = 1


class SourceLink(bpy.types.PropertyGroup):
    object: props.PointerProperty(type=bpy.types.Object)


class MeshRecord(bpy.types.PropertyGroup):
    seal: props.StringProperty()  # JSON of a `handwork.rule.Seal`.
    previous: props.PointerProperty(type=bpy.types.Mesh)  # The mesh whose hand work it carries.


def check_can_update(result: bpy.types.Object, version: int) -> None:
    if version > RECORD_VERSION:
        raise UnvoxelError(f'"{result.name}" was made by a newer Unvoxel. Update the add-on.')
    if not result.is_editable:
        raise UnvoxelError(f'"{result.name}" is linked from another file. Update it there, or make it local.')


POINTERS = [(bpy.types.Mesh, "unvoxel", MeshRecord)]
