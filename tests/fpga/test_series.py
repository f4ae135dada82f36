"""A dense batch as a series of jobs: the model's bytes, its counts, and each way to fail."""

import gc
import itertools
import threading
from pathlib import Path

import numpy as np
import pytest

import yolobox as yb
from cases import KINDS, paddle_arguments, random_sizes, random_spec, random_tensor
from faults import rig
from faults.test_faults import CAUSES
from yolobox.fpga import tiling
from yolobox.fpga.overlay import open_overlay
from yolobox.fpga.pynq_api import allocate
from yolobox.fpga.yolo_box import YoloBox
from yolobox.native import extension
from yolobox.selftest import model
from yolobox.sim.faults import Fault
from yolobox.spec import Layout

pytestmark = pytest.mark.skipif(extension is None, reason="needs the C++ extension")

BATCH = {"images": 4, "rows": 4, "cols": 6, "class_num": 7, "anchors": ((5, 7), (9, 8), (3, 3))}
PLANES = {**BATCH, "layout": Layout.NCHW, "int8": False, "iou_aware": False}
JOBS = 6  # Each image of BATCH is a job, and the first and the last are split.


@pytest.fixture(autouse=True)
def small_jobs(monkeypatch):
    monkeypatch.setenv("YOLOBOX_EXECUTOR", "native")
    monkeypatch.setattr(tiling, "_DENSE_BATCH_BYTES", 1)
    monkeypatch.setattr(tiling, "_DENSE_END_BYTES", 1)


@pytest.fixture
def rng():
    return np.random.default_rng(3)


@pytest.fixture(params=["kv260", "pynq-z2"])
def board(request):
    """The executor syncs the cache of the first by itself, and that of the second through pynq."""
    place = yb.attach(rig.load(rig.new_device(request.param)))
    yield place
    assert not place.device.hazards


def as_bytes(results):
    return [part.tobytes() for part in results]


@pytest.mark.parametrize("place", ["sim:kv260", "sim:pynq-z2", "sim:kv260-compact"])
@pytest.mark.parametrize(("layout", "int8"), KINDS)
def test_both_executors_give_the_models_bytes_and_the_same_counts(
    layout, int8, place, kernel, rng, monkeypatch
):
    for planar, limit in itertools.product((False, True), (700, kernel.max_transfer)):
        spec = random_spec(rng, layout, int8, **BATCH)
        counts = {}
        with monkeypatch.context() as patch:
            patch.setattr(kernel, "max_transfer", limit)
            for executor in ("native", "native", "python"):
                patch.setattr(kernel, "executor", executor)
                x, sizes = random_tensor(rng, spec), random_sizes(rng, spec.images)
                with yb.profile() as p:
                    got = yb.yolo_box(
                        x, sizes, **paddle_arguments(spec), planar=planar, place=place
                    )
                if planar:
                    got = [part.swapaxes(2, 3) for part in got]
                assert as_bytes(got) == as_bytes(model.dense(x, sizes, spec))
                counts[executor] = p.bytes_in, p.bytes_out, p.copied_bytes, p.register_reads
        assert counts["native"] == counts["python"]
        assert p.copied_bytes == x.nbytes + sum(part.nbytes for part in got)


def test_a_repeated_call_reads_its_new_tensor_and_allocates_nothing(board, rng):
    specs = [random_spec(rng, **{**PLANES, "rows": rows}) for rows in (2, 4, 8)]
    sizes = random_sizes(rng, 4)
    for turn, spec in itertools.product(range(3), specs):
        x = random_tensor(rng, spec)
        with yb.profile() as p:
            got = yb.yolo_box(x, sizes, **paddle_arguments(spec), place=board)
        assert as_bytes(got) == as_bytes(model.dense(x, sizes, spec))
        assert p.register_reads == JOBS and min(p.seconds.values()) > 0
        assert turn == 0 or p.allocations == 0
    rig.release(board)
    assert yb.Context(board).memory().used <= 8192


