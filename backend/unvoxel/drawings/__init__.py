"""From reference drawings to an object: the feature that users know as From Views."""
