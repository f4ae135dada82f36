"""The driver refuses a resize kernel whose interface it does not know."""

import pytest

import yolobox as yb
from sim.echo import open_board
from yolobox.fpga.resize import Resize
from yolobox.sim.design import KERNELS


def test_a_later_version_is_refused(monkeypatch):
    monkeypatch.setattr(Resize, "newest_version", 1)
    overlay = open_board(kernels=KERNELS)
    with pytest.raises(yb.DeviceError, match="its version number is 2, not"):
        overlay.kernel(Resize)
