"""An overlay that was built from an earlier release still resizes."""

import hashlib
import subprocess

import numpy as np
import pytest

import yolobox as yb
from accuracy import ROOT
from benches import resize_jobs as jobs
from sim.echo import open_board
from yolobox.fpga.resize import Resize
from yolobox.golden import resize as golden
from yolobox.hw import resize_v1
from yolobox.hw.resize import REGISTERS
from yolobox.hw.resize_jobs import Band
from yolobox.sim.design import KERNELS, KernelDesign

VERSION_1 = "86dea010180aa9d9e9999f11ed10474e3649ca11"  # a commit whose RTL has it
LEVELS = bytes(range(256)) * 3


@pytest.fixture(scope="module")
def version_1(tmp_path_factory):
    folder = tmp_path_factory.mktemp("version-1")
    archive = subprocess.run(
        ["git", "archive", VERSION_1, "vivado/rtl"], cwd=ROOT, capture_output=True
    )
    if archive.returncode:
        pytest.skip("this checkout has no history")
    subprocess.run(["tar", "-x"], input=archive.stdout, cwd=folder, check=True)
    registers = {name: offset for name, offset in REGISTERS.items() if offset < 0x60}
    return KernelDesign("resize", folder / "vivado/rtl", 7, registers)


@pytest.mark.slow
@pytest.mark.parametrize(("board", "length_bits"), [("kv260", 26), ("pynq-z2", 14)])
def test_the_rtl_of_version_1(version_1, board, length_bits):
    kernel = open_board(board, [version_1], dma_length_bits=length_bits).kernel(Resize)
    assert kernel.version == 1
    rng = np.random.default_rng(1)
    specs = [jobs.random_spec(rng, 300) for _ in range(100)]
    specs += [jobs.spec_of((9, 9), (4000, 200)), *(jobs.ROUNDED_SPECS if length_bits > 14 else [])]
    for spec in specs:
        image = jobs.random_image(rng, spec)
        assert np.array_equal(kernel.resize(image, spec), golden.resize(image, spec)), spec


@pytest.mark.parametrize(
    ("spec", "band", "digest"),
    [
        (
            jobs.spec_of((1920, 1080), (416, 416), swap_rb=True, levels=LEVELS),
            None,
            "a808bcb08ca304e5",
        ),
        (jobs.spec_of((7, 9), (50, 61), 1), None, "4735c9bf28b8d779"),
        (
            jobs.spec_of((33, 400), (20, 90), 4),
            Band(range(96, 200), range(23, 44)),
            "bdf4e106a66f2392",
        ),
    ],
)
def test_version_1_gets_what_its_own_driver_sent(spec, band, digest):
    wanted = resize_v1.settings(spec, band or Band.whole(spec))
    tables = b"".join(wanted.tables.values())
    writes = [(at, int(word)) for at, word in wanted.writes(sum(wanted.tables), len(tables))]
    assert hashlib.sha256(repr(writes).encode() + tables).hexdigest()[:16] == digest


def test_a_later_version_is_refused(monkeypatch):
    monkeypatch.setattr(Resize, "newest_version", 1)
    overlay = open_board(kernels=KERNELS)
    with pytest.raises(yb.DeviceError, match="its version number is 2, not 1"):
        overlay.kernel(Resize)
