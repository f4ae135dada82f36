"""Co-simulation takes a plain folder of Verilog, and goes red when one line of it is wrong."""

import re

import pytest
import pywellen

from accuracy import ROOT
from benches import cosim

pytestmark = pytest.mark.slow


@pytest.fixture
def run_changed(tmp_path):
    """Runs one cocotb test on the RTL as a single file with no list, as Vitis leaves none."""

    def run(line, changed, waves=False):
        rtl = ROOT / "vivado/rtl/yolo_box"
        text = "".join(
            (rtl / name).read_text() for name in (rtl / "yolo_box.f").read_text().split()
        )
        assert text.count(line) == 1
        folder = tmp_path / "verilog"
        folder.mkdir()
        (folder / "yolo_box.sv").write_text(text.replace(line, changed))
        (bus_bits,) = cosim.bus_widths("yolo_box", folder)
        options = {"test": "packets_that_end_early_or_late", "waves": waves}
        cosim.run("yolo_box", "benches.yolo_box_cocotb", bus_bits, tmp_path, folder, **options)

    return run


def test_an_equal_design_passes(run_changed):
    run_changed("assign dst_TKEEP = '1;", "assign dst_TKEEP = dst_TSTRB;")


@pytest.mark.parametrize(
    ("line", "broken", "complaint"),
    [
        (
            "upper_q - cost_t'(fall_q)",
            "upper_q + cost_t'(fall_q)",
            ", packet 0: the result of (head 0, image 0, anchor 0, cell ",
        ),
        ("assign dst_TKEEP = '1;", "assign dst_TKEEP = '1 >> dst_TLAST;", "a partial beat"),
    ],
)
def test_a_broken_line_fails(line, broken, complaint, run_changed):
    with pytest.raises(AssertionError, match=re.escape(complaint)):
        run_changed(line, broken)


def test_a_failed_assertion_is_named_and_leaves_a_whole_waveform(run_changed, tmp_path):
    """The output is right all the same, so nothing but the assertion fails."""
    with pytest.raises(AssertionError, match=r"Assertion failed in .*a_long_stride_leaves_an_item"):
        run_changed("pop && stride != 1 |-> stride != '0", "pop |-> stride == '0", waves=True)
    waveform = pywellen.Waveform(str(tmp_path / cosim.WAVES_FILE))
    assert len(waveform["yolo_box.dst_TVALID"].signal) > 4
