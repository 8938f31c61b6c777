"""Training and scoring models of the kind `views`, which complete drawings."""
