import pytest

from yolobox.ops import postprocess, preprocess, resize, yolo_box


@pytest.fixture(params=["cpu", "sim:kv260", "sim:pynq-z2"])
def place(request):
    return request.param


@pytest.fixture
def no_device(monkeypatch):
    """Opening any back end fails the test."""

    def refuse(place):
        pytest.fail(f"{place} was opened")

    for module in (yolo_box, resize, postprocess, preprocess):
        monkeypatch.setattr(module, "open_backend", refuse)
