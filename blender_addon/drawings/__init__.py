"""From reference drawings to an object in the scene."""
