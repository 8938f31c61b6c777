"""What all features share on the way from a click, through the backend, to a change in the scene."""
