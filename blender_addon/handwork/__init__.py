"""Unvoxel removes only what it made and nobody has changed. `rule.py` decides that."""
