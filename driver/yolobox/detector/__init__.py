"""`Detector`, and the networks that it can drive."""
