"""Training and scoring the network that guesses a shape from a photo."""
