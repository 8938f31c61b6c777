"""From a picture to its figures."""
