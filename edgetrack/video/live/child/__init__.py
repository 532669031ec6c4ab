"""What runs in the capture process. It loads neither NumPy nor OpenCV, so that it starts fast and stays small."""
