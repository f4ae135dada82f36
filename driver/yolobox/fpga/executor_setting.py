"""Which executor runs the jobs. It imports no pynq, so `yolobox info` can ask on any machine."""

from __future__ import annotations

import os

from ..errors import ParamError
from ..support import checks

_VARIABLE = "YOLOBOX_EXECUTOR"


def chosen_executor(native_can_run: bool) -> str:
    """The one that $YOLOBOX_EXECUTOR names, else "native" if that can run, else "python"."""
    name = os.environ.get(_VARIABLE, "").strip().lower()
    if name not in ("", "native", "python"):
        raise ParamError(f"${_VARIABLE} must be native or python, not {checks.show(name)}")
    return name or ("native" if native_can_run else "python")
