import numpy as np
import pytest


@pytest.fixture
def saved(tmp_path):
    def save(data, name="model.onnx"):
        (tmp_path / name).write_bytes(data)
        return tmp_path / name

    return save


@pytest.fixture
def assert_same():
    def check(got, expected):
        for ours, theirs in zip(got, expected, strict=True):
            for field in ("xyxy", "confidence", "class_id"):
                np.testing.assert_array_equal(getattr(ours, field), getattr(theirs, field))
        assert sum(map(len, expected)) >= len(expected) > 0

    return check
