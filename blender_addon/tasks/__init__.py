"""What each button does, as steps that wait for the backend without blocking Blender."""
