"""The buddy allocator, the pool, and the cache around sub-buffers."""

import itertools
import sys
import types
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import yolobox as yb
from faults import rig
from graph.detector import picture
from yolobox.fpga.buffers import Span
from yolobox.memory.buddy import Buddy
from yolobox.memory.chunk import Block
from yolobox.memory.pool import BLOCK_BYTES, Pool

MIB = 2**20
PROPERTY = settings(derandomize=True, database=None, deadline=None, max_examples=100)


def steps(largest):
    """A size to allocate, or below 0 the choice of something to free."""
    return st.lists(st.integers(-40, 600) | st.integers(-largest, largest), max_size=60)


def assert_apart(ranges):
    assert all(a[1] <= b[0] for a, b in itertools.pairwise(sorted(ranges)))


@PROPERTY
@given(steps(5000))
def test_buddy_ranges_never_overlap_and_coalesce_fully(script):
    buddy, live = Buddy(16384, 64), []
    for n in script:
        if n < 0 and live:
            buddy.free(live.pop(n % len(live))[0])
        elif n >= 0:
            fits, offset = max(n, 1) <= buddy.largest_free, buddy.allocate(n)
            assert (offset is not None) == fits
            if fits:
                assert offset % 64 == 0 and offset + n <= 16384
                assert n <= buddy.taken[offset] <= max(2 * n - 1, 64)
                live.append((offset, offset + max(n, 1)))
        assert_apart(live)
    for offset, _ in live:
        buddy.free(offset)
    assert buddy.allocate(16384) == 0


@PROPERTY
@given(steps(9 * MIB))
def test_chunks_never_overlap_and_all_blocks_go_back(script):
    pool, live = Pool(lambda nbytes: Block(np.empty(nbytes, np.uint8))), []
    for n in script:
        if n < 0 and live:
            del live[n % len(live)]
        elif n >= 0:
            live.append(pool.allocate(n, for_results=n % 2 == 1).array)
        assert_apart((x.ctypes.data, x.ctypes.data + x.nbytes) for x in live if x.nbytes)
        assert pool.stats().buffers == len(live)
    live.clear()
    assert pool.stats()[:4] == (0, 0, 0, 0)


