"""What all panels draw in the same way."""
