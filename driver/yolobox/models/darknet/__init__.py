"""Darknet models: what a cfg file says of the heads, and a backbone that OpenCV runs."""

from .network import Network, read_cfg

__all__ = ["Network", "read_cfg"]
