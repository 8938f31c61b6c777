"""Model files, the devices that run them, and the pretrained models that are downloaded."""
