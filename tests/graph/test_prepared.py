"""A Preprocessor and a Postprocessor as nodes, and functions that fill their outputs."""

import numpy as np
import pytest

import yolobox as yb
from graph.detector import HEADS, SHAPES, SIZE, backbone, picture

NETWORK = [yb.Head(each["anchors"], each["downsample_ratio"], input_scale=1 / 16) for each in HEADS]


def network(x, out=None):
    heads = [np.rint(16 * head).clip(-128, 127).astype(np.int8) for head in backbone(x.view("u1"))]
    if out is None:
        return heads
    for target, head in zip(out, heads, strict=True):
        target[...] = head


def build(ctx, place, work=network, letterbox=True):
    pre = yb.Preprocessor(SIZE, letterbox=letterbox, input_scale=1 / 64, place=place)
    post = yb.Postprocessor(NETWORK, 20, letterbox=letterbox, place=place)
    g = ctx.graph()
    photo, img_size = g.parameter(ctx.tensor(picture(0))), g.parameter(ctx.tensor([[48, 80]]))
    x, heads, rows = g.virtual(), [g.virtual() for _ in SHAPES], ctx.empty((None, 6))
    g.node(pre, [photo], [x])
    g.node(work, [x], heads)
    g.node(post, [*heads, img_size], [rows])

    def by_hand(photo):
        (found,) = post(network(pre(photo)), photo.shape[:2])
        rows = [[label, score, *xyxy] for xyxy, score, label in found]
        assert len(rows) > 3
        return np.float32(sorted(rows, key=lambda row: row[0]))

    return g, rows, by_hand


@pytest.mark.parametrize("work", [network, lambda x: network(x)])
def test_the_nodes_give_what_the_calls_give(ctx, work):
    g, _, by_hand = build(ctx, ctx.place, work)
    photos = [picture(seed, (30 + 20 * seed, 60, 3)) for seed in range(3)]
    results = list(g.stream((photo, [photo.shape[:2]]) for photo in photos))
    for rows, photo in zip(results, photos, strict=True):
        np.testing.assert_array_equal(rows, by_hand(photo))


@pytest.mark.parametrize("letterbox", [False, True])
def test_no_tensor_is_copied_around_a_function_that_takes_out(board, letterbox):
    copied = []
    for work in (network, lambda x: network(x)):
        g, rows, by_hand = build(board, board.place, work, letterbox)
        g.run()
        with yb.profile() as p:
            g.run()
        np.testing.assert_array_equal(rows, by_hand(picture(0)))
        copied.append(p.copied_bytes)
    records = p.bytes_out - 64 * 64 * 3  # The resized photo comes out too.
    assert copied[0] <= records < 64 * 64 * 3
    assert copied[1] - copied[0] == sum(map(np.prod, SHAPES))


def test_describe_says_where_the_ops_themselves_run(cpu, board):
    for ctx, place in [(cpu, board.place), (board, yb.CPUPlace())]:
        g, rows, by_hand = build(ctx, place)
        _, pre, function, post, _ = g.describe().splitlines()
        assert f"resize on {place}" in pre and f"decode on {place}" in post
        assert function.split()[:2] == ["network", "cpu"]
        with yb.profile() as p:
            g.run()
        assert (p.bytes_in > 0) == (place == board.place)
        np.testing.assert_array_equal(rows, by_hand(picture(0)))


@pytest.mark.parametrize(
    ("shapes", "dtype", "cause"),
    [(SHAPES[:1], "int8", "one entry a head"), (SHAPES, "float32", "int8")],
)
def test_heads_that_do_not_fit_name_the_node(cpu, shapes, dtype, cause):
    g, post = cpu.graph(), yb.Postprocessor(NETWORK, 20, place="cpu")
    g.node(
        post, [*(cpu.empty(shape, dtype) for shape in shapes), cpu.tensor([9, 9])], [g.virtual()]
    )
    with pytest.raises(yb.GraphError, match=f"node 'Postprocessor': .*{cause}"):
        g.verify()


def test_which_functions_are_given_out(ctx):
    def fill(x, out):
        out[...] = x + 1

    g, x, y = ctx.graph(), ctx.tensor([1, 2]), ctx.empty((4, 2), int)
    g.node(fill, [x], [y[0]])
    g.node(fill, [x], [y[2:, 0]])
    g.node(lambda out: 2 * out, [x], [y[1]])
    g.node(lambda x, out=None: -x, [x], [y[2:, 1]])
    g.run()
    assert y.numpy().tolist() == [[2, 3], [2, 4], [2, -1], [3, -2]]
    g.node(fill, [x], [g.virtual()])
    with pytest.raises(yb.GraphError, match=r"needs out, so give .* a shape"):
        g.verify()
