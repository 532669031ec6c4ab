"""Cameras and streams. `camera.Camera` is the way in."""
