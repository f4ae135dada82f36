"""The networks that yolobox can drive."""
