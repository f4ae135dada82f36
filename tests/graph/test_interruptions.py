"""A graph after Ctrl-C, and in a forked child."""

import itertools
import multiprocessing
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import yolobox as yb

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")


def interrupt_at(count, call):
    """Raise KeyboardInterrupt as a function is entered or left, which is when Python does."""
    events = itertools.count()

    def watch(frame, event, argument):
        if event in ("call", "c_return") and next(events) == count:
            raise KeyboardInterrupt

    try:
        sys.setprofile(watch)
        call()
        sys.setprofile(None)
    except KeyboardInterrupt as error:
        return error  # A notebook keeps the traceback, and so all the frames in it.


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_a_graph_works_wherever_ctrl_c_has_stopped_it(cpu):
    g, ring = cpu.graph(), cpu.delay(np.zeros(1, int), 3)
    between = g.virtual()
    g.node(lambda x: x + 1, [ring[-1]], [between])
    g.node(np.copy, [between], [ring[0]])
    g.run()
    with ThreadPoolExecutor(1) as other:
        for count in itertools.count():
            kept = interrupt_at(count, g.run)
            before = ring[-1].numpy()
            other.submit(g.run).result(20)
            g.run()
            assert ring[-1].numpy() == before + 2 == ring[-2].numpy() + 1
            if kept is None and count > 100:
                break
    cpu.close()


def test_python_exits_quietly_with_a_stream_open():
    program = """
import itertools, numpy as np, yolobox as yb
ctx = yb.Context("cpu")
g, photo = ctx.graph(), np.zeros((2000, 2000, 3), np.uint8)
g.node("resize", [ctx.tensor(photo)], [ctx.empty((900, 900, 3), "uint8")], size=(900, 900))
stream = g.stream(itertools.repeat(photo), depth=8)
next(stream)
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=120)
    assert (done.returncode, done.stderr) == (0, b"")


def in_a_child(work):
    child = multiprocessing.get_context("fork").Process(target=work)
    child.start()
    child.join(30)
    child.kill()
    assert child.exitcode == 0


def test_a_child_runs_a_graph_that_was_busy_at_the_fork(cpu):
    g, x, y = cpu.graph(), cpu.tensor(0), cpu.empty((), int)
    started, go = threading.Event(), threading.Event()

    def wait_if_zero(x):
        if x == 0:
            started.set()
            go.wait(60)
        return x + 1

    def child():
        with pytest.raises(yb.GraphError, match="before a fork"):
            pending.result()
        x.write(4)
        g.submit().result()
        assert y.numpy() == 5 and list(g.stream([1, 2])) == [2, 3]
        cpu.close()

    g.node(wait_if_zero, [x], [y])
    pending = g.submit()
    assert started.wait(20)
    try:
        in_a_child(child)
    finally:
        go.set()
    pending.result()
    assert y.numpy() == 1


def test_an_open_stream_stays_with_the_parent(cpu):
    g = cpu.graph()
    g.node(np.negative, [cpu.tensor(0)], [cpu.empty((), int)])
    stream = g.stream(range(9))

    def child():
        with pytest.raises(yb.Error, match="after a fork"):
            next(stream)

    assert next(stream) == 0
    in_a_child(child)
    assert list(stream) == list(range(-1, -9, -1))
