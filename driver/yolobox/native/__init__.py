"""The one C++ extension. `extension` is None where it is not built."""

from typing import TYPE_CHECKING

from ..support.optional import if_installed

if TYPE_CHECKING:
    from . import _native as extension
else:
    extension = if_installed(f"{__name__}._native")

__all__ = ["extension"]