def test_small_tensors_share_a_block_and_a_large_one_is_not_rounded_up(board):
    with yb.profile() as p:
        small = [board.empty(n) for n in range(1, 200)]
        large = board.empty(9 * MIB // 4)
    assert p.allocations == 2
    assert board.memory().held == board.place.device.memory.used == BLOCK_BYTES + 9 * MIB
    assert all(np.asarray(x).ctypes.data % 256 == 0 for x in [*small, large])


def test_out_of_memory_says_what_was_asked_and_what_is_held(board):
    held = board.empty(5 * MIB)
    with pytest.raises(yb.DeviceError, match=r"16,777,216 bytes.*holds 20,971,520 bytes in 1 "):
        board.empty(4 * MIB)
    del held
    assert board.empty(7 * MIB).shape == (7 * MIB,)


def test_a_job_is_split_when_tensors_hold_nearly_all_memory(board):
    hog = board.empty(8 * MIB - 40960)
    photo = picture(0, (200, 300, 3))
    small = yb.resize(photo, (150, 160), board.place)
    np.testing.assert_array_equal(small, yb.resize(photo, (150, 160), "cpu"))
    rig.dense(np.random.default_rng(0), board.place, rows=30, cols=30, class_num=20, int8=False)()
    assert hog.shape


def yolov3_shapes(side, images=1):
    return [(images, 255, side // ratio, side // ratio) for ratio in (32, 16, 8)]


def test_input_buffers_take_the_place_of_an_empty_block(board):
    board.empty(5)  # The context keeps its block.
    post = yb.Postprocessor.from_preset("yolov3-tiny", input_scale=0.25, place=board.place)
    shapes = yolov3_shapes(416)[:2]
    post([np.full(shape, -99, np.int8) for shape in shapes], (416, 416))
    hogs = rig.fill_memory(board.place.device)
    assert board.memory().held >= BLOCK_BYTES
    buffers = post.input_buffers(shapes)
    for buffer in buffers:
        buffer[...] = -99
    assert len(post(buffers, (416, 416))[0]) == 0 and hogs


def test_input_buffers_are_counted_and_freed_when_dropped():
    with yb.Context("sim:pynq-z2") as ctx:
        post = yb.Postprocessor.from_preset("yolov3", place=ctx.place)
        post.input_buffers(yolov3_shapes(32))
        before = ctx.memory()
        for side in (608, 640, 672, 704):
            buffers = post.input_buffers(yolov3_shapes(side, 4))
            nbytes = sum(buffer.nbytes for buffer in buffers)
            assert nbytes <= ctx.memory().used - before.used <= nbytes + 256
            assert ctx.memory().buffers == before.buffers + 1
            del buffers
            assert ctx.memory()[:4] == before[:4]


def test_close_frees_tensors_graphs_and_staging(board):
    g, photo, out = board.graph(), board.tensor(picture(0)), board.empty((8, 8, 3), "uint8")
    small = g.virtual()
    g.node("resize", [photo], [small], size=(20, 20))
    g.node("resize", [small], [out], size=(8, 8))
    run = g.submit()
    board.close()
    assert run.done() and board.place.device.memory.used == 0
    for use in (out.numpy, g.run, board.graph, lambda: yb.resize(photo, (4, 4))):
        with pytest.raises(yb.ParamError, match="closed"):
            use()


def test_an_array_view_keeps_its_memory_past_close(board):
    view = np.asarray(board.tensor(picture(0)))
    board.close()
    np.testing.assert_array_equal(view, picture(0))
    del view
    assert board.place.device.memory.used == 0


def test_invalidating_whole_blocks_loses_no_neighbours_data(watched_board, monkeypatch):
    board, device = watched_board, watched_board.place.device
    monkeypatch.setattr(
        device, "invalidate", lambda bo, *_: device.memory.sync(bo, 0, len(bo.cache), False)
    )

    def work(seed):
        g, out = board.graph(), board.empty((9, 9, 3), "uint8")
        g.node("resize", [board.tensor(picture(seed))], [out], size=(9, 9))
        g.run()
        neighbour = board.tensor(picture(seed + 1))
        np.testing.assert_array_equal(out, yb.resize(picture(seed), (9, 9), "cpu"))
        np.testing.assert_array_equal(neighbour, picture(seed + 1))

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(work, range(12)))


def test_dirty_lines_of_a_freed_tensor_are_flushed_before_the_dma_writes_there(board):
    photo = board.tensor(picture(0))
    yb.resize(photo, (9, 9))
    kept, *freed = (board.tensor(np.ones(100, np.uint8)) for _ in range(9))
    del freed
    g, out = board.graph(), board.empty((9, 9, 3), "uint8")
    g.node("resize", [photo], [out], size=(9, 9))
    g.run()  # a later flush of those lines would write over the result
    assert not kept.host_dirty
    np.testing.assert_array_equal(out, yb.resize(picture(0), (9, 9), "cpu"))


def test_xrt_is_given_the_range_that_pynq_would_drop(monkeypatch):
    calls = []
    bo = type("bo", (), {"sync": lambda self, *args: calls.append(args)})
    ways = types.SimpleNamespace(XCL_BO_SYNC_BO_TO_DEVICE="to", XCL_BO_SYNC_BO_FROM_DEVICE="from")
    monkeypatch.setitem(sys.modules, "pyxrt", types.SimpleNamespace(bo=bo, xclBOSyncDirection=ways))
    span = Span(types.SimpleNamespace(bo=bo(), coherent=False), 512, 100)
    span.flush()
    span.invalidate()
    assert calls == [("to", 100, 512), ("from", 100, 512)]
