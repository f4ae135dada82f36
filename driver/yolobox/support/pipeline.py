"""Frames through a chain of threads, with their results in order."""

from __future__ import annotations

import itertools
import threading
from collections import defaultdict
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue
from typing import Any

Work = Generator[None, None, Any]

_PATIENCE_SECONDS = 1  # A stream that closes waits this long for a camera that is being read.
_END = object()


def pipeline(
    frames: Iterator[Any], work: Callable[[Any, int], Work], depth: int
) -> Generator[Any, None, None]:
    """Give what `work(frame, slot)` returns for each frame, as soon as it is ready.

    `work` starts on the thread that reads the frames, and moves on to another at each `yield`.
    Up to `depth` frames are in flight, each with its own `slot` below `depth`, which is not used
    again until the next result is asked for. An exception comes after the earlier frames' results.
    With a depth of 1, all runs on the caller's thread.
    """
    threads: dict[int, ThreadPoolExecutor] = defaultdict(
        lambda: ThreadPoolExecutor(1, "yolobox-stream")
    )
    results: SimpleQueue[Future[Any]] = SimpleQueue()
    slots, starting, closed = threading.Semaphore(depth), threading.Lock(), threading.Event()

    def advance(job: Work, result: Future[Any], stage: int) -> None:
        try:
            if not closed.is_set():
                next(job)
                threads[stage].submit(advance, job, result, stage + 1)
        except StopIteration as end:
            result.set_result(end.value)
        except BaseException as error:
            result.set_exception(error)

    def read() -> None:
        for slot in itertools.cycle(range(depth)):
            if slots.acquire() and closed.is_set():
                return
            results.put(result := Future[Any]())
            try:
                frame = next(frames)
            except StopIteration:
                return result.set_result(_END)
            except BaseException as error:
                return result.set_exception(error)
            with starting:
                advance(work(frame, slot), result, 0)

    if depth == 1:
        yield from (_finish(work(frame, 0)) for frame in frames)
        return
    reader = threading.Thread(target=read, name="yolobox-reader", daemon=True)
    reader.start()
    try:
        while (value := results.get().result()) is not _END:
            yield value
            slots.release()
    finally:
        closed.set()
        slots.release()
        with starting:
            for stage in itertools.takewhile(threads.__contains__, itertools.count()):
                threads[stage].shutdown()
        reader.join(_PATIENCE_SECONDS)


def _finish(job: Work) -> Any:
    try:
        while True:
            next(job)
    except StopIteration as end:
        return end.value
