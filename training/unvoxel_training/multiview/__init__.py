"""Training and scoring the multi-view networks."""
