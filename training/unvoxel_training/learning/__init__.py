"""The training loop that every network shares, and what surrounds it."""
