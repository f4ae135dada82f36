"""The cocotb tests of yolo_box. tests/cosim runs them."""

import cocotb
from cocotb.triggers import ClockCycles

from benches import filter_jobs, free_jobs, skipping_jobs
from benches import yolo_box_frames as frames
from benches import yolo_box_jobs as jobs
from benches.kernel_bench import KernelBench
from cases import random_spec
from yolobox.hw.control import ApCtrl, Control
from yolobox.hw.yolo_box import REGISTERS
from yolobox.spec import Layout


@cocotb.test
async def a_job_straight_after_reset_is_empty(dut):
    bench = await KernelBench.start(dut, 1)
    await bench.run(jobs.empty_job(bench.rng, bench.bus_bytes)._replace(writes=[]))


@cocotb.test
async def random_jobs_under_random_stalls(dut):
    bench = await KernelBench.start(dut, 2)
    for job in jobs.random_jobs(bench.rng, bench.bus_bytes, 3, rows=2):
        bench.stall_streams()
        await bench.run(job)


@cocotb.test
async def dead_cells_are_skipped(dut):
    bench = await KernelBench.start(dut, 21)
    for job in skipping_jobs.random_jobs(bench.rng, bench.bus_bytes, 4, images=1, rows=4):
        bench.stall_streams()
        await bench.run(job)


@cocotb.test
async def zero_points_and_best_classes(dut):
    bench = await KernelBench.start(dut, 11)
    for job in frames.quantised_jobs(bench.rng, bench.bus_bytes, 2, images=1, rows=2):
        bench.stall_streams()
        await bench.run(job)


@cocotb.test
async def class_cutoffs_and_tied_classes(dut):
    bench = await KernelBench.start(dut, 14)
    for job in filter_jobs.random_jobs(bench.rng, bench.bus_bytes, 2, images=1, rows=2):
        bench.stall_streams()
        await bench.run(job)


@cocotb.test
async def whole_frames_under_random_stalls(dut):
    bench = await KernelBench.start(dut, 12)
    for job in frames.frame_jobs(bench.rng, bench.bus_bytes, 3, rows=2, class_num=3):
        bench.stall_streams()
        await bench.run(job)


@cocotb.test
async def tables_and_tiles(dut):
    bench = await KernelBench.start(dut, 3)
    await bench.run(jobs.every_table_entry_job(bench.rng, bench.bus_bytes))
    await bench.run(jobs.corner_tile_job(bench.rng, bench.bus_bytes))


@cocotb.test
async def jobs_back_to_back(dut):
    bench = await KernelBench.start(dut, 4)
    work = list(jobs.random_jobs(bench.rng, bench.bus_bytes, 1, images=1, rows=1))
    work.insert(3, jobs.empty_job(bench.rng, bench.bus_bytes))
    await bench.run_back_to_back(work)


@cocotb.test
async def packets_that_end_early_or_late(dut):
    bench = await KernelBench.start(dut, 5)
    good = jobs.plain_job(bench.rng, bench.bus_bytes)
    bench.stall_streams()
    await bench.run_back_to_back([*good.misframed(bench.bus_bytes), good])


@cocotb.test
async def reset_in_mid_job(dut):
    bench = await KernelBench.start(dut, 6)
    for layout, threshold, clocks in [
        (Layout.NCHW, None, 5),
        (Layout.NCHW, 0.0, 45),
        (Layout.NHWC, None, 100),
        (Layout.NHWC, 0.01, 130),
    ]:
        shape = {"images": 1, "rows": 4, "cols": 5, "class_num": 11}
        spec = random_spec(bench.rng, layout, iou_aware=True, conf_thresh=0.0, **shape)
        bench.stall_streams()
        await bench.reset_during(
            jobs.job_of(bench.rng, [spec], bench.bus_bytes, threshold, 9), clocks
        )


@cocotb.test
async def registers_under_stalls(dut):
    bench = await KernelBench.start(dut, 7)
    control = bench.control
    write, read = control.write_if, control.read_if
    for port in (
        write.aw_channel,
        write.w_channel,
        write.b_channel,
        read.ar_channel,
        read.r_channel,
    ):
        bench.stall(port, 0.5)
    assert await control.read_dword(Control.AP_CTRL) == ApCtrl.IDLE
    for offset in REGISTERS.values():
        assert await control.read_dword(offset) == 0
        await control.write_dword(offset, 0x11223300 + offset)
        await control.write(offset + 2, b"\xee")
    for offset in REGISTERS.values():
        assert await control.read_dword(offset) == 0x11EE3300 + offset
    await bench.run(jobs.plain_job(bench.rng, bench.bus_bytes))


@cocotb.test
async def a_start_in_mid_job_is_lost(dut):
    bench = await KernelBench.start(dut, 9)
    job = jobs.plain_job(bench.rng, bench.bus_bytes)
    await bench.launch(job)
    await ClockCycles(dut.ap_clk, 50)
    assert await bench.control.read_dword(Control.AP_CTRL) == ApCtrl.START
    await bench.control.write_dword(Control.AP_CTRL, ApCtrl.START)
    bench.feed(job)
    await bench.collect(job)
    await ClockCycles(dut.ap_clk, 50)
    assert await bench.control.read_dword(Control.AP_CTRL) == (
        ApCtrl.DONE | ApCtrl.IDLE | ApCtrl.READY
    )


@cocotb.test
async def auto_restart_repeats_a_job(dut):
    bench = await KernelBench.start(dut, 10)
    job = jobs.plain_job(bench.rng, bench.bus_bytes)
    await bench.launch(job)
    await bench.control.write_dword(Control.AP_CTRL, ApCtrl.AUTO_RESTART)
    for restarts in (True, False):
        bench.feed(job)
        await bench.collect(job)
        await ClockCycles(dut.ap_clk, 50)
        assert bool(await bench.control.read_dword(Control.AP_CTRL) & ApCtrl.START) == restarts
        await bench.control.write_dword(Control.AP_CTRL, 0)


@cocotb.test
async def done_and_its_interrupt(dut):
    bench = await KernelBench.start(dut, 8)
    job = jobs.plain_job(bench.rng, bench.bus_bytes)
    await bench.control.write_dword(Control.GIE, 1)
    await bench.control.write_dword(Control.IER, 1)
    await bench.launch(job)
    await ClockCycles(dut.ap_clk, 100)
    assert not await bench.control.read_dword(Control.AP_CTRL) & (ApCtrl.DONE | ApCtrl.IDLE)
    assert not dut.interrupt.value

    bench.feed(job)
    await bench.collect(job)
    await ClockCycles(dut.ap_clk, 50)
    assert dut.interrupt.value
    assert await bench.control.read_dword(Control.AP_CTRL) & ApCtrl.DONE
    assert not await bench.control.read_dword(Control.AP_CTRL) & ApCtrl.DONE  # cleared by a read
    assert await bench.control.read_dword(Control.ISR) == 1
    await bench.control.write_dword(Control.ISR, 1)
    await ClockCycles(dut.ap_clk, 4)
    assert not dut.interrupt.value


@cocotb.test
async def anchor_free_jobs_under_random_stalls(dut):
    bench = await KernelBench.start(dut, 13)
    for job in free_jobs.random_jobs(bench.rng, bench.bus_bytes, 8, rows=2):
        bench.stall_streams()
        await bench.run(job)