def test_device_memory_is_read_in_place(board, rng):
    spec = random_spec(rng, **PLANES)
    sizes, options = random_sizes(rng, 4), paddle_arguments(spec)
    with yb.Context(board) as ctx:
        for _ in range(2):
            x = allocate(spec.shape, np.float32, target=board.device, cacheable=True)
            x[...] = random_tensor(rng, spec)
            expected = model.dense(x, sizes, spec)
            with yb.profile() as p:
                got = yb.yolo_box(x, sizes, **options, place=board)
            assert as_bytes(got) == as_bytes(expected)
            assert p.copied_bytes == sum(part.nbytes for part in got)
            tensors = yb.yolo_box(ctx.tensor(np.array(x)), sizes, **options)
            assert as_bytes(part.numpy() for part in tensors) == as_bytes(expected)


def test_only_the_first_input_and_the_last_result_are_on_the_callers_thread(rng, monkeypatch):
    place, on_caller = yb.attach(rig.load(rig.new_device("pynq-z2"))), []
    call, sync, caller = (
        rig.dense(rng, place, **PLANES),
        place.device.memory.sync,
        threading.get_ident(),
    )
    call()

    def watched(*args):
        on_caller.append(threading.get_ident() == caller)
        sync(*args)

    monkeypatch.setattr(place.device.memory, "sync", watched)
    call()
    assert (len(on_caller), sum(on_caller)) == (2 * JOBS, 2)


@pytest.mark.parametrize("fault", CAUSES, ids=lambda fault: fault.name)
def test_a_fault_in_any_job_is_named_alike_by_both_executors(board, rng, fault):
    call, kernel = rig.dense(rng, board, **PLANES), open_overlay(board).kernel(YoloBox)
    with yb.profile() as p:
        call()
    for share in (0.01, 0.5, 0.97):
        errors = []
        for kernel.executor in ("python", "native"):
            board.device.inject(fault, after=int(share * p.bytes_out / kernel.bus_bytes))
            with pytest.raises(yb.DeviceError, match=CAUSES[fault]) as raised:
                call()
            errors.append(str(raised.value))
            call()
        assert fault is Fault.STALL or errors[0] == errors[1]


def test_ctrl_c_at_each_register_access_leaves_no_thread(board, rng):
    call, tasks = rig.dense(rng, board, **PLANES), Path("/proc/self/task")
    call()
    threads = len(list(tasks.glob("*")))
    for access in itertools.count(0, 3):
        board.device.inject(Fault.CTRL_C, after=access)
        try:
            call()
            break
        except KeyboardInterrupt:
            rig.release(board)
            call()
    assert access > 8 * JOBS and len(list(tasks.glob("*"))) <= threads + 1  # One may be exiting.


@pytest.mark.parametrize("turn", range(2 * JOBS))
def test_an_error_of_a_sync_on_either_thread_reaches_the_caller(rng, turn, monkeypatch):
    place, turns = yb.attach(rig.load(rig.new_device("pynq-z2"))), itertools.count()
    call, sync = rig.dense(rng, place, **PLANES), place.device.memory.sync
    call()

    def failing(*args):
        if next(turns) == turn:
            raise OSError("no sync")
        sync(*args)

    monkeypatch.setattr(place.device.memory, "sync", failing)
    with pytest.raises(OSError, match="no sync"):
        call()
    call()


def test_a_download_in_mid_series_stops_it(rng, monkeypatch):
    place, turns = yb.attach(rig.load(rig.new_device("pynq-z2"))), itertools.count()
    call, sync = rig.dense(rng, place, **PLANES), place.device.memory.sync
    call()

    def downloading(*args):
        if next(turns) == 3:
            rig.load(place.device)
        sync(*args)

    monkeypatch.setattr(place.device.memory, "sync", downloading)
    with pytest.raises(yb.DeviceError, match="loaded meanwhile"):
        call()
    call()


def test_with_no_memory_for_four_buffers_the_jobs_run_one_by_one(board, rng):
    call = rig.dense(rng, board, **PLANES)
    rig.kernels(board)
    hogs = rig.fill_memory(board.device, leave=24 << 10)
    call()
    rig.release(board)
    gc.collect()
    hogs += rig.fill_memory(board.device)
    with pytest.raises(yb.DeviceError, match="contiguous memory"):
        call()
