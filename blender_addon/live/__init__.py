"""Live: results that follow their blocks, as if Unvoxel were a modifier."""

from . import operators, watching

CLASSES = operators.CLASSES
register, unregister = watching.register, watching.unregister
