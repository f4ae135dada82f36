"""The back end that serves a place, and the place of a user's own design."""

from __future__ import annotations

from typing import Any

from ..backend import Backend, Device
from ..cpu import CpuBackend
from ..errors import DeviceError
from ..places import Place, PlaceList, is_cpu_place
from .split import SplitBackend


def open_backend(place: Place) -> Backend:
    if isinstance(place, PlaceList):
        return SplitBackend([open_backend(each) for each in place.places])
    return open_device(place)


def open_device(place: Place) -> Device:
    if is_cpu_place(place):
        return CpuBackend()
    try:
        from ..fpga.backend import FpgaBackend  # The CPU place needs NumPy alone.
    except ModuleNotFoundError as error:
        if (error.name or "").startswith("yolobox"):
            raise
        raise DeviceError(
            f"place '{place}' needs the package {error.name}: pip install 'pynq-yolobox[sim]'"
        ) from error
    return FpgaBackend(place)


def attach(overlay: Any) -> Place:
    """The place on which ops use yolobox's kernels in a loaded `pynq.Overlay`.

    The overlay may be of any subclass, such as `DpuOverlay`, with the kernels' hierarchies at any
    depth. Nothing is downloaded.
    """
    from ..fpga.overlay import attach

    return attach(overlay)
