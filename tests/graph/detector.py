"""A small detector, as eager calls and as a graph."""

import numpy as np

import yolobox as yb

SIZE = (64, 64)
SHAPES = [(1, 50, 4, 4), (1, 50, 8, 8)]
HEADS = [
    {"anchors": [30, 20, 40, 50], "class_num": 20, "conf_thresh": 0.25, "downsample_ratio": 16},
    {"anchors": [9, 7, 12, 16], "class_num": 20, "conf_thresh": 0.25, "downsample_ratio": 8},
]


def picture(seed, shape=(48, 80, 3)):
    return np.random.default_rng(seed).integers(0, 256, shape, dtype=np.uint8)


def backbone(small):
    """Logits that depend on every pixel, of which a few dozen pass."""
    rng = np.random.default_rng(int(small.sum()))
    return [rng.normal(-2.5, 1.5, shape).astype(np.float32) for shape in SHAPES]


def eager(photo, place, matrix=False):
    heads = backbone(yb.resize(photo, SIZE, place))
    sizes = [photo.shape[:2]]
    parts = [yb.yolo_box(x, sizes, **h, place=place) for x, h in zip(heads, HEADS, strict=True)]
    boxes, scores = (np.concatenate(part, axis=1) for part in zip(*parts, strict=True))
    scores = scores.transpose(0, 2, 1)
    if matrix:
        return yb.matrix_nms(boxes, scores, 0.25, 0.25, 1000, 100, background_label=-1)
    return yb.multiclass_nms(boxes, scores, 0.25, 1000, 100, 0.45, background_label=-1)


def build(ctx, photo, fuse=True, network=backbone, **nms):
    """The graph, its two parameters and its outputs. Nodes are added last to first."""
    g = ctx.graph(fuse)
    image = g.parameter(ctx.tensor(photo))
    sizes = g.parameter(ctx.tensor([photo.shape[:2]]))
    outputs = [ctx.empty((None, 6)), ctx.empty(1, "int32"), ctx.empty([None], "int32")]
    small, heads, dense = g.virtual(), [g.virtual(), g.virtual()], [g.virtual() for _ in range(4)]
    g.node("nms", dense, outputs, **nms)
    g.node("yolo_box", [heads[1], sizes], dense[2:], **HEADS[1])
    g.node("yolo_box", [heads[0], sizes], dense[:2], **HEADS[0])
    g.node(network, [small], heads)
    g.node("resize", [image], [small], size=SIZE)
    return g, (image, sizes), outputs


def assert_same(got, expected):
    assert len(expected[0]) > 3
    for ours, theirs in zip(got, expected, strict=True):
        assert np.asarray(ours).dtype == theirs.dtype
        np.testing.assert_array_equal(ours, theirs)


def spy(monkeypatch, device, name):
    """The (offset, nbytes) of each later flush or invalidate."""
    calls, real = [], getattr(device, name)
    monkeypatch.setattr(device, name, lambda *args: (calls.append(args[1::2]), real(*args)))
    return calls
