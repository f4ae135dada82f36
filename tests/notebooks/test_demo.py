"""What the notebooks take from `yolobox.demo`."""

import sys

import pytest

import yolobox as yb
from yolobox import boards, demo
from yolobox.fpga import overlay
from yolobox.fpga.pynq_api import Device
from yolobox.models import recording


def test_the_photo_is_the_recorded_one():
    assert [list(demo.photo().shape[:2])] == recording.load(demo.HEADS).sizes.tolist()


def test_the_photo_without_matplotlib(monkeypatch):
    monkeypatch.setitem(sys.modules, "matplotlib", None)
    with pytest.raises(yb.Error, match=r"Matplotlib.*pip install"):
        demo.photo()


def test_the_overlay_is_loaded_once():
    first = demo.overlay("sim:pynq-z2")
    downloads = first.device.downloads
    second = demo.overlay("sim:pynq-z2")
    assert yb.attach(first) == yb.attach(second) == yb.SimPlace("pynq-z2")
    assert second.device.downloads == downloads
    assert second.yolo_box.kernel is first.yolo_box.kernel


def test_a_board_never_falls_back_to_the_simulator(monkeypatch):
    monkeypatch.delenv("YOLOBOX_PLACE", raising=False)
    monkeypatch.setattr(boards, "host", lambda: boards.load("kv260"))
    monkeypatch.setattr(overlay, "_devices", {})
    monkeypatch.setattr(Device, "_devices", [], raising=False)
    with pytest.raises(yb.DeviceError, match="fpga:0"):
        demo.overlay()


def test_the_cpu_has_no_overlay():
    with pytest.raises(yb.ParamError, match="cpu has no overlay"):
        demo.overlay("cpu")
