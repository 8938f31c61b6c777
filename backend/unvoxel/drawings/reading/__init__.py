"""From images to a sheet of drawings. It needs no torch, so that a bad drawing is refused at once."""
