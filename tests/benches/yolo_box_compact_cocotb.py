"""The cocotb tests of yolo_box's compact build. tests/kernel/test_compact_rtl.py runs them."""

import cocotb

from benches import yolo_box_frames as frames
from benches.kernel_bench import KernelBench


@cocotb.test
async def all_that_it_takes_under_random_stalls(dut):
    bench = await KernelBench.start(dut, 1)
    for job in frames.compact_jobs(bench.rng, bench.bus_bytes, 2, rows=2):
        bench.stall_streams()
        await bench.run(job)


@cocotb.test
async def none_exactly_full_and_one_too_many(dut):
    bench = await KernelBench.start(dut, 2)
    for job in frames.capacity_jobs(bench.rng, bench.bus_bytes):
        bench.stall_streams()
        await bench.run(frames.for_compact(job))
