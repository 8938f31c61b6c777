"""Training a model on the artist's own meshes, and looking after the models."""

from . import models, operators, panel, settings

CLASSES = (*settings.CLASSES, *operators.CLASSES, *panel.CLASSES, *models.CLASSES)
register, unregister = settings.register, settings.unregister
