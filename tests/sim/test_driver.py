"""The driver that kernels share: jobs, their cost, faults and recovery."""

import itertools
import signal
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from sim.echo import BEATS, PER_PACKET, STALL, Echo, noise, open_board
from yolobox.errors import DeviceError
from yolobox.fpga import dma, kernel
from yolobox.fpga.buffers import OutOfMemoryError, Staging
from yolobox.profiling import profile


def spy(monkeypatch, owner, name):
    """The list of the arguments of every later call to a method."""
    calls, method = [], getattr(owner, name)
    monkeypatch.setattr(owner, name, lambda *args: (calls.append(args), method(*args))[1])
    return calls


def test_identity(echo):
    assert echo.bus_bytes == echo.alignment == echo.device.board.bus_bytes
    assert (echo.capacity, echo.max_transfer) == (1234, 2**26 - 1)


@pytest.mark.parametrize(
    ("owner", "name", "field"), [(kernel, "MAGIC", "magic"), (Echo, "kernel_id", "kernel")]
)
def test_an_unknown_kernel_is_refused(monkeypatch, owner, name, field):
    monkeypatch.setattr(owner, name, 77)
    with pytest.raises(DeviceError, match=rf"its {field} number is \d+, not 77"):
        open_board().kernel(Echo)


def test_opens_a_board_that_another_program_left_halted():
    overlay = open_board()
    overlay.echo.dma.write(0x28, 64)  # from address 0
    assert overlay.echo.dma.sendchannel.error
    overlay.kernel(Echo).assert_works()


@pytest.mark.parametrize("nbytes", [1, 15, 16, 17, 100_001])
def test_any_length_comes_back(echo, nbytes):
    echo.assert_works(nbytes)


