"""What the simulated fabric holds: its kernels, and where their registers lie."""

from __future__ import annotations

import enum
from dataclasses import dataclass
from pathlib import Path

from ..hw import resize, yolo_box
from ..support.resources import RTL_DIR

_CONTROL_BASE = 0xA000_0000
BLOCK_BYTES = 0x1_0000


@dataclass(frozen=True)
class KernelDesign:
    """A kernel with Vitis's port names and a BUS_BITS parameter."""

    top: str
    folder: Path  # It holds TOP.f, which names the sources in order.
    address_bits: int


KERNELS = (
    KernelDesign("yolo_box", RTL_DIR / "yolo_box", yolo_box.ADDRESS_BITS),
    KernelDesign("resize", RTL_DIR / "resize", resize.ADDRESS_BITS),
)


class Block(enum.IntEnum):
    """The IP blocks in each kernel's hierarchy. The harness numbers them the same way."""

    KERNEL = 0
    DMA = 1
    RESET = 2


def base_address(index: int, block: Block) -> int:
    """Where the registers of a block of the kernel number `index` start."""
    return _CONTROL_BASE + (index * len(Block) + block) * BLOCK_BYTES


def decode_address(address: int) -> tuple[int, Block, int]:
    """The kernel number, block and offset of an address."""
    number, offset = divmod(address - _CONTROL_BASE, BLOCK_BYTES)
    index, block = divmod(number, len(Block))
    return index, Block(block), offset
