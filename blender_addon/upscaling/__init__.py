"""From blocks to a smooth result: importing, Upscale, Update and Live."""
