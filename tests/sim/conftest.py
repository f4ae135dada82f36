import pytest

from faults.rig import BOARDS_AND_EXECUTORS
from sim.echo import Echo, open_board


@pytest.fixture(scope="session", params=BOARDS_AND_EXECUTORS, ids="-".join)
def shared_echo(request):
    board, executor = request.param
    echo = open_board(board, cma_mib=128).kernel(Echo)
    echo.executor = executor
    return echo


@pytest.fixture
def echo(shared_echo):
    """The driver of an echo kernel just after a reset, at each bus width."""
    shared_echo.reset()
    shared_echo.device.set_dma_timing()
    return shared_echo


@pytest.fixture
def through_pynq(echo, monkeypatch):
    """Has every access of `echo` pass the device's Python methods, where a test can watch it."""
    monkeypatch.setattr(echo, "executor", "python")
