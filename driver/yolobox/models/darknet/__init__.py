"""What a Darknet cfg file says of a network's layers and heads."""

from .network import Network, read_cfg

__all__ = ["Network", "read_cfg"]
