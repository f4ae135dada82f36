"""The cocotb test that runs a user's own frame, from the recording $YOLOBOX_RECORDING."""

import os

import cocotb
import numpy as np

from benches.kernel_bench import KernelBench
from benches.yolo_box_jobs import make_job
from yolobox.fpga import tiling
from yolobox.hw.settings import head_settings
from yolobox.hw.yolo_box import SLOTS
from yolobox.models import recording
from yolobox.ops.postprocess import Postprocessor

_THRESHOLD = 0.25


def jobs_of(path, rng, bus_bytes):
    """The frame as one job, as the driver sends it; as a job a tile if the chip cannot hold it."""
    model, tensors, sizes = recording.load(path)
    ready, tensors = Postprocessor._from_model(model, {"place": "cpu"})._converted(tensors)
    specs, sizes = ready.spec.heads, ready.spec.decode_sizes(sizes)
    assert specs, "only heads with anchors can be co-simulated"
    if len(specs) <= SLOTS and all(map(tiling.fits_chip, specs)):
        heads = [head_settings(spec, _THRESHOLD) for spec in specs]
        yield make_job(rng, heads, tensors, bus_bytes, sizes=sizes)
        return
    for spec, x in zip(specs, tensors, strict=True):
        for tile in tiling.tiles(spec, lambda piece: True):
            part = np.empty(tiling.part(spec, tile).shape, x.dtype)
            tiling.copy_tile(part, x, spec, tile)
            head = head_settings(spec, _THRESHOLD, tile)
            yield make_job(rng, [head], [part], bus_bytes, sizes=sizes[tiling.slices(tile)[0]])


@cocotb.test
async def the_recording(dut):
    bench = await KernelBench.start(dut, 1)
    for job in jobs_of(os.environ["YOLOBOX_RECORDING"], bench.rng, bench.bus_bytes):
        await bench.run(job)
