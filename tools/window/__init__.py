"""A tour of the add-on in a real Blender window. `script.py` lists its parts."""
