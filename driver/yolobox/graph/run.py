"""What `Graph.submit` gives."""

from __future__ import annotations

import os
from collections.abc import Generator
from concurrent.futures import Future
from typing import Any

from ..errors import GraphError


class Run(Future[None]):
    """A Future that can also be awaited."""

    def __init__(self) -> None:
        super().__init__()
        self._process = os.getpid()

    def result(self, timeout: float | None = None) -> None:
        self._check_process()
        return super().result(timeout)

    def exception(self, timeout: float | None = None) -> BaseException | None:
        self._check_process()
        return super().exception(timeout)

    def __await__(self) -> Generator[Any, None, None]:
        import asyncio  # It is slow to import on a board.

        self._check_process()
        return asyncio.wrap_future(self).__await__()

    def _check_process(self) -> None:
        if os.getpid() != self._process and not self.done():
            raise GraphError("this run was submitted before a fork: submit another in this process")
