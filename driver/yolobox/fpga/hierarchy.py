"""Finds yolobox's hierarchies in a loaded design, and keeps one driver on each kernel.

Importing this module registers `KernelHierarchy` with pynq.
"""

from __future__ import annotations

import sys
import threading
from collections.abc import Mapping
from typing import Any, TypeVar

from ..errors import DeviceError
from ..support import forks
from . import downloads, resize, yolo_box  # noqa: F401 (each kernel's module defines its driver)
from .kernel import StreamKernel
from .pynq_api import DefaultHierarchy, Device, Overlay

Kernel = TypeVar("Kernel", bound=StreamKernel)

lock = threading.RLock()  # held while a device gets its design, or a kernel its driver
forks.watch(sys.modules[__name__], "lock")


class Design:
    """The kernels of one download. A driver knows what its kernel holds, so none may have two."""

    def __init__(self, device: Device, bitstream: str, ip_dict: Mapping[str, Any]) -> None:
        self.device = device
        self.bitstream = bitstream
        self.download = downloads.current(device)
        self._ip_dict = ip_dict
        self._paths: dict[type[StreamKernel], str] = {}
        self._kernels: dict[str, Any] = {}
        device._yolobox_design = self

    def drivers(self) -> list[type[StreamKernel]]:
        """The driver of each kind of kernel in the design."""
        return list(dict.fromkeys(filter(None, map(_driver, self._ip_dict.values()))))

    def kernel(self, driver: type[Kernel]) -> Kernel:
        """The one instance of `driver`, on the first block that it binds to."""
        if driver not in self._paths:
            paths = [path for path, ip in self._ip_dict.items() if ip["type"] in driver.bindto]
            if not paths:
                raise DeviceError(
                    f"the overlay {self.bitstream} has no {' or '.join(driver.bindto)}"
                )
            self._paths[driver] = min(paths)
        return self.kernel_at(self._paths[driver], driver)

    def opened(self) -> list[StreamKernel]:
        """The drivers that have been made so far."""
        return list(self._kernels.values())

    def has(self, driver: type[StreamKernel]) -> bool:
        return any(ip["type"] in driver.bindto for ip in self._ip_dict.values())

    def kernel_at(self, path: str, driver: type[Kernel]) -> Kernel:
        """The driver of the block at `path`. The first call resets and identifies the kernel."""
        if path not in self._kernels:
            with lock:
                if path not in self._kernels:
                    self.download.check()
                    more = {"device": self.device, "ip_dict": self._ip_dict}
                    self._kernels[path] = driver({**self._ip_dict[path], **more})
        kernel: Kernel = self._kernels[path]
        return kernel


class KernelHierarchy(DefaultHierarchy):
    """pynq's driver of a hierarchy that holds one of yolobox's kernels, its DMA and its reset."""

    @staticmethod
    def checkhierarchy(description: Mapping[str, Any]) -> bool:
        blocks = description["ip"]
        complete = all(name in blocks for name in ("kernel", "dma", "reset"))
        return complete and _driver(blocks["kernel"]) is not None

    @property
    def kernel(self) -> StreamKernel:
        """The very driver that the ops use."""
        block = self.description["ip"]["kernel"]
        driver = _driver(block)
        assert driver is not None
        return design_of(self._overlay).kernel_at(block["fullpath"], driver)


def has_kernel(ip_dict: Mapping[str, Any]) -> bool:
    """Whether a design holds any of yolobox's kernels."""
    return any(map(_driver, ip_dict.values()))


def last_design(device: Device) -> Design | None:
    """The design that was opened last on a device. Its download may have ended."""
    return getattr(device, "_yolobox_design", None)


def design_of(overlay: Overlay) -> Design:
    """The design of an overlay, which must be the one that its device holds."""
    device, bitstream = overlay.device, overlay.bitfile_name
    with lock:
        design = last_design(device)
        if design is not None and not design.download.has_ended():
            if design.bitstream == bitstream and overlay.is_loaded():
                return design
        elif overlay.is_loaded() and not downloads.is_ruled_out(device, bitstream):
            return Design(device, bitstream, overlay.ip_dict)
    raise DeviceError(f"the overlay {bitstream} is not the one loaded: {downloads.advice(device)}")


def bind(overlay: Overlay) -> None:
    """Put `KernelHierarchy` into an overlay that was made before this module was imported."""
    for path, description in overlay.hierarchy_dict.items():
        if KernelHierarchy.checkhierarchy(description):
            description["driver"] = KernelHierarchy
            # pynq keeps each driver that it has made as an attribute of its parent.
            *folders, name = path.split("/")
            made = vars(overlay._ip_map)
            for folder in folders:
                made = vars(made[folder]) if folder in made else {}
            if not isinstance(made.get(name), KernelHierarchy):
                made.pop(name, None)


def _driver(block: Mapping[str, Any]) -> type[StreamKernel] | None:
    drivers = StreamKernel.__subclasses__()
    return next((each for each in drivers if block["type"] in getattr(each, "bindto", ())), None)
