"""Frames through a chain of threads, with their results in order."""

from __future__ import annotations

import atexit
import itertools
import os
import threading
from collections import defaultdict, deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from queue import SimpleQueue
from typing import Any

from ..errors import Error

Work = Generator[None, None, Any]

_PATIENCE_SECONDS = 1  # A stream that closes waits this long for a camera that is being read.
_END = object()


def pipeline(
    frames: Iterator[Any], work: Callable[[Any, int], Work], depth: int, latest: bool = False
) -> Generator[Any, None, None]:
    """Give what `work(frame, slot)` returns for each frame, as soon as it is ready.

    `work` starts on the thread that reads the frames, and moves on to another at each `yield`.
    Up to `depth` frames are in flight, each with its own `slot` below `depth`, which is not used
    again until the next result is asked for. An exception comes after the earlier frames' results.
    With a depth of 1, all runs on the caller's thread. With `latest`, only the newest frame
    is taken each time.
    """
    process, newest = os.getpid(), _Newest(frames) if latest else None
    frames = newest or frames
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

    def close() -> None:
        atexit.unregister(close)
        if os.getpid() != process or closed.is_set():
            return
        closed.set()
        slots.release()
        if newest:
            newest.close()
        with starting:
            for stage in itertools.takewhile(threads.__contains__, itertools.count()):
                threads[stage].shutdown()
        reader.join(_PATIENCE_SECONDS)

    if depth == 1:
        yield from (_finish(work(frame, 0)) for frame in frames)
        return
    reader = threading.Thread(target=read, name="yolobox-reader", daemon=True)
    reader.start()
    atexit.register(close)  # Python would otherwise end the reader in the middle of a call.
    try:
        while (value := results.get().result()) is not _END:
            yield value
            if os.getpid() != process:
                raise Error("a stream cannot go on after a fork: start another in this process")
            slots.release()
    finally:
        close()


class _Newest(Iterator[Any]):
    """Reads frames as fast as they come, and gives the newest one that it has not given yet."""

    def __init__(self, frames: Iterator[Any]) -> None:
        self._held: deque[Any] = deque(maxlen=1)
        self._end: BaseException | None = None  # It is raised once the last frame is taken.
        self._changed = threading.Condition()
        self._thread = threading.Thread(None, self._read, "yolobox-camera", [frames], daemon=True)
        self._thread.start()

    def __next__(self) -> Any:
        with self._changed:
            self._changed.wait_for(lambda: self._held or self._end)
            if self._end and not self._held:
                raise self._end
            return self._held.pop()

    def close(self) -> None:
        self._stop(StopIteration())
        self._thread.join(_PATIENCE_SECONDS)

    def _read(self, frames: Iterator[Any]) -> None:
        try:
            while self._end is None:
                frame = next(frames)
                with self._changed:
                    self._held.append(frame)
                    self._changed.notify()
        except BaseException as error:
            self._stop(error)

    def _stop(self, end: BaseException) -> None:
        with self._changed:
            self._end = end
            self._changed.notify()


def _finish(job: Work) -> Any:
    try:
        while True:
            next(job)
    except StopIteration as end:
        return end.value
