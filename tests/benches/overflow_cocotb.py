"""The cocotb tests that overflow yolo_box's two buffers of candidates."""

import itertools

import cocotb

from benches import free_jobs
from benches import yolo_box_frames as frames
from benches.kernel_bench import KernelBench
from yolobox.hw.select import CANDIDATES


@cocotb.test
async def one_candidate_too_many_for_the_selection(dut):
    bench = await KernelBench.start(dut, 1)
    await bench.run_back_to_back(
        list(frames.capacity_jobs(bench.rng, bench.bus_bytes, (CANDIDATES + 1, 3)))
    )


@cocotb.test
async def one_hit_too_many_waits_for_its_box(dut):
    bench = await KernelBench.start(dut, 2)
    (too_many,) = itertools.islice(free_jobs.limit_jobs(bench.rng, bench.bus_bytes), 1, 2)
    after = free_jobs.job_of(bench.rng, bench.bus_bytes, rows=2, form="split")
    await bench.run_back_to_back([too_many, after])
