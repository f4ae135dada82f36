"""A failing graph for each rule, and what a graph says of itself."""

import cProfile
from xml.etree import ElementTree

import numpy as np
import pytest

import yolobox as yb
from faults import rig
from graph.detector import HEADS, SHAPES, build, picture


def two_writers(c, g, x):
    y = c.empty(4)
    g.node(abs, [x], [y], name="other")
    g.node(abs, [x], [y], name="bad")


def two_writers_of_overlapping_views(c, g, x):
    y = c.empty(8)
    g.node(abs, [x], [y[:4]])
    g.node(abs, [x], [y.reshape(4, 2)[:, 1]], name="bad")


def cycle(c, g, x):
    y = g.virtual()
    g.node(abs, [x], [y], name="bad")
    g.node(abs, [y], [x])


def cycle_through_one_slot_of_a_delay(c, g, x):
    delay = c.delay(x)
    g.node(abs, [delay[0]], [delay[0]], name="bad")


def no_source(c, g, x):
    g.node(abs, [g.virtual([4], "float32")], [x], name="bad")


def no_source_for_a_part(c, g, x):
    y = g.virtual([8], "float32")
    g.node(abs, [x], [y[:4]])
    g.node(abs, [y[2:6]], [c.empty(4)], name="bad")


def input_type(c, g, x):
    g.node("resize", [x.reshape(2, 2)], [g.virtual()], size=(3, 3), name="bad")


def output_type(c, g, x):
    g.node("resize", [c.empty((2, 2), "uint8")], [c.empty((3, 3))], size=(3, 3), name="bad")


def output_shape(c, g, x):
    small = g.virtual((3, 4), "uint8")
    g.node("resize", [c.empty((2, 2), "uint8")], [small], size=(3, 4), name="bad")


def input_shape(c, g, x):
    inputs = [c.empty(SHAPES[0]), c.tensor([[9, 9], [9, 9]])]
    g.node("yolo_box", inputs, [g.virtual(), g.virtual()], **HEADS[0], name="bad")


def setting(c, g, x):
    g.node("nms", [c.empty((1, 2, 4)), c.empty((1, 2, 3))], [g.virtual()], nms="soft", name="bad")


def another_graph(c, g, x):
    g.node(abs, [x], [c.graph().virtual()], name="bad")


@pytest.mark.parametrize(
    ("add", "cause"),
    [
        (two_writers, "two writers: node 'other'"),
        (two_writers_of_overlapping_views, "two writers"),
        (cycle, "cycle"),
        (cycle_through_one_slot_of_a_delay, "cycle"),
        (no_source, "no source"),
        (no_source_for_a_part, "a part of input 0 .* no source"),
        (input_type, "dtype uint8"),
        (output_type, "type mismatch"),
        (output_shape, "shape mismatch"),
        (input_shape, "img_size must have shape"),
        (setting, "nms must be"),
        (another_graph, "another graph"),
    ],
)
def test_a_broken_rule_names_the_node(cpu, add, cause):
    g = cpu.graph()
    add(cpu, g, cpu.empty(4))
    for call in (g.verify, g.run, g.submit):
        with pytest.raises(yb.GraphError, match=f"node 'bad': .*{cause}"):
            call()
    assert "bad" in "".join(ElementTree.fromstring(g._repr_svg_()).itertext())


def test_views_that_interleave_are_not_two_writers(cpu):
    g, x, out = cpu.graph(), cpu.tensor(np.float32([1, 2])), cpu.empty(4)
    both = g.virtual([4], "float32")
    g.node(np.copy, [both], [out])
    g.node(np.negative, [x], [both[::2]])
    g.node(np.square, [x], [both[1::2]])
    g.run()
    assert out.numpy().tolist() == [-1, 1, -2, 4]


def test_a_swap_that_makes_two_writers_is_refused(cpu):
    g, x, y = cpu.graph(), cpu.empty(4), cpu.empty(4)
    out = g.parameter(cpu.empty(4))
    g.node(abs, [x], [y])
    g.node(abs, [x], [out])
    g.verify()
    out.set(y)
    with pytest.raises(yb.GraphError, match="two writers"):
        g.run()


def test_a_virtual_tensor_gets_a_shape_but_stays_inside(cpu):
    g = cpu.graph()
    small = g.virtual()
    g.node(yb.resize, [cpu.tensor(picture(0))], [small], size=(5, 4))
    with pytest.raises(yb.GraphError, match="before verify"):
        _ = small.shape
    g.run()
    assert (small.shape, small.dtype) == ((4, 5, 3), np.uint8)
    uses = [np.asarray, cpu.delay, cpu.tensor, yb.Tensor.numpy, lambda x: yb.resize(x, (1, 1))]
    for use in [*uses, lambda x: x.write(picture(0, (4, 5, 3)))]:
        with pytest.raises(yb.GraphError, match="virtual"):
            use(small)


def test_names_stay_text_in_the_picture(cpu):
    g, _, outputs = build(cpu, picture(0))
    name = '</text><script>alert("&")</script>\x00\n'
    g.node(len, [outputs[0]], [cpu.empty((), int)], name=name)
    root = ElementTree.fromstring(g._repr_svg_())
    tags = [element.tag.partition("}")[2] for element in root]
    assert (tags.count("rect"), tags.count("path"), set(tags)) == (6, 6, {"rect", "path", "text"})
    assert name[:-2] in "".join(root.itertext()) and len(g.describe().splitlines()) == 8


def test_a_kernel_that_the_overlay_lacks_runs_on_the_cpu_and_says_so(tmp_path):
    device = rig.new_device()
    bitstream = rig.variant(device, tmp_path / "a.bit", r"module_ref:resize\w*", "hls:fir")
    with yb.Context(yb.attach(rig.load(device, bitstream))) as ctx:
        g, _, outputs = build(ctx, picture(0))
        g.run()
        assert "lacks its kernel" in g.describe().splitlines()[1] and outputs[0].shape[0]


@pytest.mark.parametrize("slices", [False, True])
def test_verify_is_near_linear(cpu, slices):
    def calls(count):
        g, x = cpu.graph(), cpu.empty(2)
        whole = g.virtual((2, count), "float32")
        parts = [whole[:, n] if slices else g.virtual([2], "float32") for n in range(count)]
        with cProfile.Profile() as profile:
            for part in parts:
                g.node(abs, [x], [part])
            g.node(print, parts, [])
            g.verify()
        return sum(entry.callcount for entry in profile.getstats())

    assert calls(400) < 4.2 * calls(100)
