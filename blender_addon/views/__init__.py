"""From reference drawings to an object in the scene."""

from . import operators, panel, settings

CLASSES = (*settings.CLASSES, *operators.CLASSES, *panel.CLASSES)
register, unregister = settings.register, settings.unregister
