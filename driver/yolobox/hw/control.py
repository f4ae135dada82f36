"""What all kernels share: Vitis HLS's control block, and the trailer that ends every packet."""

from __future__ import annotations

import enum

import numpy as np

MAGIC = 0x4259  # "YB", as it lies in memory


class Control(enum.IntEnum):
    """Byte offsets of the registers that Vitis HLS gives every kernel."""

    AP_CTRL = 0x00
    GIE = 0x04
    IER = 0x08
    ISR = 0x0C


class ApCtrl(enum.IntFlag):
    START = 0x01
    DONE = 0x02
    IDLE = 0x04
    READY = 0x08
    AUTO_RESTART = 0x80
    INTERRUPT = 0x200


class KernelId(enum.IntEnum):
    YOLO_BOX = 1
    RESIZE = 2


class Status(enum.IntFlag):
    SHORT = 1  # the input packet ended before the job had its data; the results are void
    LONG = 2  # the input packet went on after that; the rest was discarded
    MORE = 4  # the job goes on in another output packet
    OVERFLOW = 8  # the selection could not hold the candidates, so all were sent, unselected
    LOST = 16  # more classes passed than could wait for a split head's boxes; the results are void


TRAILER = np.dtype(
    [
        ("magic", "<u2"),
        ("kernel", "u1"),
        ("version", "u1"),  # of that kernel's interface, from 1
        ("status", "<u2"),
        ("bus_bytes", "<u2"),
        ("capacity", "<u4"),  # size of the kernel's on-chip buffer
        ("count", "<u4"),  # records in this packet
    ]
)
