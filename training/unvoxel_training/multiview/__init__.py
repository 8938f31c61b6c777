"""The true views of a mesh, and training and scoring the second paper's autoencoder."""
