"""The one C++ extension. `extension` is None where it is not built."""

try:
    from . import _native as extension
except ImportError:
    extension = None  # type: ignore[assignment]

__all__ = ["extension"]
