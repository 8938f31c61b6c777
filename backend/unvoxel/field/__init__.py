"""Signed fields: where they are stored, and the constraints that hold them to blocks and to outlines."""
