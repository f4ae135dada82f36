"""The one place that imports pynq: quietly, and with a clear error when it is missing."""

from __future__ import annotations

import warnings

from ..errors import DeviceError

try:
    with warnings.catch_warnings():
        # pynq warns of every host that is not a Zynq, and of its own use of pkg_resources.
        warnings.simplefilter("ignore")
        from pynq import Clocks, DefaultHierarchy, DefaultIP, Device, Overlay, allocate
        from pynq.buffer import PynqBuffer
        from pynq.lib.dma import DMA
        from pynq.metadata.runtime_metadata_parser import RuntimeMetadataParser
        from pynq.pl_server import global_state
        from pynqmetadata.frontends import Metadata
except ImportError as error:
    raise DeviceError(
        f"cannot import pynq ({error}): on a board, use the Python of its PYNQ image; "
        "for the simulated board, run pip install 'pynq-yolobox[sim]'"
    ) from error

__all__ = [
    "DMA",
    "Clocks",
    "DefaultHierarchy",
    "DefaultIP",
    "Device",
    "Metadata",
    "Overlay",
    "PynqBuffer",
    "RuntimeMetadataParser",
    "allocate",
    "global_state",
    "real_devices",
]


def real_devices() -> list[Device]:
    """The boards that pynq finds on this host."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "No devices found")
        return list(Device.devices)
