"""Timing calls side by side, so that a change in the machine's load meets all of them alike."""

from __future__ import annotations

import random
import time
from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

_BLOCK = 5
_COPY_BYTES = 64 * 2**20  # beyond the caches


class Effort(NamedTuple):
    rounds: int  # at least
    seconds: float  # at least, for one piece of work


FULL, QUICK = Effort(7, 2.0), Effort(2, 0.1)


class Timing(NamedTuple):
    """In seconds."""

    median: float
    spread: float  # from the first quartile to the third
    cold: float  # the median of the calls that follow another contender's
    processor: float  # the median of the blocks' mean processor time, over all threads


def race(calls: Mapping[str, Callable[[], object]], effort: Effort) -> dict[str, Timing]:
    """In each round, each call runs a block of times. The first of a block is the cold one."""
    blocks: dict[str, list[list[float]]] = {name: [] for name in calls}
    order, rng = list(calls), random.Random(0)
    end, rounds = time.perf_counter() + effort.seconds, 0
    while rounds < effort.rounds or time.perf_counter() < end:
        for name in order:
            cold, start = seconds(calls[name]), time.process_time()
            warm = [seconds(calls[name]) for _ in range(_BLOCK - 1)]
            blocks[name].append([cold, (time.process_time() - start) / len(warm), *warm])
        last = order[-1]
        rng.shuffle(order)
        if order[0] == last:  # it would still be warm
            order.reverse()
        rounds += 1
    return {name: _timing(times) for name, times in blocks.items()}


def seconds(call: Callable[[], object]) -> float:
    """Freeing the result is part of the time."""
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def memory_bandwidth() -> float:
    """Bytes read and written a second by one thread's long copy, at best."""
    source, target = np.ones((2, _COPY_BYTES), np.uint8)
    return 2 * _COPY_BYTES / min(seconds(lambda: np.copyto(target, source)) for _ in range(5))


def _timing(blocks: Sequence[Sequence[float]]) -> Timing:
    """Each block is the cold call's time, the warm ones' processor time, and their times."""
    times = np.array(blocks)
    low, median, high = np.percentile(times[:, 2:], [25, 50, 75]).tolist()
    return Timing(median, high - low, *np.median(times[:, :2], axis=0).tolist())
