"""The spec that `fpga.resize.Resize` takes, under the name by which programs import it."""

from .spec.resize import ResizeSpec

__all__ = ["ResizeSpec"]
