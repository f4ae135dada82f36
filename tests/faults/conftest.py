import numpy as np
import pytest

import yolobox as yb
from faults import rig
from yolobox.sim.faults import Fault


@pytest.fixture(scope="session", params=rig.BOARDS_AND_EXECUTORS, ids="-".join)
def shared_place(request):
    board, executor = request.param
    place = yb.attach(rig.load(rig.new_device(board)))
    for kernel in rig.kernels(place):
        kernel.executor = executor
    return place


@pytest.fixture
def place(shared_place):
    """Each bus width and executor. No test may download to the board again, or put it at risk."""
    yield shared_place
    shared_place.device.inject(Fault.NONE)
    assert (shared_place.device.downloads, shared_place.device.hazards) == (1, [])


@pytest.fixture
def rng():
    return np.random.default_rng(7)
