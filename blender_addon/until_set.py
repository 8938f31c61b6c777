"""A checkbox that is ticked until another property is set.

Import nothing here that leads to `bpy`. Blender 4.2 never frees these callbacks, and as a Python module it
crashes at exit if they keep `bpy` alive.
"""

from collections.abc import Callable


def until_set(name: str) -> dict[str, Callable]:
    """The checkbox's `get` and `set`."""
    return {
        "get": lambda group: not group.is_property_set(name),
        "set": lambda group, on: (
            group.property_unset(name) if on else setattr(group, name, getattr(group, name))
        ),
    }
