"""The backend as a child process: installing it, running it and queueing its jobs. Free of bpy."""
