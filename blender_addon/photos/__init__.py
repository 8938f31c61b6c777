"""From photos to objects in the scene."""
