import pytest

from yolobox.cpu import CpuBackend
from yolobox.fpga.backend import FpgaBackend


@pytest.fixture(params=["cpu", "sim:kv260", "sim:pynq-z2"])
def place(request):
    return request.param


@pytest.fixture
def no_device(monkeypatch):
    """Opening any back end fails the test."""

    def refuse(backend, *place):
        pytest.fail(f"a {type(backend).__name__} was opened")

    for backend in (CpuBackend, FpgaBackend):
        monkeypatch.setattr(backend, "__init__", refuse)