def test_a_job_in_several_packets(echo):
    data = noise(1000 * echo.bus_bytes)
    source, target = echo.spans(data)
    echo.set(PER_PACKET, 300)
    with profile() as p:
        packets = echo.run(source, target.part(0, 300 * echo.bus_bytes + 16))
    assert [packet.trailer["count"] // echo.bus_bytes for packet in packets] == [300, 300, 300, 100]
    assert np.array_equal(np.concatenate([packet.payload for packet in packets]), data)
    assert p.cycles == 1000 + 4 * 16 // echo.bus_bytes  # arming again costs no cycle
    assert (p.bytes_out, p.copied_bytes) == (data.nbytes + 4 * 16, 900 * echo.bus_bytes)


def test_the_cost_of_a_repeated_job_is_small_and_all_counted(echo, monkeypatch):
    source, target = echo.spans(noise(4096))
    echo.run(source, target)
    reads = spy(monkeypatch, echo.device, "read_registers")
    writes = spy(monkeypatch, echo.device, "write_registers")
    with profile() as p:
        echo.set(BEATS, np.int64(4096 // echo.bus_bytes))
        echo.run(source, target)
    assert (p.register_writes, p.register_reads, p.allocations, p.copied_bytes) == (7, 5, 0, 0)
    assert (len(writes), len(reads)) == (p.register_writes, p.register_reads + p.polls)
    assert (p.bytes_in, p.bytes_out) == (4096, 4096 + 16)


def test_set_takes_negative_values(echo):
    echo.set(BEATS, np.int32(-2))
    assert echo.read(BEATS) == 0xFFFF_FFFE


def test_only_the_bytes_that_move_are_synced(echo, monkeypatch):
    source, target = echo.allocate(8192).part(1024, 64), echo.allocate(8192).part(2048, 4096)
    source.array[:] = noise(64)
    echo.set(BEATS, 64 // echo.bus_bytes)
    flushes = spy(monkeypatch, echo.device, "flush")
    invalidates = spy(monkeypatch, echo.device, "invalidate")
    assert np.array_equal(echo.run(source, target)[0].payload, noise(64))
    assert [call[1::2] for call in flushes + invalidates] == [(1024, 64), (2048, 64 + 16)]


def test_a_job_keeps_no_buffer_alive(echo):
    before = echo.device.memory.used
    echo.assert_works()
    assert echo.device.memory.used == before


def test_bad_spans_are_refused_before_the_hardware_starts():
    echo = open_board(dma_length_bits=14).kernel(Echo)
    good, freed = echo.allocate(16384), echo.allocate(64)
    freed.buffer.freebuffer()
    for span, message in [
        (good, "16,383 bytes"),
        (good.part(0, 0), "not 0"),
        (good.part(8, 64), "aligned to 16"),
        (good._replace(offset=2**32, nbytes=64), "32-bit addresses"),
        (freed, "freed"),
        (open_board().kernel(Echo).allocate(64), "another device"),
    ]:
        for spans in ((span, good.part(0, 64)), (None, span)):
            with profile() as p, pytest.raises(DeviceError, match=message):
                echo.run(*spans)
            assert p.register_writes == 0


@pytest.mark.parametrize(("extra_beats", "message"), [(1, "short packet"), (-1, "long packet")])
def test_recovers_from_a_packet_of_the_wrong_length(echo, extra_beats, message):
    spans = echo.spans(noise(1024))
    echo.set(BEATS, 1024 // echo.bus_bytes + extra_beats)
    with pytest.raises(DeviceError, match=message):
        echo.run(*spans)
    echo.assert_works()


def test_recovers_from_output_that_overflows_its_buffer(echo):
    source, target = echo.spans(noise(1000))
    with pytest.raises(DeviceError, match=r"S2MM.*internal error"):
        echo.run(source, target.part(0, 512))
    echo.assert_works(1000)  # the same register value as before, which the reset has wiped


def test_a_send_error_is_named_while_waiting_to_receive(echo):
    source, target = echo.spans(noise(1000))
    source.buffer.device_address = 0
    with pytest.raises(DeviceError, match=r"MM2S.*decode error"):
        echo.run(source, target)
    echo.assert_works()


def test_recovers_from_a_dma_that_was_stopped(echo):
    spans = echo.spans(noise(1000))
    echo.device.write_registers(echo.device.ip_dict["echo/dma"]["phys_addr"], bytes(4))
    with pytest.raises(DeviceError, match=r"MM2S.*halted"):
        echo.run(*spans)
    echo.assert_works()


def test_a_stalled_kernel_times_out(echo, monkeypatch):
    monkeypatch.setattr(echo, "timeout_cycles", 50_000)
    echo.set(STALL, 1)
    with pytest.raises(DeviceError, match=r"timed out .* waiting for .*S2MM"):
        echo.run(*echo.spans(noise(1000)))
    monkeypatch.undo()
    echo.assert_works()


def test_input_that_is_never_read_times_out(echo, monkeypatch):
    monkeypatch.setattr(echo, "timeout_cycles", 50_000)
    with pytest.raises(DeviceError, match=r"timed out .* waiting for .*MM2S"):
        echo.run(echo.allocate(64), echo.allocate(64))
    monkeypatch.undo()
    echo.assert_works()


def test_a_dma_that_will_not_reset_keeps_its_buffers_and_is_tried_again(echo, monkeypatch):
    before = echo.device.memory.used
    monkeypatch.setattr(dma, "_RESET_CYCLES", 50_000)
    monkeypatch.setattr(echo.device, "read_registers", lambda address, length: b"\5\0\0\0")
    with pytest.raises(DeviceError, match="halted"):
        echo.run(*echo.spans(noise(1000)))
    with pytest.raises(DeviceError, match="waiting for the DMA to reset"):
        echo.set(BEATS, 1)
    assert echo.device.memory.used > before
    monkeypatch.undo()
    echo.assert_works()


def test_a_real_signal_interrupts_a_wait(echo):
    echo.set(STALL, 1)
    spans = echo.spans(noise(1000))
    previous = signal.signal(signal.SIGVTALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            signal.setitimer(signal.ITIMER_VIRTUAL, 0.05)
            echo.run(*spans)
    finally:
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        signal.signal(signal.SIGVTALRM, previous)
    echo.assert_works()


def test_ctrl_c_at_any_access_and_again_during_recovery(echo, monkeypatch):
    def interrupted_at(moments):
        clock = itertools.count()

        def interrupting(method):
            def access(*args):
                result = method(*args)
                if next(clock) in moments:
                    raise KeyboardInterrupt
                return result

            return access

        with monkeypatch.context() as patch:
            for name in ("read_registers", "write_registers"):
                patch.setattr(echo.device, name, interrupting(getattr(echo.device, name)))
            try:
                echo.run(*echo.spans(noise(2000)))
            except KeyboardInterrupt:
                return True
        return False

    first = 0
    while interrupted_at({first}):
        echo.assert_works()
        for delay in range(1, 14):
            assert interrupted_at({first, first + delay})
            echo.assert_works()
        first += 1
    assert first >= 1 + 7 + 5


def test_threads_share_a_kernel(echo):
    interval = sys.getswitchinterval()
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(echo.assert_works, range(100, 5000, 97)))
    finally:
        sys.setswitchinterval(interval)


def test_staging_only_grows_and_frees_before_it_does():
    staging = Staging(open_board(cma_mib=3).device)
    with profile() as p:
        sizes = [staging.reserve(nbytes).nbytes for nbytes in (2 << 20, 5, 2 << 20, 3 << 20)]
    assert (sizes, p.allocations) == ([2 << 20, 5, 2 << 20, 3 << 20], 2)
    with pytest.raises(OutOfMemoryError, match=r"4,194,304 bytes .*CMA"):
        staging.reserve(4 << 20)
    assert staging.reserve(100).array.shape == (100,)
