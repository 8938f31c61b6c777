"""From reference drawings to an object."""
