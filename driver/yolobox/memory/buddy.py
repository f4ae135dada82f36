"""A buddy allocator of offsets. It touches no memory."""

from __future__ import annotations


class Buddy:
    """Hands out ranges of `unit` times a power of two, each aligned to its own size."""

    def __init__(self, nbytes: int, unit: int) -> None:
        self.nbytes, self.unit = nbytes, unit
        orders = (nbytes // unit).bit_length()
        assert unit << (orders - 1) == nbytes
        self._free: list[set[int]] = [set() for _ in range(orders)]  # Each order has its offsets.
        self._free[-1].add(0)
        self.taken: dict[int, int] = {}  # This is the size at each offset.

    @property
    def largest_free(self) -> int:
        return max((self.unit << order for order, free in enumerate(self._free) if free), default=0)

    def allocate(self, nbytes: int) -> int | None:
        """The offset of the smallest free range that holds `nbytes`, or None."""
        wanted = (max(nbytes - 1, 0) // self.unit).bit_length()
        order = next((n for n in range(wanted, len(self._free)) if self._free[n]), None)
        if order is None:
            return None
        offset = min(self._free[order])
        self._free[order].remove(offset)
        for half in range(wanted, order):
            self._free[half].add(offset + (self.unit << half))
        self.taken[offset] = self.unit << wanted
        return offset

    def free(self, offset: int) -> None:
        """Take a range back, and join it with its buddy for as long as that is free."""
        size = self.taken.pop(offset)
        order = (size // self.unit).bit_length() - 1
        while offset ^ size in self._free[order]:
            self._free[order].remove(offset ^ size)
            offset, size, order = offset & ~size, 2 * size, order + 1
        self._free[order].add(offset)
