"""The page that ends a training run."""
