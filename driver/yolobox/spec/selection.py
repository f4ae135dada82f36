"""How detections are chosen among the candidates: the settings of one NMS."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..support import checks

_INT32_MAX = 2**31 - 1  # No input has this many candidates or classes.


@dataclass(frozen=True)
class Selection:
    """Paddle's keywords, with `Postprocessor`'s defaults. A top-k of -1 is no limit."""

    nms: str = "multiclass"
    score_threshold: float = 0.25
    nms_top_k: int = 1000
    keep_top_k: int = 100
    normalized: bool = True
    background_label: int = -1
    # Only greedy NMS reads these two.
    nms_threshold: float = 0.45
    nms_eta: float = 1.0
    # Only matrix NMS reads these three.
    post_threshold: float = 0.0
    use_gaussian: bool = False
    gaussian_sigma: float = 2.0

    @classmethod
    def checked(cls, **given: Any) -> Selection:
        """The selection with these keywords. A `post_threshold` of None is the score threshold."""
        values = {**vars(cls()), "post_threshold": None, **given}
        if values["post_threshold"] is None:
            values["post_threshold"] = values["score_threshold"]
        return cls(**{name: _CHECKS.get(name, checks.real)(name, v) for name, v in values.items()})


def _count(name: str, value: object) -> int:
    return min(checks.integer(name, value, -1), _INT32_MAX)


_CHECKS: dict[str, Callable[[str, object], Any]] = {
    "nms": lambda name, value: checks.choice(name, value, ("multiclass", "matrix")),
    **dict.fromkeys(("nms_top_k", "keep_top_k", "background_label"), _count),
    **dict.fromkeys(("normalized", "use_gaussian"), checks.flag),
}
