"""The networks, their files and the device that runs them."""
