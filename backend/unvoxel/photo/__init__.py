"""From a photo to an upright, coloured object. Nothing else in the backend needs the pretrained models."""
