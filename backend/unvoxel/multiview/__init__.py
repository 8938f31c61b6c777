"""The multi-view network: from some views of a shape to all of them, and from those to the shape."""
