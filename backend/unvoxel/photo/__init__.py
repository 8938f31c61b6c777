"""From a photo to an upright, coloured object."""
