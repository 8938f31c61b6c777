"""Training a model on the artist's own meshes, and looking after the models."""
