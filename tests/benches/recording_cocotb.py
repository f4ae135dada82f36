"""The cocotb test that runs a user's own frame, from the recording $YOLOBOX_RECORDING."""

import os

import cocotb

from benches import recording_jobs
from benches.kernel_bench import KernelBench


@cocotb.test
async def the_recording(dut):
    bench = await KernelBench.start(dut, 1)
    for job in recording_jobs.jobs_of(os.environ["YOLOBOX_RECORDING"], bench.rng, bench.bus_bytes):
        await bench.run(job)
