"""Tracking a camera in real time: flow gives every frame its boxes, and the detector corrects them when it can."""
