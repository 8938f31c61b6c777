"""Examples, losses and training stages of the upscaler."""
