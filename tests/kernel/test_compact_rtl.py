"""Co-simulation of yolo_box's compact build, at the width of the boards that carry a DPU."""

import pytest

from benches import cosim

MODULE = "benches.yolo_box_compact_cocotb"


@pytest.mark.slow
@pytest.mark.skipif(128 not in cosim.bus_widths("yolo_box"), reason="other RTL has no parameters")
@pytest.mark.parametrize("test", cosim.test_names(MODULE))
def test_the_compact_build(test, tmp_path):
    cosim.run("yolo_box", MODULE, 128, tmp_path, test=test, COMPACT=1)
