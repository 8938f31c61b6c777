"""From photos to objects in the scene."""

from . import correct, operators, panel, settings

CLASSES = (*settings.CLASSES, *operators.CLASSES, *correct.CLASSES, *panel.CLASSES)
register, unregister = settings.register, settings.unregister
